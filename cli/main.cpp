#include <CLI/CLI.hpp>

#include "report/report.h"

int main(int argc, char** argv) {
  CLI::App app;
  blastoff::ReportOptions options;
  CLI::App* command = app.add_subcommand("report");
  command->add_option("logs", options.logs)->required();
  command->add_option("--html", options.html_file);
  command->add_flag("--json", options.json);
  CLI11_PARSE(app, argc, argv);
  try {
    blastoff::report(options);
  } catch (const std::exception& error) {
    std::fprintf(stderr, "blastoff: %s\n", error.what());
    return 1;
  }
}
