// A name does not tell the width of a library's integers: Debian's libopenblas64 exports plain `dgemm_`.
#pragma once

#include "core/engine_api.h"

namespace blastoff {

// The function at `address`, with the width that its library reports. A null address has the width that its name
// suggests.
CpuFunction with_probed_width(void* address, Spelling spelling);

}  // namespace blastoff
