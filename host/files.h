#pragma once

#include <string>

namespace blastoff {

// A policy or a profile. Throws, naming the file and the cause, if it is unreadable or over 1 MiB.
std::string read_text_file(const std::string& path);

// Writes a file for its owner alone, whole or not at all, so that many processes can do so at once. Returns whether
// it did.
bool replace_file(const std::string& path, std::string_view contents);

}  // namespace blastoff
