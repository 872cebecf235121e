#include "report/text_log.h"

#include <algorithm>
#include <utility>

#include "core/text.h"

namespace blastoff {
namespace {

constexpr std::string_view kPrefix = "blastoff[";
constexpr std::string_view kDigits = "0123456789";
constexpr std::size_t kMostRows = 1000;
constexpr std::size_t kMostOpenTables = 256;

// These consume the front of `text`.

bool skip(std::string_view& text, std::string_view start) {
  if (!text.starts_with(start)) return false;
  text.remove_prefix(start.size());
  return true;
}

std::string_view take_until(std::string_view& text, std::string_view end) {
  const std::size_t position = text.find(end);
  if (position == npos) throw DamagedRecord("the line is incomplete");
  const std::string_view taken = text.substr(0, position);
  text.remove_prefix(position + end.size());
  return taken;
}

std::string_view take_word(std::string_view& text) {
  const std::string_view word = text.substr(0, text.find(' '));
  text = trimmed(text.substr(word.size()));
  return word;
}

double number(std::string_view name, std::string_view text, double least, double most) {
  if (const auto value = parse_number<double>(text)) return in_range(name, *value, least, most);
  throw DamagedRecord(std::string(name) + " is not a number");
}

double take_milliseconds(std::string_view& text) {
  return number("a time", take_until(text, " ms"), 0, kMostSeconds) / 1e3;
}

Index take_count(std::string_view& text) {
  return static_cast<Index>(number("a count of calls", take_word(text), 0, kMostCalls));
}

// The count of decimals shows whether the number was cut short, or ran into the next column.
double take_seconds(std::string_view& text, std::size_t decimals, double least) {
  const std::string_view word = take_word(text);
  if (word.size() <= decimals || word[word.size() - decimals - 1] != '.') {
    throw DamagedRecord("a row of the table is incomplete");
  }
  return number("a total of seconds", word, least, kMostSeconds);
}

// `cpu 9.876 ms, gpu 1.111 ms; 12.6 MB moved; 412.000 ms of start-up`
void read_predictions(std::string_view text, LoggedCall& call) {
  if (skip(text, "cpu ")) call.predicted_cpu_seconds = take_milliseconds(text);
  if (skip(text, ", gpu ") && text.find_first_of(kDigits) == 0)
    call.predicted_gpu_seconds = take_milliseconds(text);
  if (text.ends_with(" of start-up")) {
    text = trimmed(text.substr(text.rfind(';') + 1));
    call.start_up_seconds = take_milliseconds(text);
  }
  if (call.offloaded && call.predicted_cpu_seconds) call.saved_seconds = *call.predicted_cpu_seconds - call.seconds;
}

// `dgemm m=1 n=2 k=3 -> gpu in 1.234 ms (predicted: ...): REASON [DEVICE, KERNEL kernel]`
LoggedCall call_in(const Writer& writer, std::string_view text) {
  LoggedCall call;
  call.writer = writer;
  std::string_view sizes = take_until(text, " -> ");
  call.routine = take_word(sizes);
  while (!sizes.empty()) {
    std::string_view size = take_word(sizes);
    const std::string_view name = take_until(size, "=");
    for (std::size_t index = 0; index < kParameterCount; ++index) {
      if (name != kParameterNames[index].data()) continue;
      call.sizes[index] = number(name, size, -kMostSize, kMostSize);
      break;
    }
  }
  call.offloaded = skip(text, "gpu in ");
  if (!call.offloaded && !skip(text, "cpu in ")) throw DamagedRecord("the route is neither cpu nor gpu");
  call.seconds = take_milliseconds(text);
  if (skip(text, " (predicted: ")) {
    read_predictions(take_until(text, "): "), call);
  } else if (!skip(text, ": ")) {
    throw DamagedRecord("the reason is missing");
  }
  call.reason = text;  // On the GPU it has the device too, but only the CPU's reasons are reported.
  return call;
}

// `REASON (3); REASON (2)`, where a reason may have parentheses and semicolons of its own.
void read_reasons(std::string_view text, RoutineTotals& totals) {
  for (std::size_t open = text.find(" ("); open != npos; open = text.find(" (", open + 1)) {
    const std::size_t close = std::min(text.find_first_not_of(kDigits, open + 2), text.size());
    std::string_view rest = text.substr(close);
    const auto calls = parse_number<Index>(text.substr(open + 2, close - open - 2));
    if (!calls || *calls > totals.cpu.calls || !skip(rest, ")") || !(rest.empty() || skip(rest, "; "))) continue;
    totals.count_reason(text.substr(0, open), *calls);
    text = rest;
    open = 0;
  }
  if (!text.empty()) throw DamagedRecord("a row of the table is incomplete");
}

// `... would take 1 s, not 2 s (2.0x) ...` gives only the sum of the predictions, so the rows share it by their
// time.
void read_dry_run_total(std::string_view sentence, Summary& summary) {
  take_until(sentence, ", not ");
  const double predicted = number("the predicted time", take_until(sentence, " s"), 0, kMostSeconds);
  const auto seconds_of = [](const RoutineTotals& totals) { return totals.gpu.seconds + totals.cpu.seconds; };
  const double all = seconds_of(summary.total());
  if (all == 0) return;
  for (auto& [name, totals] : summary.routines) {
    totals.predicted_cpu_seconds = predicted * seconds_of(totals) / all;
  }
}

// `before` may end with `[rank 3 on HOST] `. Anything else there is the launcher's or the program's.
Writer writer_after(std::string_view before, Index pid) {
  constexpr std::string_view kTagStart = "[rank ";
  const std::size_t start = before.rfind(kTagStart);
  if (start == npos) return {{pid}};
  std::string_view tag = before.substr(start + kTagStart.size());
  const auto rank = parse_number<Index>(take_word(tag));
  if (!rank || *rank < 0 || !skip(tag, "on ") || tag.empty() || tag.find(']') != tag.size() - 1) return {{pid}};
  return {{pid, *rank}, tag.substr(0, tag.size() - 1)};
}

}  // namespace

std::size_t find_text_record(std::string_view line) {
  std::size_t last = npos;
  for (std::size_t start = line.find(kPrefix); start != npos; start = line.find(kPrefix, start + 1)) {
    const std::size_t digits = start + kPrefix.size();
    const std::size_t end = line.find_first_not_of(kDigits, digits);
    if (end != npos && end > digits && line.substr(end).starts_with("]: ")) last = start;
  }
  return last;
}

void TextLog::read_line(std::string_view before, std::string_view line, bool ended) {
  skip(line, kPrefix);
  const auto pid = static_cast<Index>(number("the process id", take_until(line, "]: "), 0, kMostCalls));
  const Writer writer = writer_after(before, pid);
  if (skip(line, "warning: ")) {
    if (!ended) throw DamagedRecord("the line is incomplete");
    findings_.add_warning(writer.process.rank, line);
  } else if (line.starts_with("routine ")) {
    start_table(writer, line);
  } else if (line.starts_with("no BLAS call was seen")) {
    findings_.add_summary(writer, {});
  } else if (skip(line, "dry run: ")) {
    if (Table* table = table_of(writer.process)) read_dry_run_total(line, table->summary);
  } else if (line.starts_with("total ") || line.starts_with("- ")) {
    return;  // Sums of the rows above, and advice.
  } else if (const std::size_t arrow = line.find(" -> "); arrow != npos && arrow < line.find("  ")) {
    if (!ended && !line.ends_with(" kernel]")) throw DamagedRecord("the line is incomplete");
    const LoggedCall call = call_in(writer, line);
    end_table(writer.process.rank);
    findings_.add_call(call);
  } else {
    read_row(writer.process, line);
  }
}

void TextLog::read_row(const ProcessId& process, std::string_view row) {
  Table* const table = table_of(process);
  if (table == nullptr) throw DamagedRecord("it is not a call, a warning or a row of a table");
  if (table->summary.routines.size() >= kMostRows) throw DamagedRecord("the table has too many rows");
  const std::string_view name = take_word(row);
  RoutineTotals totals;
  totals.gpu = {take_count(row), take_seconds(row, 6, 0)};
  totals.cpu = {take_count(row), take_seconds(row, 6, 0)};
  if (table->has_savings) totals.saved_seconds = take_seconds(row, 3, -kMostSeconds);
  read_reasons(row, totals);
  // The table lacks this column, but a saving is the predicted time less the actual one.
  if (table->has_savings) {
    totals.predicted_cpu_seconds = std::max(0.0, totals.gpu.seconds + totals.cpu.seconds + totals.saved_seconds);
  }
  table->summary.routines[std::string(name)] = std::move(totals);
}

TextLog::Table* TextLog::table_of(const ProcessId& process) {
  const auto table = std::ranges::find(tables_, process, &Table::process);
  return table != tables_.end() ? &*table : nullptr;
}

void TextLog::start_table(const Writer& writer, std::string_view heading) {
  end_table(writer.process.rank);
  if (tables_.size() >= kMostOpenTables) end_oldest_table();
  tables_.push_back({writer.process,
                     std::string(writer.host),
                     heading.find("why on the CPU") != npos,
                     {.routines = {}, .dry_run = heading.find("would") != npos}});
}

void TextLog::end_table(Index rank) {
  const auto open = std::ranges::find(tables_, rank, &Table::rank);
  if (open == tables_.end()) return;
  const Table table = std::move(*open);
  tables_.erase(open);
  if (!table.summary.routines.empty()) findings_.add_summary({table.process, table.host}, table.summary);
}

}  // namespace blastoff
