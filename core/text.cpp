#include "core/text.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>

namespace blastoff {
namespace {

constexpr std::size_t kLongestShown = 80;

// Not std::tolower, which follows the host program's locale.
std::string with_letters_moved(std::string_view text, char from, char to) {
  std::string result(text);
  for (char& letter : result) {
    if (letter >= from && letter < from + 26) letter = static_cast<char>(letter - from + to);
  }
  return result;
}

// Insertions, deletions, replacements and swaps of neighbours.
std::size_t edit_distance(std::string_view a, std::string_view b) {
  std::vector table(a.size() + 1, std::vector<std::size_t>(b.size() + 1));
  for (std::size_t i = 0; i <= a.size(); ++i) {
    for (std::size_t j = 0; j <= b.size(); ++j) {
      std::size_t& best = table[i][j] = i + j;
      if (i == 0 || j == 0) continue;
      best = std::min(
          {table[i - 1][j] + 1, table[i][j - 1] + 1, table[i - 1][j - 1] + (a[i - 1] != b[j - 1] ? 1 : 0)});
      if (i > 1 && j > 1 && a[i - 1] == b[j - 2] && a[i - 2] == b[j - 1])
        best = std::min(best, table[i - 2][j - 2] + 1);
    }
  }
  return table.back().back();
}

// Ranges of characters, whose order is that of their bytes in UTF-8. The later ones end a line or reverse its
// direction.
constexpr std::array<std::pair<std::string_view, std::string_view>, 7> kControls{
    {{{"\0", 1}, "\x1f"},
     {"\x7f", "\x7f"},
     {"\xc2\x80", "\xc2\x9f"},
     {"\xd8\x9c", "\xd8\x9c"},
     {"\xe2\x80\x8e", "\xe2\x80\x8f"},
     {"\xe2\x80\xa8", "\xe2\x80\xae"},
     {"\xe2\x81\xa6", "\xe2\x81\xa9"}}};

// The bytes of the control character that starts the text, or none.
std::string_view leading_control(std::string_view text) {
  for (const auto& [first, last] : kControls) {
    const std::string_view start = text.substr(0, first.size());
    if (start >= first && start <= last) return start;
  }
  return {};
}

}  // namespace

std::string_view trimmed(std::string_view text) {
  constexpr std::string_view kSpace = " \t\r\n";
  const auto first = text.find_first_not_of(kSpace);
  if (first == std::string_view::npos) return {};
  return text.substr(first, text.find_last_not_of(kSpace) - first + 1);
}

std::string lower_case(std::string_view text) { return with_letters_moved(text, 'A', 'a'); }
std::string upper_case(std::string_view text) { return with_letters_moved(text, 'a', 'A'); }

std::string in_quotes(std::string_view text) {
  return fmt::format("'{}{}'", text.substr(0, kLongestShown), text.size() > kLongestShown ? "..." : "");
}

std::string nearest(std::string_view word, const std::vector<std::string>& known) {
  return std::ranges::min(known, {}, [&](const std::string& candidate) {
    return edit_distance(word.substr(0, kLongestShown), candidate);
  });
}

std::string printable(std::string_view text) {
  std::string result;
  while (!text.empty()) {
    const std::string_view control = leading_control(text);
    for (const char byte : control) result += fmt::format("\\x{:02x}", static_cast<unsigned char>(byte));
    if (control.empty()) result += text.front();
    text.remove_prefix(std::max<std::size_t>(1, control.size()));
  }
  return result;
}

}  // namespace blastoff
