#include <CLI/CLI.hpp>

#include "cli/commands.h"
#include "cli/terminal.h"
#include "core/text.h"
#include "device/opencl.h"
#include "report/report.h"

namespace blastoff {
namespace {

constexpr int kBadUsage = 2;

// An option that stands for a variable, so that commands and their children read settings in one way.
void add_setting(CLI::App* command, const std::string& option, const char* variable, const char* value_name,
                 const std::string& help) {
  const auto set = [variable](const std::string& value) { setenv(variable, value.c_str(), 1); };
  command->add_option_function<std::string>(option, set, help + " (" + variable + ")")->type_name(value_name);
}

class CommandLine {
 public:
  CommandLine() {
    app_.set_version_flag("--version", "blastoff " BLASTOFF_VERSION);
    app_.require_subcommand(0, 1);
    app_.footer(
        "To try it on a program:  blastoff run -- python3 script.py\nFor a command's options:  blastoff COMMAND "
        "--help");
    add_run();
    add("devices", "List the OpenCL devices, and mark the one that would be used",
        [this] { return devices(json_); });
    add_cpu_blas(add("doctor", "Check the whole set-up, and say how to fix what is wrong",
                     [this] { return doctor(json_); }));
    add_explain();
    add_bench();
    add_prepare();
    add_tune();
    add_report();
    add("self-test", "What doctor runs under the preload", self_test)->group("");
    add_helper();
  }

  int execute(int argc, char** argv) {
    // Everything after "--" is the other program's, whatever it looks like.
    char** const end = argv + argc;
    char** const dashes =
        argc > 1 && std::string_view(argv[1]) == "run" ? std::find(argv, end, std::string_view("--")) : end;
    if (argc > 1 && argv[1][0] != '-' && !std::ranges::contains(names_, argv[1])) return suggest_for(argv[1]);
    try {
      app_.parse(static_cast<int>(dashes - argv), argv);
    } catch (const CLI::ParseError& error) {
      return app_.exit(error) == 0 ? EXIT_SUCCESS : kBadUsage;
    }
    if (dashes != end) command_.insert(command_.end(), dashes + (command_.empty() ? 1 : 0), end);
    if (action_) return action_();
    std::fputs(app_.help().c_str(), stderr);
    return kBadUsage;
  }

 private:
  int suggest_for(const std::string& word) const {
    std::vector<std::string> shown = names_;
    std::erase_if(shown, [&](const std::string& name) { return app_.get_subcommand(name)->get_group().empty(); });
    note("blastoff: {} is not a command; the nearest is '{}'", in_quotes(word), nearest(lower_case(word), shown));
    return kBadUsage;
  }

  CLI::App* add(const std::string& name, const std::string& help, const std::function<int()>& action,
                bool reads_settings = true) {
    CLI::App* command = app_.add_subcommand(name, help)->footer("");
    names_.push_back(name);
    command->callback([this, action] { action_ = action; });
    command->add_flag("--json", json_, "Print JSON, for a script");
    if (!reads_settings) return command;
    add_setting(command, "--policy", "BLASTOFF_POLICY", "FILE", "A TOML policy file");
    add_setting(command, "--device", "BLASTOFF_DEVICE", "DEVICE",
                "An index, platform:device, part of a name, all, or a list");
    return command;
  }

  static void add_cpu_blas(CLI::App* command) {
    add_setting(command, "--cpu-blas", "BLASTOFF_CPU_BLAS", "LIBRARY",
                "The CPU BLAS, if not the system's OpenBLAS");
  }
  static void add_profile(CLI::App* command) {
    add_setting(command, "--profile", "BLASTOFF_PROFILE", "FILE",
                "Predict for this profile's machine; 'h100' is installed");
  }

  void add_run() {
    CLI::App* command = add("run", "Run a program under the preload, then print its summary on stderr", [this] {
      if (!command_.empty()) return run(command_, json_);
      note("blastoff: no command to run; try: blastoff run -- python3 script.py");
      return kBadUsage;
    });
    add_setting(command, "--mode", "BLASTOFF_MODE", "MODE", "auto, cpu or gpu");
    add_setting(command, "--log", "BLASTOFF_LOG", "LEVEL", "off, warn, summary, offload or all");
    add_setting(command, "--log-file", "BLASTOFF_LOG_FILE", "FILE", "Where the log goes; %p is the process id");
    add_setting(command, "--log-format", "BLASTOFF_LOG_FORMAT", "FORMAT", "text or json");
    add_profile(command);
    command->add_flag_callback(
        "--dry-run", [] { setenv("BLASTOFF_DRY_RUN", "1", 1); },
        "Offload nothing and predict the gain. With --profile it needs no GPU");
    command->add_option("command", command_, "The program and its arguments, after --");
    command->positionals_at_end();
    command->footer(
        "Signals and the exit status pass through.\nExample:  blastoff run --dry-run --profile h100 -- Rscript "
        "fit.R");
  }

