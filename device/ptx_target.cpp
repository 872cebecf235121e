#include "device/ptx_target.h"

namespace blastoff {

std::optional<std::string> for_specific_target(std::string_view binary) {
  constexpr std::string_view kMark = "// sm_90a only: ";  // As in bf16_split.cl.
  constexpr std::string_view kTarget = ".target sm_90";
  if (binary.find(kMark) == std::string::npos) return {};
  std::string text(binary);
  for (std::size_t at = 0; (at = text.find(kMark, at)) != std::string::npos;) text.erase(at, kMark.size());
  const std::size_t target = text.find(kTarget);
  if (target != std::string::npos && text[target + kTarget.size()] != 'a')
    text.insert(target + kTarget.size(), 1, 'a');
  return text;
}

}  // namespace blastoff
