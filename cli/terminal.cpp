#include "cli/terminal.h"

#include "core/text.h"

namespace blastoff {

void print_line(std::FILE* stream, std::string_view text) {
  std::fputs((printable(text) + '\n').c_str(), stream);
  std::fflush(stream);
}

void print_json(std::FILE* stream, const Json& json) {
  print_line(stream, json.dump(-1, ' ', true, Json::error_handler_t::replace));
}

std::string seconds_text(double seconds) {
  if (std::isinf(seconds)) return "never";
  if (seconds < 999.5e-6) return fmt::format("{:.3g} us", seconds * 1e6);
  return seconds < 0.9995 ? fmt::format("{:.3g} ms", seconds * 1e3) : fmt::format("{:.2f} s", seconds);
}

std::string flops_text(double flops) {
  return flops < 999.5e9 ? fmt::format("{:.3g} GFLOP/s", flops / 1e9) : fmt::format("{:.3g} TFLOP/s", flops / 1e12);
}

}  // namespace blastoff
