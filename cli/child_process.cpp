#include "cli/child_process.h"

#include <fcntl.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include <csignal>
#include <filesystem>

#include "cli/terminal.h"
#include "cli/workbench.h"
#include "host/asan_options.h"
#include "host/signal_guards.h"
#include "log/read/json_reader.h"

namespace blastoff {
namespace {

namespace fs = std::filesystem;
using Variables = std::map<std::string, std::string>;

void check(bool succeeded, const std::string& what) {
  if (!succeeded) throw std::system_error(errno, std::generic_category(), what);
}

class TemporaryFolder {
 public:
  TemporaryFolder() {
    const char* chosen = std::getenv("TMPDIR");
    const fs::path parent = fs::absolute(chosen != nullptr && *chosen != '\0' ? chosen : "/tmp");
    path_ = parent / "blastoff-XXXXXX";
    check(mkdtemp(path_.data()) != nullptr,
          "cannot make a folder for the totals in " + parent.string() + " (TMPDIR)");
  }
  TemporaryFolder(const TemporaryFolder&) = delete;
  TemporaryFolder& operator=(const TemporaryFolder&) = delete;
  ~TemporaryFolder() {
    std::error_code ignored;
    fs::remove_all(path_, ignored);
  }

  const std::string& path() const { return path_; }

 private:
  std::string path_;
};

// LD_PRELOAD has no way to quote a space, so such a folder goes on the search path instead.
void add_preload(Variables& variables) {
  const auto prepend = [&](const char* name, const std::string& entry) {
    const char* old = std::getenv(name);
    variables[name] = old != nullptr && *old != '\0' ? entry + ":" + old : entry;
  };
  const fs::path shim = shim_path();
  if (shim.string().find_first_of(":;$") != std::string::npos) {
    throw std::runtime_error("cannot preload " + shim.string() +
                             ": the dynamic linker takes no ':', ';' or '$' in a path");
  }
  const bool has_space = shim.string().find(' ') != std::string::npos;
  if (has_space) prepend("LD_LIBRARY_PATH", shim.parent_path());
  const fs::path folder = has_space ? fs::path() : shim.parent_path();
  prepend("LD_PRELOAD", (folder / shim.filename()).string() + ":" + (folder / "libblastoff_by_handle.so").string());
  prepend("ASAN_OPTIONS", kAsanOptions);  // A program's own default options would replace the shim's.
}

// The terminal stops and interrupts the whole process group, so what comes from the kernel has reached the child.
int wait_and_pass_signals(pid_t child) {
  sigset_t signals;
  pthread_sigmask(SIG_BLOCK, nullptr, &signals);
  for (int status = 0;;) {
    siginfo_t info{};
    const int signal = sigwaitinfo(&signals, &info);
    if (signal == SIGCHLD && waitpid(child, &status, WNOHANG) == child) return status;
    const bool only_ours = info.si_code != SI_KERNEL || signal == SIGHUP || signal == SIGALRM;
    if (signal > 0 && signal != SIGCHLD && only_ours && info.si_pid != child) kill(child, signal);
    if (signal == SIGTSTP || signal == SIGTTIN || signal == SIGTTOU) raise(SIGSTOP);
  }
}

}  // namespace

PreloadedRun run_preloaded(const std::vector<std::string>& command, const Variables& extra_variables) {
  const BlockedSignals blocked;
  const TemporaryFolder totals;
  Variables variables = extra_variables;
  variables["BLASTOFF_TOTALS_DIR"] = totals.path();
  add_preload(variables);
  std::vector<char*> arguments;
  arguments.reserve(command.size() + 1);
  for (const std::string& word : command) arguments.push_back(const_cast<char*>(word.c_str()));
  arguments.push_back(nullptr);

  const auto callers_child_action = std::signal(SIGCHLD, SIG_DFL);  // Ignoring it would discard the status.
  std::array<int, 2> failure{};
  check(pipe2(failure.data(), O_CLOEXEC) == 0, "cannot make a pipe");

  const pid_t child = fork();
  check(child >= 0, "cannot start " + command.front());
  if (child == 0) {
    prctl(PR_SET_PDEATHSIG, SIGKILL);  // The one signal that cannot be passed on.
    for (const auto& [name, value] : variables) setenv(name.c_str(), value.c_str(), 1);
    std::signal(SIGCHLD, callers_child_action);
    blocked.restore();
    execvp(arguments.front(), arguments.data());
    const int error = errno;
    note("blastoff: cannot run {}: {}", command.front(), std::strerror(error));
    _exit(write(failure[1], "", 1) == 1 && error == ENOENT ? 127 : 126);  // As shells do.
  }
  close(failure[1]);
  char failed = 0;
  const bool started = read(failure[0], &failed, 1) == 0;
  close(failure[0]);
  PreloadedRun result{wait_and_pass_signals(child), started, {}};
  try {
    result.summary = collect_totals(totals.path());
  } catch (const std::exception& error) {
    note("blastoff: warning: the totals are lost: {}", error.what());
  }
  return result;
}

}  // namespace blastoff
