// The lines of a file of any size, in fixed memory.
#pragma once

#include <cstdio>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace blastoff {

class LineReader {
 public:
  static constexpr std::size_t kLongestLine = 1 << 20;

  struct Line {
    std::string_view text;  // Valid until the next line is read.
    bool has_newline;       // Only the last line can lack it.
    bool is_too_long;       // The text is then the line's end.
  };

  // "-" is standard input. The constructor and `next` throw if the file cannot be read.
  explicit LineReader(const std::string& path);
  std::optional<Line> next();

  const std::string& name() const { return name_; }

 private:
  bool refill();

  std::string name_;
  std::unique_ptr<std::FILE, int (*)(std::FILE*)> file_;
  std::vector<char> buffer_ = std::vector<char>(kLongestLine);
  std::string_view unread_;
};

}  // namespace blastoff
