#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#include <csignal>
#include <filesystem>

#include "cli/child_process.h"
#include "cli/commands.h"
#include "cli/terminal.h"
#include "cli/workbench.h"
#include "device/device_list.h"

namespace blastoff {
namespace {

// In a process of its own, because drivers change the environment and the handlers that the command would inherit.
bool named_things_exist(const Settings& settings) {
  const auto callers_action = std::signal(SIGCHLD, SIG_DFL);
  const pid_t child = fork();
  if (child == 0) {
    try {
      if (!settings.cpu_blas.empty()) CpuLibrary::open(settings.cpu_blas);
      if (!settings.dry_run && names_a_device(settings)) choose_own_devices(settings);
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

// A folder with a placeholder in its name depends on the process.
void require_log_folder(const Settings& settings) {
  const std::string folder = std::filesystem::path(settings.log_file).parent_path();
  if (!folder.empty() && !folder.contains('%') && !std::filesystem::is_directory(folder))
    throw std::runtime_error("the log file's folder '" + folder + "' does not exist");
}

// The command may change directory before its first call.
std::map<std::string, std::string> absolute_paths(const Settings& settings) {
  std::map<std::string, std::string> variables;
  const auto add = [&](const char* name, const std::string& path, bool is_path) {
    if (std::getenv(name) != nullptr && !path.empty() && is_path) variables[name] = std::filesystem::absolute(path);
  };
  add("BLASTOFF_POLICY", settings.policy_file, true);
  add("BLASTOFF_CACHE_DIR", settings.cache_dir, true);
  add("BLASTOFF_PROFILE", settings.profile, std::filesystem::is_regular_file(settings.profile));
  add("BLASTOFF_CPU_BLAS", settings.cpu_blas, settings.cpu_blas.find('/') != std::string::npos);
  // In a log's name, % is special.
  add("BLASTOFF_LOG_FILE", settings.log_file,
      std::filesystem::current_path().string().find('%') == std::string::npos);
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
  require_log_folder(settings);
  if (!named_things_exist(settings)) return EXIT_FAILURE;
  if (const auto typo = misspelt_variable()) note("blastoff: warning: {}; {}", typo->fault, typo->hint);

  std::map<std::string, std::string> variables = absolute_paths(settings);
  // At the default level, a healthy program would leave no file.
  if (std::getenv("BLASTOFF_LOG_FILE") != nullptr && !settings.log_file.empty() &&
      std::getenv("BLASTOFF_LOG") == nullptr && settings.log == LogLevel::warn)
    variables["BLASTOFF_LOG"] = "summary";
  const auto [status, started, summary] = run_preloaded(command, variables);
  if (started && json) print_json(stderr, summary.to_json());
  if (started && !json) {
    for (const std::string& line : summary.table()) note("blastoff: {}", line);
  }
  if (WIFSIGNALED(status)) die_of(WTERMSIG(status));
  return WEXITSTATUS(status);
}

}  // namespace blastoff
