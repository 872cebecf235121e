#include "host/files.h"

#include <fcntl.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <system_error>

namespace blastoff {
namespace {

constexpr std::size_t kMostFileBytes = 1 << 20;

}  // namespace

// Opening does not block, so a pipe that nobody writes to cannot hang the program.
std::string read_text_file(const std::string& path) {
  const auto fail = [&](const std::string& cause) { throw std::runtime_error(path + ": " + cause); };
  const int file = open(path.c_str(), O_RDONLY | O_CLOEXEC | O_NONBLOCK);
  if (file < 0) fail(std::generic_category().message(errno));
  struct stat status{};
  fstat(file, &status);
  // A device has no size, and only /dev/null has an end.
  std::string text(std::min(kMostFileBytes, static_cast<std::size_t>(status.st_size)) + 1, '\0');
  const ssize_t length = S_ISFIFO(status.st_mode) ? 1 : read(file, text.data(), text.size());
  const int error = errno;
  close(file);
  if (length < 0) fail(std::generic_category().message(error));
  if (length > 0 && !S_ISREG(status.st_mode)) fail("it is not an ordinary file");
  if (static_cast<std::size_t>(length) > kMostFileBytes) fail("it is larger than the limit of 1 MiB");
  text.resize(static_cast<std::size_t>(length));
  return text;
}

bool replace_file(const std::string& path, std::string_view contents) {
  // Writing past `ulimit -f` raises a signal that ends the process.
  if (rlimit limit{}; getrlimit(RLIMIT_FSIZE, &limit) == 0 && contents.size() > limit.rlim_cur) return false;
  std::string temporary = path + ".XXXXXX";
  const int file = mkostemp(temporary.data(), O_CLOEXEC);
  if (file < 0) return false;
  const bool complete = write(file, contents.data(), contents.size()) == std::ssize(contents);
  if (close(file) == 0 && complete && rename(temporary.c_str(), path.c_str()) == 0) return true;
  unlink(temporary.c_str());
  return false;
}

}  // namespace blastoff
