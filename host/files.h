#pragma once

#include <string>

namespace blastoff {

// Reads a policy or a profile. Throws, naming the file and the cause, if the file is unreadable or over 1 MiB.
std::string read_text_file(const std::string& path);

// Writes a file for its owner alone, whole or not at all, so that many processes can write it at once. Returns
// whether the file was written.
bool replace_file(const std::string& path, std::string_view contents);

}  // namespace blastoff
