#include "log/read/units.h"

#include <fmt/format.h>

#include <array>
#include <cmath>
#include <span>

namespace blastoff {
namespace {

// Each unit is a thousand times the unit before it.
std::string in_units(double value, std::span<const char* const> units) {
  constexpr double kRoundsToThousand = 999.5;
  std::size_t unit = 0;
  for (; std::abs(value) >= kRoundsToThousand && unit + 1 < units.size(); ++unit) value /= 1000;
  return fmt::format("{:.3g}{}", value, units[unit]);
}

}  // namespace

std::string with_commas(Index count) { return fmt::to_string(fmt::group_digits(count)); }

std::string counted(Index count, std::string_view noun) {
  return fmt::format("{} {}{}", with_commas(count), noun, count == 1 ? "" : "s");
}

std::string short_number(double value) { return in_units(value, std::array{"", "k", "M", "G", "T"}); }

std::string short_duration(double seconds) {
  if (seconds == 0) return "0 s";
  if (std::abs(seconds) >= 7200) return fmt::format("{:.1f} h", seconds / 3600);
  if (std::abs(seconds) >= 999.5) return fmt::format("{:.0f} min", seconds / 60);
  return in_units(seconds * 1e9, std::array{" ns", " µs", " ms", " s"});
}

}  // namespace blastoff
