// Records as text. The writer fills in the format strings here, and read/text_reader.cpp matches lines against
// them.
#pragma once

#include "log/summary.h"

namespace blastoff {

// The rank's tag comes first, so that a tool which knows nothing of ranks skips it as it skips a launcher's tag.
inline constexpr std::string_view kRankTag = "[rank {} on {}] ";
inline constexpr std::string_view kTextLine = "blastoff[{}]: {}";

inline constexpr std::string_view kWarningText = "warning: {}";
inline constexpr std::string_view kProfileText = "profile: {}";
// The routine and its sizes, the route, three times, the bytes, any kReusedText and kStartUpText, and the reason.
inline constexpr std::string_view kCallText =
    "{} -> {} in {:.3f} ms (predicted: cpu {:.3f} ms, gpu {:.3f} ms; {} moved{}): {}";
inline constexpr std::string_view kSizeText = "{}={}";
inline constexpr std::string_view kReusedText = ", {} reused";
inline constexpr std::string_view kStartUpText = "; {:.3f} ms of start-up";
inline constexpr std::string_view kDeviceText = " [{}, {} kernel]";  // Follows the reason of an offloaded call.

inline constexpr std::string_view kRoutineColumn = "routine";
inline constexpr std::string_view kWouldSaveColumn = "would save, s";
inline constexpr std::string_view kTotalRowName = "total";
inline constexpr std::string_view kRowText = "{:<20} {:>9} {:>12.6f} {:>10} {:>12.6f} {:>13.3f}";
// After a row come its reasons, each followed by its count of calls.
inline constexpr std::string_view kReasonCountText = " ({})";
inline constexpr std::string_view kReasonSeparator = "; ";
inline constexpr std::string_view kDryRunText =
    "dry run: on the profile's machine these calls would take {:.3g} s, not {:.3g} s ({:.1f}x), start-up included";
inline constexpr std::string_view kNoCallsText = "no BLAS call was seen. {}";

// Without the prefix, which the log's pattern adds.
std::string call_as_text(const CallRecord& call);

// The columns of a table of totals. A row leaves the last column for the caller to fill.
std::string totals_heading(std::string_view first, bool dry_run, std::string_view last);
std::string totals_row(std::string_view name, const RoutineTotals& totals);

}  // namespace blastoff
