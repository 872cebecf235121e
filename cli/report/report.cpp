#include "report/report.h"

#include <fmt/format.h>

#include <filesystem>
#include <fstream>
#include <nlohmann/json.hpp>

#include "core/text.h"
#include "log/read/log_reader.h"
#include "log/text_format.h"
#include "report/page.h"

namespace blastoff {
namespace {

namespace fs = std::filesystem;
using Json = nlohmann::ordered_json;

// `--html *.log` makes the first log the page, so checking the named logs is not enough.
void check_page_replaces_no_log(const ReportOptions& options) {
  const fs::path page = options.html_file;
  std::error_code absent;
  if (!fs::is_regular_file(page, absent)) return;
  for (const std::string& log : options.logs) {
    if (fs::equivalent(page, log == "-" ? "/dev/stdin" : log, absent)) {
      throw std::runtime_error(
          fmt::format("--html {} would overwrite a log. Give the page another name", page.string()));
    }
  }
  std::string start(kPageStart.size(), ' ');
  std::ifstream(page).read(start.data(), std::ssize(start));
  if (page.extension() != ".html" && fs::file_size(page) > 0 && start != kPageStart) {
    throw std::runtime_error(fmt::format(
        "--html {} would overwrite a file that is not a page. Give the page another name", page.string()));
  }
}

void write_page(const std::string& path, const std::string& html) {
  std::ofstream file(path);
  file << html;
  file.close();
  if (!file) throw std::system_error(errno, std::generic_category(), "cannot write " + path);
}

void print_json(const Findings& findings) {
  Json json = findings.summary().to_json();
  if (!findings.has_totals()) json.erase("message");  // The message would say that the program made no call.
  json["call_records"] = findings.call_records();
  for (const auto& [rank, row] : findings.ranks()) {
    Json fields{{"rank", rank}, {"host", row.hosts()}};
    fields.update(row.totals.to_json());
    fields.erase("cpu_reasons");
    json["ranks"].push_back(std::move(fields));
  }
  json["warnings"] = Json::array();
  for (const Findings::Warning& warning : findings.warnings()) {
    json["warnings"].push_back({{"message", warning.message}, {"times", warning.times}});
    if (!warning.ranks.empty()) json["warnings"].back()["ranks"] = warning.ranks;
  }
  json["notes"] = findings.notes();
  fmt::print("{}\n", json.dump(2, ' ', true, Json::error_handler_t::replace));
}

void print_table(const Findings& findings) {
  const Summary summary = findings.summary();
  if (findings.has_totals()) {
    for (const std::string& line : summary.table()) fmt::print("{}\n", printable(line));
  }
  if (!findings.ranks().empty()) {
    fmt::print("\n{}\n", totals_heading("rank", summary.dry_run, "host"));
    for (const auto& [rank, row] : findings.ranks())
      fmt::print("{}  {}\n", totals_row(std::to_string(rank), row.totals), printable(row.hosts()));
  }
  for (const Findings::Warning& warning : findings.warnings())
    fmt::print("warning: {}\n", printable(warning.text()));
}

void write_report(const ReportOptions& options) {
  check_page_replaces_no_log(options);
  const bool wants_page = !options.html_file.empty();
  Scatters scatters;
  Findings findings([&](const CallRecord& call) {
    if (wants_page) scatters.add(call);
  });
  read_logs(options.logs, findings);
  // The table comes first, so that a bad path for the page does not waste a log that came down a pipe.
  (options.json ? print_json : print_table)(findings);
  if (std::fflush(stdout) != 0) throw std::system_error(errno, std::generic_category(), "cannot write the report");
  for (const std::string& note : findings.notes()) fmt::print(stderr, "blastoff: {}\n", printable(note));
  if (wants_page) write_page(options.html_file, page_html(findings, scatters, options.logs));
}

}  // namespace

void report(const ReportOptions& options) {
  try {
    write_report(options);
  } catch (const std::runtime_error& error) {
    throw std::runtime_error(printable(error.what()));  // The message may name a file.
  }
}

}  // namespace blastoff
