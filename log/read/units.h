// Numbers as people read them.
#pragma once

#include <string>
#include <string_view>

#include "core/precision.h"

namespace blastoff {

std::string with_commas(Index count);                     // 12,345
std::string counted(Index count, std::string_view noun);  // 1 call, 12,345 calls
std::string short_number(double value);                   // 12.3k
std::string short_duration(double seconds);               // 1.23 ms

}  // namespace blastoff
