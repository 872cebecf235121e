// Helpers for reading what users type.
#pragma once

#include <charconv>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace blastoff {

std::string_view trimmed(std::string_view text);
std::string lower_case(std::string_view text);
std::string upper_case(std::string_view text);
// For a message. A long text is cut short.
std::string in_quotes(std::string_view text);
// The known word that takes the fewest typing mistakes to become this one.
std::string nearest(std::string_view word, const std::vector<std::string>& known);
// With control characters spelt out, so that users' values and drivers' messages cannot break a line or drive the
// terminal.
std::string printable(std::string_view text);

// Empty unless the whole text is the number.
template <class Number>
std::optional<Number> parse_number(std::string_view text) {
  Number value{};
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), value);
  if (error != std::errc{} || end != text.data() + text.size()) return {};
  return value;
}

}  // namespace blastoff
