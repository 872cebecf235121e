#include "log/read/line_reader.h"

#include <system_error>
#include <utility>

namespace blastoff {
namespace {

int close_unless_stdin(std::FILE* file) { return file == stdin ? 0 : std::fclose(file); }

}  // namespace

LineReader::LineReader(const std::string& path)
    : name_(path == "-" ? "standard input" : path),
      file_(path == "-" ? stdin : std::fopen(path.c_str(), "rb"), close_unless_stdin) {
  if (!file_) throw std::system_error(errno, std::generic_category(), "cannot read " + name_);
}

std::optional<LineReader::Line> LineReader::next() {
  bool is_too_long = false;
  do {
    if (const std::size_t end = unread_.find('\n'); end != std::string_view::npos) {
      const std::string_view text = unread_.substr(0, end);
      unread_.remove_prefix(end + 1);
      return Line{text, true, is_too_long};
    }
    if (unread_.size() == buffer_.size()) {
      // The end is kept because a record may follow a progress bar that never ended its line.
      unread_.remove_prefix(buffer_.size() / 2);
      is_too_long = true;
    }
  } while (refill());
  if (unread_.empty()) return {};
  return Line{std::exchange(unread_, {}), false, is_too_long};
}

bool LineReader::refill() {
  const std::size_t kept = unread_.size();
  std::char_traits<char>::move(buffer_.data(), unread_.data(), unread_.size());
  const std::size_t added = std::fread(buffer_.data() + kept, 1, buffer_.size() - kept, file_.get());
  if (std::ferror(file_.get())) throw std::system_error(errno, std::generic_category(), "cannot read " + name_);
  unread_ = {buffer_.data(), kept + added};
  return added > 0;
}

}  // namespace blastoff
