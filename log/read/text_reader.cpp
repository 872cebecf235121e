#include "log/read/text_reader.h"

#include <algorithm>

#include "core/text.h"
#include "log/text_format.h"

namespace blastoff {
namespace {

constexpr std::string_view kDigits = "0123456789";
constexpr std::size_t kMostRows = 1000;
constexpr std::size_t kMostOpenTables = 256;

constexpr std::string_view before_first_field(std::string_view format) {
  return format.substr(0, format.find('{'));
}

// The inverse of fmt::format: the text of each of the format's fields, less its padding. A field ends where the
// format's next literal first occurs. Empty if the text does not match.
template <const std::string_view& Format>
auto scan(std::string_view text) -> std::optional<std::array<std::string_view, std::ranges::count(Format, '{')>> {
  std::array<std::string_view, std::ranges::count(Format, '{')> fields;
  std::string_view format = Format;
  std::string_view literal = before_first_field(format);
  if (!text.starts_with(literal)) return {};
  text.remove_prefix(literal.size());
  for (std::string_view& field : fields) {
    format.remove_prefix(format.find('}') + 1);
    literal = before_first_field(format);
    const std::size_t start = std::min(text.find_first_not_of(' '), text.size());
    const std::size_t end = literal.empty() ? text.size() : text.find(literal, start);
    if (end == npos) return {};
    field = text.substr(start, end - start);
    text.remove_prefix(end + literal.size());
  }
  return text.empty() ? std::optional(fields) : std::nullopt;
}

// Scans the end of the text, from the last occurrence of the format's first literal.
template <const std::string_view& Format>
auto scan_suffix(std::string_view text) {
  return scan<Format>(text.substr(std::min(text.rfind(before_first_field(Format)), text.size())));
}

std::string_view take_word(std::string_view& text) {
  const std::string_view word = text.substr(0, text.find(' '));
  text = trimmed(text.substr(word.size()));
  return word;
}

template <class Number>
Number number(std::string_view name, std::string_view text, Interval range) {
  const auto value = parse_number<Number>(text);
  if (!value) throw DamagedRecord(name, "is not a number");
  in_range(name, static_cast<double>(*value), range);
  return *value;
}

double seconds_of(std::string_view milliseconds) {
  return number<double>("a time", milliseconds, kSecondsRange) / 1e3;
}

// Empty if the text is not a call.
std::optional<CallRecord> parse_call(const Writer& writer, std::string_view text) {
  const auto fields = scan<kCallText>(text);
  if (!fields) return {};
  auto [sizes, route, time, cpu_time, gpu_time, bytes, start_up, reason] = *fields;
  CallRecord call{.routine = take_word(sizes), .writer = writer};
  while (!sizes.empty()) {
    const auto size = scan<kSizeText>(take_word(sizes));
    if (!size) throw DamagedRecord("a size", "has no value");
    const auto [name, value] = *size;
    call.sizes.add(name, number<Index>(name, value, kSizeRange));
  }
  call.offloaded = flag_of_word(kRouteField, route);
  call.reason = reason;  // On the GPU it names the device too, but only the CPU's reasons are reported.
  call.would_offload = reason == kWouldOffload;
  call.seconds = seconds_of(time);
  if (const auto waited = scan_suffix<kStartUpText>(start_up)) call.start_up_seconds = seconds_of(waited->front());
  call.predicted_cpu_seconds = seconds_of(cpu_time);
  // The time is infinite for a precision that the device lacks.
  if (gpu_time.find_first_of(kDigits) == 0) call.predicted_gpu_seconds = seconds_of(gpu_time);
  // The saving of a call on the CPU needs a predicted start-up, which only the table includes.
  if (call.offloaded) call.saved_seconds = call.estimate_saving();
  return call;
}

// A reason may have parentheses and separators of its own, so only a possible count ends it.
void read_reasons(std::string_view text, RoutineTotals& totals) {
  for (std::size_t end = 0; !text.empty();) {
    if (end == text.size()) throw DamagedRecord("a row of the table", "is incomplete");
    end = std::min(text.find(kReasonSeparator, end + 1), text.size());
    const auto count = scan_suffix<kReasonCountText>(text.substr(0, end));
    const auto calls = count ? parse_number<Index>(count->front()) : std::nullopt;
    if (!calls || *calls > totals.cpu.calls) continue;
    totals.count_reason(text.substr(0, text.rfind(before_first_field(kReasonCountText), end)), *calls);
    text.remove_prefix(std::min(end + kReasonSeparator.size(), text.size()));
    end = 0;
  }
}

RouteTotals route_totals(std::string_view calls, std::string_view seconds) {
  return {number<Index>("a count of calls", calls, kCountRange),
          number<double>("a total of seconds", seconds, kSecondsRange)};
}

void read_row(std::string_view row, Summary& table) {
  if (table.routines.size() >= kMostRows) throw DamagedRecord("the table", "has too many rows");
  const auto fields = scan<kRowText>(row);
  if (!fields) throw DamagedRecord("a row of the table", "is incomplete");
  auto [name, gpu_calls, gpu_seconds, cpu_calls, cpu_seconds, rest] = *fields;
  if (name == kTotalRowName) return;
  const std::string_view saving = take_word(rest);
  const bool has_all_decimals = saving.size() > 4 && saving[saving.size() - 4] == '.';
  if (!has_all_decimals) throw DamagedRecord("a row of the table", "is incomplete");

  RoutineTotals totals;
  totals.gpu = route_totals(gpu_calls, gpu_seconds);
  totals.cpu = route_totals(cpu_calls, cpu_seconds);
  totals.saved_seconds = number<double>("the saving", saving, kSavingRange);
  // The table lacks this column, but saving = predicted time - actual time.
  totals.predicted_cpu_seconds = std::max(0.0, totals.seconds() + totals.saved_seconds);
  read_reasons(rest, totals);
  table.routines[std::string(name)] = std::move(totals);
}

// A dry run's table gives only the sum of the predictions, so the rows share the sum by their time.
void share_prediction(double predicted_cpu_seconds, Summary& table) {
  const double all = table.total().seconds();
  if (all == 0) return;
  for (auto& [name, totals] : table.routines)
    totals.predicted_cpu_seconds = predicted_cpu_seconds * totals.seconds() / all;
}

// `before` may end with a rank's tag. Anything else there is the launcher's or the program's.
Writer writer_after(std::string_view before, Index pid) {
  const auto tag = scan_suffix<kRankTag>(before);
  const Index rank = tag ? parse_number<Index>(tag->front()).value_or(kNoRank) : kNoRank;
  return rank >= 0 ? Writer{{pid, rank}, tag->back()} : Writer{{pid}};
}

}  // namespace

std::size_t find_text_record(std::string_view line) {
  constexpr std::string_view kStart = before_first_field(kTextLine);
  constexpr std::size_t kLongestPrefix = 40;
  std::size_t last = npos;
  for (std::size_t start = line.find(kStart); start != npos; start = line.find(kStart, start + 1)) {
    const auto fields = scan<kTextLine>(line.substr(start, kLongestPrefix));
    if (fields && parse_number<std::uint64_t>(fields->front())) last = start;
  }
  return last;
}

void TextReader::read_line(std::string_view before, std::string_view line, bool has_newline) {
  const auto [pid, text] = scan<kTextLine>(line).value();
  const Writer writer = writer_after(before, number<Index>("the process id", pid, kPidField.range));
  Summary* const table = table_of(writer.process);
  if (const auto warning = scan<kWarningText>(text)) {
    if (!has_newline) throw DamagedRecord("the line", "is incomplete");
    findings_.add_warning(writer.process.rank, warning->front());
  } else if (scan<kProfileText>(text)) {
    return;
  } else if (auto call = parse_call(writer, text)) {
    if (!has_newline && !scan_suffix<kDeviceText>(text)) throw DamagedRecord("the line", "is incomplete");
    end_table(writer.process.rank);
    findings_.add_call(std::move(*call));
  } else if (text.substr(0, text.find(' ')) == kRoutineColumn) {
    start_table(writer, text.find(kWouldSaveColumn) != npos);
  } else if (scan<kNoCallsText>(text)) {
    findings_.add_summary(writer, {});
  } else if (const auto times = scan<kDryRunText>(text)) {
    const auto [with_gpu, cpu_only, speed_up] = *times;
    if (table != nullptr) share_prediction(number<double>("the predicted time", cpu_only, kSecondsRange), *table);
  } else if (table != nullptr) {
    read_row(text, *table);
  } else {
    throw DamagedRecord("the line", "is not a call, a warning or a row of a table");
  }
}

Summary* TextReader::table_of(const ProcessId& process) {
  const auto table = std::ranges::find(tables_, process, &Table::process);
  return table != tables_.end() ? &table->summary : nullptr;
}

void TextReader::start_table(const Writer& writer, bool dry_run) {
  end_table(writer.process.rank);
  if (tables_.size() >= kMostOpenTables) end_oldest_table();
  tables_.push_back({writer.process, std::string(writer.host), {.routines = {}, .dry_run = dry_run}});
}

void TextReader::end_table(Index rank) {
  const auto open = std::ranges::find(tables_, rank, [](const Table& table) { return table.process.rank; });
  if (open == tables_.end()) return;
  const Table table = std::move(*open);
  tables_.erase(open);
  if (!table.summary.routines.empty()) findings_.add_summary({table.process, table.host}, table.summary);
}

}  // namespace blastoff
