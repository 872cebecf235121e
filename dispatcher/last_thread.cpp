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

// The main thread stays listed, as a zombie. NVIDIA's driver renames its threads.
bool host_may_have_a_thread() {
  std::error_code failure;
  for (const auto& entry : std::filesystem::directory_iterator("/proc/self/task", failure)) {
    std::string status;
    std::getline(std::ifstream(entry.path() / "stat"), status);
    const auto has = [&](const char* text) { return status.find(text) != std::string::npos; };
    if (!has("(blastoff-") && !has("(cuda") && !has(") Z ")) return true;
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
