// The name, type and range of each field of a record. The JSON writer and reader are both visitors of these lists,
// and the text reader checks the same ranges. A writer leaves out the fields under a false `visit.includes`.
#pragma once

#include <concepts>

#include "log/summary.h"

namespace blastoff {

struct Interval {
  double least = 0;
  double most = 0;
};

// No real log comes near these bounds, and sums within them stay finite.
inline constexpr Interval kSecondsRange{0, 1e12};
inline constexpr Interval kSavingRange{-1e12, 1e12};
inline constexpr Interval kCountRange{0, 1e15};
inline constexpr Interval kBytesRange{0, 1e19};
inline constexpr Interval kWorkRange{0, 1e80};
inline constexpr Interval kSizeRange{-1e19, 1e19};  // A caller may pass a negative size.

struct Field {
  const char* name;
  bool is_required = false;            // Whether a record that lacks the field is damaged.
  Interval range{};                    // Of a number.
  std::array<const char*, 2> words{};  // For false and true, if a flag is written as a word.
};

constexpr Field required_field(const char* name, Interval range = {}) { return {name, true, range}; }
constexpr Field optional_field(const char* name, Interval range = {}) { return {name, false, range}; }

inline constexpr Index kLogFormat = 1;
inline constexpr Field kFormatField = required_field("format", {1, kCountRange.most});
inline constexpr Field kPidField = required_field("pid", kCountRange);
inline constexpr Field kMessageField =
    required_field("message");  // Of a warning, or of a summary with no routines.
inline constexpr Field kRouteField{.name = "route", .is_required = true, .words = {"cpu", "gpu"}};
inline constexpr std::array kSizeNames{"m",      "n",        "k",      "kl",    "ku",       "nrhs",    "count",
                                       "groups", "channels", "height", "width", "kernel_h", "kernel_w"};

inline constexpr std::string_view kCallType = "call";
inline constexpr std::string_view kWarningType = "warning";
inline constexpr std::string_view kProfileType = "profile";
inline constexpr std::string_view kSummaryType = "summary";

// The start of every JSON record.
struct RecordHeader {
  Index format = kLogFormat;
  std::string_view type{};
  double unix_seconds = 0;
  Writer writer{};
};

template <class T, class Record>
concept MaybeConst = std::same_as<std::remove_const_t<T>, Record>;

void visit_fields(auto& visit, MaybeConst<RecordHeader> auto& header) {
  visit(kFormatField, header.format);
  visit(required_field("type"), header.type);
  visit(optional_field("time", kSecondsRange), header.unix_seconds);
  visit(kPidField, header.writer.process.pid);
  if (visit.includes(header.writer.process.rank != kNoRank)) {
    visit(optional_field("rank", kCountRange), header.writer.process.rank);
    visit(optional_field("host"), header.writer.host);
  }
}

void visit_fields(auto& visit, MaybeConst<CallRecord> auto& call) {
  double predicted_for_route = call.offloaded ? call.predicted_gpu_seconds : call.predicted_cpu_seconds;
  visit(required_field("routine"), call.routine);
  visit(optional_field("symbol"), call.symbol);
  visit.sizes(call.sizes);
  visit(optional_field("work", kWorkRange), call.work);
  visit(kRouteField, call.offloaded);
  visit(required_field("reason"), call.reason);
  visit(required_field("seconds", kSecondsRange), call.seconds);
  visit(optional_field("predicted_seconds", kSecondsRange), predicted_for_route);
  visit(optional_field("predicted_cpu_seconds", kSecondsRange), call.predicted_cpu_seconds);
  visit(optional_field("predicted_gpu_seconds", kSecondsRange), call.predicted_gpu_seconds);
  visit(Field{.name = "profile", .words = {"assumed", "measured"}}, call.is_profile_measured);
  visit(optional_field("saved_seconds", kSavingRange), call.saved_seconds);
  visit(optional_field("bytes_to_device", kBytesRange), call.use.bytes_up);
  visit(optional_field("bytes_from_device", kBytesRange), call.use.bytes_down);
  if (visit.includes(call.use.bytes_reused > 0)) {
    visit(optional_field("bytes_reused", kBytesRange), call.use.bytes_reused);
    visit(Field{.name = "reuse_check", .words = {"tracking", "hash"}}, call.use.was_hashed);
  }
  if (visit.includes(call.start_up_seconds > 0))
    visit(optional_field("start_up_seconds", kSecondsRange), call.start_up_seconds);
  if (visit.includes(call.dry_run)) {
    visit(optional_field("dry_run"), call.dry_run);
    visit(optional_field("would_offload"), call.would_offload);
  }
  if (call.offloaded) {
    visit(optional_field("device"), call.use.device);
    visit(optional_field("device_position"), call.use.position);
    visit(optional_field("kernel"), call.use.kernel);
    visit(optional_field("device_memory_bytes", kBytesRange), call.use.memory_bytes);
  }
  if (visit.includes(!call.use.parts.empty())) visit(optional_field("parts"), call.use.parts);
}

void visit_fields(auto& visit, MaybeConst<PartUse> auto& part) {
  visit(required_field("device"), part.worker);
  visit(required_field("device_position"), part.position);
  visit(required_field("share", {0, 1}), part.share);
}

void visit_fields(auto& visit, MaybeConst<Summary> auto& summary) {
  visit(optional_field("dry_run"), summary.dry_run);
  visit(required_field("routines"), summary.routines);
}

void visit_fields(auto& visit, MaybeConst<RoutineTotals> auto& totals) {
  visit(required_field("gpu_calls", kCountRange), totals.gpu.calls);
  visit(required_field("gpu_seconds", kSecondsRange), totals.gpu.seconds);
  visit(required_field("cpu_calls", kCountRange), totals.cpu.calls);
  visit(required_field("cpu_seconds", kSecondsRange), totals.cpu.seconds);
  visit(required_field("predicted_cpu_seconds", kSecondsRange), totals.predicted_cpu_seconds);
  visit(required_field("saved_seconds", kSavingRange), totals.saved_seconds);
  visit(required_field("cpu_reasons"), totals.cpu_reasons);
}

template <class Record, class Visitor>
concept HasFields = requires(Visitor& visitor, Record& record) { visit_fields(visitor, record); };

}  // namespace blastoff
