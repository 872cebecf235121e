#include "dispatcher/last_thread.h"

#include <pthread.h>
#include <unistd.h>

#include <filesystem>
#include <fstream>
#include <thread>

#include "dispatcher/host_guards.h"

namespace blastoff {
namespace {

constexpr std::chrono::milliseconds kPause{100};

// NVIDIA's driver renames its threads. Other drivers' keep the name of ours that made them.
bool is_ours(const std::string& name) {
  const bool is_numbered_cuda = name.size() == 15 && name.starts_with("cuda") &&
                                name.find_first_not_of("0123456789abcdef", 4) == std::string::npos;
  return is_numbered_cuda || name == "cuda-EvtHandlr" || is_own_thread_name(name);
}

// The main thread stays listed after it has left.
bool host_may_have_a_thread() {
  std::error_code failure;
  for (const auto& entry : std::filesystem::directory_iterator("/proc/self/task", failure)) {
    std::string name;
    std::getline(std::ifstream(entry.path() / "comm"), name);
    if (!is_ours(name) && entry.path().filename() != std::to_string(getpid())) return true;
  }
  return static_cast<bool>(failure);
}

}  // namespace

void exit_after_hosts_last_thread() {
  const BlockedSignals blocked;
  std::thread([] {
    pthread_setname_np(pthread_self(), "blastoff-watch");
    // Twice, because a listing can miss a thread that is made as its maker ends.
    for (int times_alone = 0; times_alone < 2; times_alone = host_may_have_a_thread() ? 0 : times_alone + 1)
      std::this_thread::sleep_for(kPause);
    pthread_setname_np(pthread_self(), "exiting");  // The host's exit handlers run here.
    std::exit(0);
  }).detach();
}

}  // namespace blastoff
