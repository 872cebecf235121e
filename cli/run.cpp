#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#include <csignal>
#include <filesystem>

#include "cli/child_process.h"
#include "cli/commands.h"
#include "cli/terminal.h"
#include "cli/workbench.h"

namespace blastoff {
namespace {

// In a process of its own, because drivers change the environment and the handlers that the command would inherit.
bool named_device_exists(const Settings& settings) {
  const auto callers_action = std::signal(SIGCHLD, SIG_DFL);
  const pid_t child = fork();
  if (child == 0) {
    try {
      select_device(list_devices(), settings);
      _exit(EXIT_SUCCESS);
    } catch (const std::exception& error) {
      note("blastoff: {}", describe(error));
      _exit(EXIT_FAILURE);
    }
  }
  int status = 0;
  waitpid(child, &status, 0);
  std::signal(SIGCHLD, callers_action);
  return !WIFEXITED(status) || WEXITSTATUS(status) == EXIT_SUCCESS;
}

// The command may change directory before its first call.
std::map<std::string, std::string> absolute_paths(const Settings& settings) {
  std::map<std::string, std::string> variables;
  for (const auto& [name, path] :
       {std::pair{"BLASTOFF_POLICY", settings.policy_file}, {"BLASTOFF_PROFILE", settings.profile}}) {
    if (std::getenv(name) != nullptr && std::filesystem::exists(path))
      variables[name] = std::filesystem::absolute(path);
  }
  return variables;
}

// A shell tells a command that was killed from one that exited.
[[noreturn]] void die_of(int signal) {
  const rlimit no_core{};
  setrlimit(RLIMIT_CORE, &no_core);
  std::signal(signal, SIG_DFL);
  sigset_t only;
  sigemptyset(&only);
  sigaddset(&only, signal);
  sigprocmask(SIG_UNBLOCK, &only, nullptr);
  raise(signal);
  _exit(128 + signal);
}

}  // namespace

int run(const std::vector<std::string>& command, bool json) {
  const Settings& settings = Workbench::open(command.front()).settings;
  require_valid(settings);
  if (!settings.dry_run && names_a_device(settings) && !named_device_exists(settings)) return EXIT_FAILURE;

  const auto [status, started, summary] = run_preloaded(command, absolute_paths(settings));
  if (started && json) print_json(stderr, summary.to_json());
  if (started && !json) {
    for (const std::string& line : summary.table()) note("blastoff: {}", line);
  }
  if (WIFSIGNALED(status)) die_of(WTERMSIG(status));
  return WEXITSTATUS(status);
}

}  // namespace blastoff