  void add_explain() {
    CLI::App* command = add("explain", "Say which route a call would take, and why", [this] {
      explain_.json = json_;
      return explain(explain_);
    });
    command->add_option("routine", explain_.routine, "Such as dgemm")->required();
    command->add_option("sizes", explain_.sizes, "In BLAS's order, such as m n k; or one for them all");
    command->add_option("--flags", explain_.flags, "Fortran's letters in order, such as TN, or RLNN for trsm");
    command->add_option("--beta", explain_.beta, "What matters is whether it is zero")->capture_default_str();
    command->add_option("--program", explain_.program, "The program's name, for rules that match on it");
    add_profile(command);
    add_cpu_blas(command);
    command->footer("Example:  blastoff explain dgemm 4096 4096 64");
  }

  void add_bench() {
    CLI::App* command = add("bench", "Time the CPU against the device over a range of sizes", [this] {
      bench_.json = json_;
      return bench(bench_);
    });
    command->add_option("routines", bench_.routines, "Any of standard level 3; dgemm if none");
    command->add_option("--sizes", bench_.sizes, "N or MxNxK each; otherwise from 64 up, until a call takes long")
        ->delimiter(',');
    add_cpu_blas(command);
    command->footer("Example:  blastoff bench sgemm dgemm --sizes 512 2048 4096x4096x64");
  }

  void add_prepare() {
    CLI::App* command = add("prepare", "Compile and measure ahead of time, for an image or a job script", [this] {
      prepare_.json = json_;
      return prepare(prepare_);
    });
    command->add_option("routines", prepare_.routines,
                        "Such as dgemm, getrf or 'd*'; all of level 3 and LAPACK if none");
    add_cpu_blas(command);
    command->footer("What is in the cache already is kept.\nExample:  blastoff prepare dgemm dsyevd");
  }

  void add_tune() {
    CLI::App* command = add("tune", "Search for this device's best kernels, and calibrate in full", [this] {
      tune_.json = json_;
      return tune(tune_);
    });
    command->add_option("--seconds", tune_.seconds, "The time budget")
        ->check(CLI::Range(1.0, 86400.0))
        ->capture_default_str();
    command->add_option("-o,--output", tune_.output, "Also write the whole profile here, for --profile")
        ->type_name("FILE");
    add_cpu_blas(command);
    command->footer("Run it while the machine is quiet. Programs use the results from their next start.");
  }

  void add_helper() {
    const auto action = [this] { return helper(helper_queue_, helper_cpus_); };
    CLI::App* command = add("helper", "What compiles and measures beside a program", action, false)->group("");
    command->add_option("queue", helper_queue_)->required();
    command->add_option("cpus", helper_cpus_)->required()->check(CLI::PositiveNumber);
  }

  void add_report() {
    const auto action = [this] {
      report_.json = json_;
      report(report_);
      return EXIT_SUCCESS;
    };
    CLI::App* command = add("report", "Summarise logs as a table, or as a page with plots", action, false);
    command->add_option("logs", report_.logs, "Text or JSON logs; - is standard input")->required();
    command->add_option("--html", report_.html_file, "Also write one self-contained page")->type_name("FILE");
    command->footer("Example:  blastoff report blastoff-*.log --html report.html");
  }

  CLI::App app_{"blastoff runs the large BLAS and LAPACK calls of unmodified programs on a GPU.", "blastoff"};
  std::vector<std::string> names_;
  std::function<int()> action_;
  bool json_ = false;
  std::vector<std::string> command_;
  std::string helper_queue_;
  int helper_cpus_ = 1;
  ExplainOptions explain_;
  BenchOptions bench_;
  PrepareOptions prepare_;
  TuneOptions tune_;
  ReportOptions report_;
};

}  // namespace
}  // namespace blastoff

int main(int argc, char** argv) {
  try {
    const int status = blastoff::CommandLine().execute(argc, argv);
    if (std::ferror(stdout) != 0) throw std::runtime_error("cannot write to standard output");
    return status;
  } catch (const std::exception& error) {
    blastoff::note("blastoff: {}", blastoff::describe(error));
    return EXIT_FAILURE;
  }
}
