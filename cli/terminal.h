#pragma once

#include <fmt/format.h>

#include <nlohmann/json.hpp>

namespace blastoff {

using Json = nlohmann::ordered_json;

// One line, with control characters spelt out.
void print_line(std::FILE* stream, std::string_view text);
void print_json(std::FILE* stream, const Json& json);

// Results go to stdout.
template <class... Arguments>
void say(fmt::format_string<Arguments...> format, Arguments&&... arguments) {
  print_line(stdout, fmt::format(format, std::forward<Arguments>(arguments)...));
}

// Progress, warnings and errors go to stderr.
template <class... Arguments>
void note(fmt::format_string<Arguments...> format, Arguments&&... arguments) {
  print_line(stderr, fmt::format(format, std::forward<Arguments>(arguments)...));
}

std::string seconds_text(double seconds);
std::string flops_text(double flops);

}  // namespace blastoff
