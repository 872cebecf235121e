#include "report/text_log.h"

#include <algorithm>
#include <utility>

#include "policy/text.h"

namespace blastoff {
namespace {

constexpr std::string_view kPrefix = "blastoff[";
constexpr std::string_view kDigits = "0123456789";
constexpr std::size_t kMostRows = 1000;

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
LoggedCall call_in(Index pid, std::string_view text) {
  LoggedCall call;
  call.pid = pid;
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

void TextLog::read_line(std::string_view line, bool ended) {
  skip(line, kPrefix);
  const auto pid = static_cast<Index>(number("the process id", take_until(line, "]: "), 0, kMostCalls));
  if (skip(line, "warning: ")) {
    if (!ended) throw DamagedRecord("the line is incomplete");
    findings_.add_warning(line);
  } else if (line.starts_with("routine ")) {
    end_table();
    table_ = {pid, line.find("why on the CPU") != npos, {.routines = {}, .dry_run = line.find("would") != npos}};
  } else if (line.starts_with("no BLAS call was seen")) {
    findings_.add_summary(pid, {});
  } else if (skip(line, "dry run: ")) {
    if (table_ && table_->pid == pid) read_dry_run_total(line);
  } else if (line.starts_with("total ") || line.starts_with("- ")) {
    return;  // Sums of the rows above, and advice.
  } else if (const std::size_t arrow = line.find(" -> "); arrow != npos && arrow < line.find("  ")) {
    if (!ended && !line.ends_with(" kernel]")) throw DamagedRecord("the line is incomplete");
    const LoggedCall call = call_in(pid, line);
    end_table();
    findings_.add_call(call);
  } else {
    read_row(pid, line);
  }
}

void TextLog::read_row(Index pid, std::string_view row) {
  if (!table_ || table_->pid != pid) throw DamagedRecord("it is not a call, a warning or a row of a table");
  if (table_->summary.routines.size() >= kMostRows) throw DamagedRecord("the table has too many rows");
  const std::string_view name = take_word(row);
  RoutineTotals totals;
  totals.gpu = {take_count(row), take_seconds(row, 6, 0)};
  totals.cpu = {take_count(row), take_seconds(row, 6, 0)};
  if (table_->has_savings) totals.saved_seconds = take_seconds(row, 3, -kMostSeconds);
  read_reasons(row, totals);
  // The table lacks this column, but a saving is the predicted time less the actual one.
  if (table_->has_savings) {
    totals.predicted_cpu_seconds = std::max(0.0, totals.gpu.seconds + totals.cpu.seconds + totals.saved_seconds);
  }
  table_->summary.routines[std::string(name)] = std::move(totals);
}

// `... would take 1 s, not 2 s (2.0x) ...` gives only the sum of the predictions, so the rows share it by their
// time.
void TextLog::read_dry_run_total(std::string_view sentence) {
  take_until(sentence, ", not ");
  const double predicted = number("the predicted time", take_until(sentence, " s"), 0, kMostSeconds);
  const auto seconds_of = [](const RoutineTotals& totals) { return totals.gpu.seconds + totals.cpu.seconds; };
  const double all = seconds_of(table_->summary.total());
  if (all == 0) return;
  for (auto& [name, totals] : table_->summary.routines) {
    totals.predicted_cpu_seconds = predicted * seconds_of(totals) / all;
  }
}

void TextLog::end_table() {
  const std::optional<Table> table = std::exchange(table_, {});
  if (table && !table->summary.routines.empty()) findings_.add_summary(table->pid, table->summary);
}

}  // namespace blastoff
