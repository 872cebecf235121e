// NVIDIA's OpenCL compiles for a chip's forward-compatible target, which lacks some of its instructions. But the
// binary that it gives is PTX text. So a kernel has such instructions in comments, and is built again without
// those.
#pragma once

#include <optional>
#include <string>
#include <string_view>

namespace blastoff {

// The binary with its lines that start "// sm_90a only: " in force. Empty if it has none.
std::optional<std::string> for_specific_target(std::string_view binary);

}  // namespace blastoff
