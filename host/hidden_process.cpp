#include "host/hidden_process.h"

#include <fcntl.h>
#include <sched.h>
#include <spawn.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>
#include <atomic>
#include <memory>
#include <thread>

#include "host/signal_guards.h"
#include "host/stopwatch.h"

namespace blastoff {
namespace {

constexpr int kUnknown = -1;

std::vector<char*> as_pointers(std::vector<std::string>& words) {
  std::vector<char*> pointers(words.size() + 1);
  for (std::size_t i = 0; i < words.size(); ++i) pointers[i] = words[i].data();
  return pointers;
}

// The hidden process's parent. `wait` ignores a child that was cloned without an exit signal, but only until that
// child calls exec. So this parent starts the process and ends, and init adopts the orphan. Where the host program
// would adopt it, as in a container without an init, the parent stays until the process or the host ends.
class Parent {
 public:
  Parent(Launch launch, bool stays) : launch_(std::move(launch)), stays_(stays) {
    sigset_t signals;
    posix_spawnattr_init(&attributes_);
    posix_spawnattr_setflags(&attributes_, POSIX_SPAWN_SETPGROUP | POSIX_SPAWN_SETSIGMASK | POSIX_SPAWN_SETSIGDEF);
    sigfillset(&signals);
    posix_spawnattr_setsigdefault(&attributes_, &signals);
    posix_spawn_file_actions_init(&actions_);
    const bool is_set_up =
        posix_spawn_file_actions_adddup2(&actions_, launch_.descriptor, STDIN_FILENO) == 0 &&
        posix_spawn_file_actions_addopen(&actions_, STDOUT_FILENO, "/dev/null", O_WRONLY, 0) == 0 &&
        posix_spawn_file_actions_adddup2(&actions_, STDOUT_FILENO, STDERR_FILENO) == 0 &&
        posix_spawn_file_actions_addclosefrom_np(&actions_, STDERR_FILENO + 1) == 0 &&
        posix_spawn_file_actions_addchdir_np(&actions_, launch_.working_directory.c_str()) == 0;
    if (!is_set_up) error_ = ENOMEM;
  }
  Parent(const Parent&) = delete;
  Parent& operator=(const Parent&) = delete;
  ~Parent() { posix_spawn_file_actions_destroy(&actions_); }

  bool stays() const { return stays_; }
  int error() const { return error_; }

  // The parent shares the memory and the thread-local data of this thread, which is suspended meanwhile.
  void run() {
    if (error_ != kUnknown) return;
    const pid_t parent = clone(start, stack_.data() + stack_.size(), CLONE_VM | CLONE_VFORK, this);
    const int cause = parent < 0 ? errno : ECHILD;
    if (parent > 0) waitpid(parent, nullptr, __WCLONE);
    if (error_ == kUnknown) error_ = cause;
  }

 private:
  static int start(void* address) {
    Parent& self = *static_cast<Parent*>(address);
    pid_t process = 0;
    const int error = posix_spawn(&process, self.arguments_[0], &self.actions_, &self.attributes_,
                                  self.arguments_.data(), self.environment_.data());
    const bool stays = self.stays_ && error == 0;
    if (stays) {
      prctl(PR_SET_PDEATHSIG, SIGKILL);
      closefrom(0);
    }
    self.error_ = error;
    if (stays) waitpid(process, nullptr, 0);
    return 0;
  }

  Launch launch_;
  std::vector<char*> arguments_ = as_pointers(launch_.arguments);
  std::vector<char*> environment_ = as_pointers(launch_.environment);
  bool stays_;
  posix_spawnattr_t attributes_{};
  posix_spawn_file_actions_t actions_{};
  std::atomic<int> error_{kUnknown};
  alignas(16) std::array<std::byte, 128 << 10> stack_{};
};

}  // namespace

int start_hidden_process(const Launch& launch) {
  int is_subreaper = 0;
  prctl(PR_GET_CHILD_SUBREAPER, &is_subreaper);
  const auto parent = std::make_shared<Parent>(launch, getpid() == 1 || is_subreaper != 0);
  const BlockedSignals blocked;
  if (!parent->stays()) {
    parent->run();
  } else {
    std::thread([parent] { parent->run(); }).detach();
    while (parent->error() == kUnknown) pause_for(100e-6);
  }
  return parent->error();
}

}  // namespace blastoff
