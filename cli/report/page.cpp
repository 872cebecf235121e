#include "report/page.h"

#include <fmt/format.h>

#include <algorithm>

#include "core/text.h"
#include "log/read/units.h"
#include "report/plot.h"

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

std::vector<std::string> longest_first(const Summary& summary) {
  std::vector<std::string> names;
  names.reserve(summary.routines.size());
  for (const auto& [name, totals] : summary.routines) names.push_back(name);
  std::ranges::stable_sort(names, std::greater{},
                           [&](const std::string& name) { return summary.routines.at(name).seconds(); });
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
  if (summary.routines.empty()) return fmt::format("<p>{}</p>\n", escaped(summary.table().front()));
  const RoutineTotals all = summary.total();
  std::string text = fmt::format("{} took {}", counted(all.calls(), "call"), short_duration(all.seconds()));
  text += summary.dry_run ? " in a dry run." : fmt::format(", and {} ran on the GPU.", with_commas(all.gpu.calls));
  if (all.saved_seconds != 0) {
    const char* gain = summary.dry_run ? "would save" : "saved";
    const char* loss = summary.dry_run ? "would lose" : "lost";
    text += fmt::format(" Offloading {} an estimated <b>{}</b>.", all.saved_seconds > 0 ? gain : loss,
                        short_duration(std::abs(all.saved_seconds)));
  }
  return fmt::format(R"(<p class="headline">{}</p>)", text);
}

std::string legend(bool dry_run) {
  const auto mark = [](const char* route, const char* label) {
    return fmt::format(R"(<span><svg viewBox="-5 -5 10 9" class="marks {0}"><use href="#{0}"/></svg>{1}</span>)",
                       route, label);
  };
  const auto line = [](const char* route, const char* label) {
    return fmt::format(R"(<span><svg viewBox="0 0 21 10"><path class="predicted {}" d="M0 5H21"/></svg>{}</span>)",
                       route, label);
  };
  return fmt::format(R"(<p class="legend">{}{}{}{}</p>)", mark("cpu", "CPU"),
                     mark("gpu", dry_run ? "would go to the GPU" : "GPU"), line("cpu", "predicted CPU"),
                     line("gpu", "predicted GPU"));
}

std::string plot_remarks(const Scatters& scatters, Index calls_without_record) {
  std::string html;
  if (!scatters.by_routine.empty()) {
    html += "Both axes are logarithmic. Similar calls share a mark, which grows with their number. ";
    html += "Device start-up is left out. ";
  }
  if (scatters.has_rounded_times) html += "A text log rounds to 1 µs, and its zeros are drawn at half that. ";
  if (scatters.by_routine.size() > kMostPlots)
    html += fmt::format("Only the {} routines that took longest are drawn. ", kMostPlots);
  const auto not_drawn = [&](Index calls, std::string_view cause) {
    if (calls > 0) html += fmt::format("Not drawn: {} {}. ", counted(calls, "call"), cause);
  };
  not_drawn(scatters.calls_with_no_work, "with no work");
  not_drawn(scatters.calls_of_unknown_work, "whose work is unknown");
  not_drawn(calls_without_record,
            "known only from summaries. To plot every call, run the program with <code>BLASTOFF_LOG=all</code>");
  return html;
}

std::string plots(const Scatters& scatters, const Summary& summary, Index call_records) {
  if (summary.routines.empty()) return {};
  std::vector<std::string> figures;
  for (const std::string& name : longest_first(summary)) {
    const auto scatter = scatters.by_routine.find(name);
    if (scatter == scatters.by_routine.end() || figures.size() == kMostPlots) continue;
    const RoutineTotals& totals = summary.routines.at(name);
    figures.push_back(fmt::format(
        "<figure><figcaption>{} <span class=\"aside\">{}, {}</span></figcaption>\n{}</figure>\n", escaped(name),
        counted(totals.calls(), "call"), short_duration(totals.seconds()), plot_svg(scatter->second)));
  }
  return fmt::format("<h2>Time against size</h2>\n{}\n<div class=\"plots\">\n{}</div>\n<p class=\"aside\">{}</p>",
                     figures.empty() ? "" : legend(summary.dry_run || scatters.has_dry_run), fmt::join(figures, ""),
                     plot_remarks(scatters, summary.total().calls() - call_records));
}

std::string totals_row_html(std::string_view name, const RoutineTotals& totals) {
  std::string html = fmt::format("<tr><th>{}</th>", escaped(name));
  for (const RouteTotals& route : {totals.gpu, totals.cpu}) {
    html += fmt::format("<td>{}</td><td>{}</td>", with_commas(route.calls),
                        route.calls > 0 ? short_duration(route.seconds) : "–");
  }
  const bool has_saving = totals.gpu.calls > 0 || totals.saved_seconds != 0;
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

std::string routines_html(const Summary& summary) {
  if (summary.routines.empty()) return {};
  std::string rows;
  for (const std::string& name : longest_first(summary)) rows += totals_row_html(name, summary.routines.at(name));
  return totals_html("Totals", "Routine", summary.dry_run, rows,
                     summary.routines.size() > 1 ? totals_row_html("Total", summary.total()) : "");
}

std::string ranks_html(const Findings& findings, bool dry_run) {
  std::string rows;
  for (const auto& [rank, row] : findings.ranks())
    rows += totals_row_html(fmt::format("{} on {}", rank, row.hosts()), row.totals);
  return rows.empty() ? "" : totals_html("Ranks", "Rank", dry_run, rows, "");
}

std::string reasons_html(const Summary& summary) {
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

std::string page_html(const Findings& findings, const Scatters& scatters, const std::vector<std::string>& logs) {
  const Summary summary = findings.summary();
  std::vector<std::string> warnings;
  for (const Findings::Warning& warning : findings.warnings()) warnings.push_back(warning.text());
  return fmt::format(
      fmt::runtime(without_first_line(kTemplate)), fmt::arg("style", without_first_line(kStyle)),
      fmt::arg("logs", log_names(logs)), fmt::arg("headline", headline(findings, summary)),
      fmt::arg("warnings", list("Warnings", warnings)),
      fmt::arg("plots", plots(scatters, summary, findings.call_records())),
      fmt::arg("table", routines_html(summary)), fmt::arg("ranks", ranks_html(findings, summary.dry_run)),
      fmt::arg("reasons", reasons_html(summary)), fmt::arg("notes", list("About the log", findings.notes())));
}

}  // namespace blastoff
