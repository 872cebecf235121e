#pragma once

#include <string_view>

namespace blastoff {

// Finds a function that a loaded library does not export, in the symbol table of the library's file. `inside` is
// any address in the library. Null if the file is stripped, or no longer holds the code that is loaded.
void* find_hidden_function(const void* inside, std::string_view name);

}  // namespace blastoff
