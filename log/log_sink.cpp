#include "log/log_sink.h"

#include <fcntl.h>
#include <spdlog/details/null_mutex.h>
#include <spdlog/logger.h>
#include <spdlog/sinks/base_sink.h>
#include <sys/stat.h>
#include <unistd.h>

#include <climits>
#include <filesystem>

#include "core/text.h"
#include "host/signal_guards.h"

namespace blastoff {
namespace {

std::string expand(const std::string& pattern, const std::string& rank) {
  std::string path;
  for (std::size_t i = 0; i < pattern.size(); ++i) {
    const char field = pattern[i] == '%' ? pattern[i + 1] : '\0';
    switch (field) {
      case 'p': path += std::to_string(getpid()); break;
      case 'r': path += rank; break;
      case '%': path += '%'; break;
      default: path += pattern[i]; continue;
    }
    ++i;
  }
  return path;
}

// stdio would share a buffer, a lock and an error flag with the host, and cut long lines in two.
class DescriptorSink final : public spdlog::sinks::base_sink<spdlog::details::null_mutex> {
 public:
  DescriptorSink() = default;
  explicit DescriptorSink(std::filesystem::path path) : path_(std::move(path)) { open(); }
  ~DescriptorSink() override {
    if (is_still_ours()) close(descriptor_);
  }

 private:
  void open() {
    std::error_code ignored;
    std::filesystem::create_directories(path_.parent_path(), ignored);
    // Opening a pipe that nobody reads would block.
    const int lowest = ::open(path_.c_str(), O_NONBLOCK | O_WRONLY | O_APPEND | O_CREAT | O_CLOEXEC, 0666);
    if (lowest < 0) throw std::system_error(errno, std::generic_category(), path_);
    // If the host has closed a standard stream, the log must not take its place.
    descriptor_ = fcntl(lowest, F_DUPFD_CLOEXEC, STDERR_FILENO + 1);
    close(lowest);
    fcntl(descriptor_, F_SETFL, O_APPEND);
    fstat(descriptor_, &opened_);
  }

  // A host that closes every descriptor, as daemons do, may have given our number to a file of its own.
  bool is_still_ours() const {
    struct stat now {};
    return !path_.empty() && fstat(descriptor_, &now) == 0 && now.st_dev == opened_.st_dev &&
           now.st_ino == opened_.st_ino;
  }

  void sink_it_(const spdlog::details::log_msg& message) override {
    if (!path_.empty() && !is_still_ours()) open();
    // A real stderr is inherited. This would be a file that the host has opened after closing that.
    if (path_.empty() && fcntl(STDERR_FILENO, F_GETFD) != 0) return;
    const std::string text = std::string(message.payload.begin(), message.payload.end()) + '\n';
    const SuppressedWriteSignals suppressed;
    for (std::string_view rest = text; !rest.empty();) {
      // A pipe keeps only a short write whole, so a long table goes line by line.
      const ssize_t written =
          write(descriptor_, rest.data(), rest.size() <= PIPE_BUF ? rest.size() : rest.find('\n') + 1);
      if (written < 0 && errno != EINTR) throw std::system_error(errno, std::generic_category(), path_);
      rest.remove_prefix(static_cast<std::size_t>(std::max<ssize_t>(0, written)));
    }
  }

  void flush_() override {}

  std::filesystem::path path_;  // Empty for stderr.
  int descriptor_ = STDERR_FILENO;
  struct stat opened_ {};
};

// The logger is not registered, so it shares no name or pattern with the host's.
std::shared_ptr<spdlog::logger> make_logger(spdlog::sink_ptr sink) {
  auto logger = std::make_shared<spdlog::logger>("blastoff", std::move(sink));
  logger->set_error_handler([warned = false](const std::string& message) mutable {
    if (std::exchange(warned, true)) return;
    const SuppressedWriteSignals suppressed;
    dprintf(STDERR_FILENO, "blastoff: warning: the log is incomplete: %s\n", printable(message).c_str());
  });
  return logger;
}

}  // namespace

LogSink::LogSink() : logger_(make_logger(std::make_shared<DescriptorSink>())) {}

LogSink::LogSink(const std::string& path_pattern, const std::string& rank)
    : logger_(
          make_logger(std::make_shared<DescriptorSink>(std::filesystem::absolute(expand(path_pattern, rank))))) {}

void LogSink::write(const std::string& line) { logger_->log(spdlog::level::info, spdlog::string_view_t(line)); }

}  // namespace blastoff
