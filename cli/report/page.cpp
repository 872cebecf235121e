#include "report/page.h"

#include <fmt/format.h>

#include <algorithm>

#include "core/text.h"
#include "report/plot.h"
#include "report/units.h"

namespace blastoff {
namespace {

constexpr std::string_view kTemplate =
#include "page.html.inc"
    ;
constexpr std::string_view kStyle =
#include "page.css.inc"
    ;

constexpr std::size_t kMostPlots = 24;
constexpr std::size_t kMostLogNames = 4;

// Embedded text starts with a `#line` directive.
constexpr std::string_view without_first_line(std::string_view text) { return text.substr(text.find('\n') + 1); }

std::string escaped(std::string_view text) {
  std::string html;
  for (const char letter : printable(text)) {
    switch (letter) {
      case '&': html += "&amp;"; break;
      case '<': html += "&lt;"; break;
      case '>': html += "&gt;"; break;
      case '"': html += "&quot;"; break;
      default: html += letter;
    }
  }
  return html;
}

Index calls_of(const RoutineTotals& totals) { return totals.gpu.calls + totals.cpu.calls; }
double seconds_of(const RoutineTotals& totals) { return totals.gpu.seconds + totals.cpu.seconds; }

std::vector<std::string> longest_first(const Summary& summary) {
  std::vector<std::string> names;
  names.reserve(summary.routines.size());
  for (const auto& [name, totals] : summary.routines) names.push_back(name);
  std::ranges::stable_sort(names, std::greater{},
                           [&](const std::string& name) { return seconds_of(summary.routines.at(name)); });
  return names;
}

std::string log_names(const std::vector<std::string>& logs) {
  std::vector<std::string> names;
  for (std::size_t index = 0; index < std::min(logs.size(), kMostLogNames); ++index) {
    names.push_back(logs[index] == "-" ? "standard input" : escaped(logs[index]));
  }
  if (logs.size() > names.size()) names.push_back(fmt::format("and {} more", logs.size() - names.size()));
  return fmt::format("{}", fmt::join(names, ", "));
}

std::string list(std::string_view heading, const std::vector<std::string>& items) {
  if (items.empty()) return {};
  std::string html = fmt::format("<h2>{}</h2>\n<ul>\n", heading);
  for (const std::string& item : items) html += fmt::format("<li>{}</li>\n", escaped(item));
  return html + "</ul>";
}

std::string headline(const Findings& findings, const Summary& summary) {
  if (!findings.has_totals()) return {};
  if (summary.routines.empty()) {
    std::string html;
    for (const std::string& line : summary.table()) html += fmt::format("<p>{}</p>\n", escaped(line));
    return html;
  }
  const RoutineTotals all = summary.total();
  std::string text = fmt::format("{} took {}", counted(calls_of(all), "call"), short_duration(seconds_of(all)));
  text += summary.dry_run ? " in a dry run." : fmt::format(", and {} ran on the GPU.", with_commas(all.gpu.calls));
  if (all.saved_seconds != 0) {
    const bool gained = all.saved_seconds > 0;
    text += fmt::format(" Offloading {} an estimated <b>{}</b>.",
                        summary.dry_run ? (gained ? "would save" : "would lose") : (gained ? "saved" : "lost"),
                        short_duration(std::abs(all.saved_seconds)));
  }
  return fmt::format(R"(<p class="headline">{}</p>)", text);
}

std::string legend(const Findings& findings, bool dry_run) {
  const auto mark = [](const char* route, const char* label) {
    return fmt::format(R"(<span><svg viewBox="-5 -5 10 9" class="marks {0}"><use href="#{0}"/></svg>{1}</span>)",
                       route, label);
  };
  const auto line = [](const char* route, const char* label) {
    return fmt::format(R"(<span><svg viewBox="0 0 21 10"><path class="predicted {}" d="M0 5H21"/></svg>{}</span>)",
                       route, label);
  };
  std::string html = mark("cpu", "CPU") + mark("gpu", dry_run ? "would go to the GPU" : "GPU");
  if (findings.has_predictions()) html += line("cpu", "predicted CPU") + line("gpu", "predicted GPU");
  return fmt::format(R"(<p class="legend">{}</p>)", html);
}

std::string plots(const Findings& findings, const Summary& summary) {
  if (summary.routines.empty()) return {};
  std::string figures;
  std::size_t routines = 0;
  for (const std::string& name : longest_first(summary)) {
    const Scatter& scatter = findings.scatters().at(name);
    if (scatter.empty() || ++routines > kMostPlots) continue;
    const RoutineTotals& totals = summary.routines.at(name);
    figures += fmt::format("<figure><figcaption>{} <span class=\"aside\">{}, {}</span></figcaption>\n{}</figure>\n",
                           escaped(name), counted(calls_of(totals), "call"), short_duration(seconds_of(totals)),
                           plot_svg(scatter));
  }

  std::string remarks;
  if (routines > 0) {
    remarks += "Both axes are logarithmic. Similar calls share a mark, which grows with their number. ";
    remarks += findings.has_predictions() ? "Device start-up is left out. "
                                          : "A process's first GPU call includes device start-up. ";
  }
  if (std::ranges::any_of(findings.scatters(), [](const auto& each) { return each.second.has_rounded_times(); })) {
    remarks += "A text log rounds to 1 µs, and its zeros are drawn at half that. ";
  }
  if (routines > kMostPlots)
    remarks += fmt::format("Only the {} routines that took longest are drawn. ", kMostPlots);
  if (const Index sizeless = findings.call_records() - findings.plotted_calls(); sizeless > 0) {
    remarks += fmt::format("Not drawn: {} with no work. ", counted(sizeless, "call"));
  }
  if (const Index unlogged = calls_of(summary.total()) - findings.call_records(); unlogged > 0) {
    remarks += fmt::format(
        "Not drawn: {} known only from summaries. To plot every call, run the program with "
        "<code>BLASTOFF_LOG=all</code>.",
        counted(unlogged, "call"));
  }
  return fmt::format("<h2>Time against size</h2>\n{}\n<div class=\"plots\">\n{}</div>\n<p class=\"aside\">{}</p>",
                     routines > 0 ? legend(findings, summary.dry_run) : "", figures, remarks);
}

std::string totals_row_html(const Findings& findings, std::string_view name, const RoutineTotals& totals) {
  std::string html = fmt::format("<tr><th>{}</th>", escaped(name));
  for (const RouteTotals& route : {totals.gpu, totals.cpu}) {
    html += fmt::format("<td>{}</td><td>{}</td>", with_commas(route.calls),
                        route.calls > 0 ? short_duration(route.seconds) : "–");
  }
  const bool has_saving = findings.has_predictions() && (totals.gpu.calls > 0 || totals.saved_seconds != 0);
  return html + fmt::format("<td>{}</td></tr>\n", has_saving ? short_duration(totals.saved_seconds) : "–");
}

std::string totals_html(std::string_view heading, std::string_view first_column, bool dry_run,
                        std::string_view rows, std::string_view footer) {
  return fmt::format(R"(<h2>{}</h2>
<div class="scroll"><table>
<thead><tr><th>{}</th><th>GPU calls</th><th>GPU time</th><th>CPU calls</th><th>CPU time</th><th>{}</th></tr></thead>
<tbody>{}</tbody><tfoot>{}</tfoot></table></div>)",
                     heading, first_column, dry_run ? "Would save" : "Est. saved", rows, footer);
}

std::string table(const Findings& findings, const Summary& summary) {
  if (summary.routines.empty()) return {};
  std::string rows;
  for (const std::string& name : longest_first(summary))
    rows += totals_row_html(findings, name, summary.routines.at(name));
  return totals_html("Totals", "Routine", summary.dry_run, rows,
                     summary.routines.size() > 1 ? totals_row_html(findings, "Total", summary.total()) : "");
}

std::string ranks_html(const Findings& findings, bool dry_run) {
  std::string rows;
  for (const auto& [rank, row] : findings.ranks().rows())
    rows += totals_row_html(findings, fmt::format("{} on {}", rank, row.hosts()), row.totals);
  return rows.empty() ? "" : totals_html("Ranks", "Rank", dry_run, rows, "");
}

std::string reasons(const Summary& summary) {
  const RoutineTotals all = summary.total();
  if (all.cpu.calls == 0) return {};
  const auto row = [](std::string_view reason, Index calls) {
    return fmt::format("<tr><th class=\"reason\">{}</th><td>{}</td></tr>\n", escaped(reason), with_commas(calls));
  };
  std::string rows;
  Index unexplained = all.cpu.calls;
  for (const auto& [reason, calls] : all.top_reasons(all.cpu_reasons.size())) {
    rows += row(reason, calls);
    unexplained -= calls;
  }
  if (unexplained > 0) rows += row("(not in the log)", unexplained);
  return fmt::format(R"(<h2>Why calls stayed on the CPU</h2>
<table><thead><tr><th>Reason</th><th>Calls</th></tr></thead><tbody>{}</tbody></table>)",
                     rows);
}

}  // namespace

std::string page_html(const Findings& findings, const std::vector<std::string>& logs) {
  const Summary summary = findings.summary();
  std::vector<std::string> warnings;
  for (const Findings::Warning& warning : findings.warnings()) warnings.push_back(warning.text());
  return fmt::format(
      fmt::runtime(without_first_line(kTemplate)), fmt::arg("style", without_first_line(kStyle)),
      fmt::arg("logs", log_names(logs)), fmt::arg("headline", headline(findings, summary)),
      fmt::arg("warnings", list("Warnings", warnings)), fmt::arg("plots", plots(findings, summary)),
      fmt::arg("table", table(findings, summary)), fmt::arg("ranks", ranks_html(findings, summary.dry_run)),
      fmt::arg("reasons", reasons(summary)), fmt::arg("notes", list("About the log", findings.notes())));
}

}  // namespace blastoff
