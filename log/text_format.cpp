#include "log/text_format.h"

#include <fmt/format.h>

#include "log/schema.h"

namespace blastoff {
namespace {

constexpr std::size_t kReasonsShown = 2;

constexpr const char* kCausesOfNoCalls =
    "Likely causes: the program made none, or only to Fortran level 1 or to LAPACK routines that are not "
    "intercepted; its BLAS is linked statically, or opened by handle as Julia's is, which needs `blastoff run`; a "
    "child did the work, and has its own summary unless it lost LD_PRELOAD (sudo, env -i, a container)";

std::string bytes_text(Index bytes) {
  const auto amount = static_cast<double>(bytes);
  if (amount < 1e3) return fmt::format("{} B", bytes);
  if (amount < 1e6) return fmt::format("{:.1f} kB", amount / 1e3);
  return amount < 1e9 ? fmt::format("{:.1f} MB", amount / 1e6) : fmt::format("{:.1f} GB", amount / 1e9);
}

std::string workers_text(const DeviceUse& use) {
  std::string text;
  for (const PartUse& part : use.parts)
    text += fmt::format("{}{:.0f}% {}", text.empty() ? "" : " + ", 100 * part.share, part.worker);
  return text.empty() ? std::string(use.device) : text;
}

std::string reasons_text(const RoutineTotals& totals) {
  std::string text;
  for (const auto& [reason, calls] : totals.top_reasons(kReasonsShown))
    text.append(text.empty() ? "  " : kReasonSeparator).append(reason + fmt::format(kReasonCountText, calls));
  return text;
}

}  // namespace

std::string call_as_text(const CallRecord& call) {
  std::string routine(call.routine);
  for (const auto& [name, value] : call.sizes) routine += ' ' + fmt::format(kSizeText, name, value);
  const std::string start_up =
      call.start_up_seconds > 0 ? fmt::format(kStartUpText, call.start_up_seconds * 1e3) : "";
  const std::string reused =
      call.use.bytes_reused > 0 ? fmt::format(kReusedText, bytes_text(call.use.bytes_reused)) : "";
  const std::string device =
      call.offloaded ? fmt::format(kDeviceText, workers_text(call.use), call.use.kernel) : "";
  return fmt::format(kCallText, routine, kRouteField.words[call.offloaded ? 1 : 0], call.seconds * 1e3,
                     call.predicted_cpu_seconds * 1e3, call.predicted_gpu_seconds * 1e3,
                     bytes_text(call.use.bytes_up + call.use.bytes_down), reused + start_up, call.reason) +
         device;
}

std::string totals_heading(std::string_view first, bool dry_run, std::string_view last) {
  return fmt::format("{:<20}{:>10}{:>13}{:>11}{:>13}{:>14}  {}", first, "gpu calls", "gpu seconds", "cpu calls",
                     "cpu seconds", dry_run ? kWouldSaveColumn : "est. saved, s", last);
}

std::string totals_row(std::string_view name, const RoutineTotals& totals) {
  return fmt::format(kRowText, name, totals.gpu.calls, totals.gpu.seconds, totals.cpu.calls, totals.cpu.seconds,
                     totals.saved_seconds);
}

std::vector<std::string> Summary::table() const {
  if (routines.empty()) return {fmt::format(kNoCallsText, kCausesOfNoCalls)};
  std::vector<std::string> lines{totals_heading(kRoutineColumn, dry_run, "why on the CPU")};
  for (const auto& [name, totals] : routines) lines.push_back(totals_row(name, totals) + reasons_text(totals));
  const RoutineTotals all = total();
  if (routines.size() > 1) lines.push_back(totals_row(kTotalRowName, all));
  const double cpu_only = all.predicted_cpu_seconds;
  const double with_gpu = cpu_only - all.saved_seconds;
  if (dry_run && with_gpu > 0) lines.push_back(fmt::format(kDryRunText, with_gpu, cpu_only, cpu_only / with_gpu));
  return lines;
}

}  // namespace blastoff
