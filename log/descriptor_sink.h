// The spdlog sink for a log that lives in another's process. spdlog's own sinks use stdio, which would share a
// buffer, a lock and an error flag with the host, and cut long lines in two.
#pragma once

#include <fcntl.h>
#include <spdlog/details/null_mutex.h>
#include <spdlog/sinks/base_sink.h>
#include <sys/stat.h>
#include <unistd.h>

#include <climits>
#include <filesystem>

#include "host/signal_guards.h"

namespace blastoff {

// Lines wait for a flush, which is a single appending write. So processes that share a file do not interleave
// within a record. The sink has no mutex, because the Log's covers it.
class DescriptorSink final : public spdlog::sinks::base_sink<spdlog::details::null_mutex> {
 public:
  // Writes to stderr.
  DescriptorSink() = default;
  // Throws if the file cannot be opened.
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
    struct stat now{};
    return !path_.empty() && fstat(descriptor_, &now) == 0 && now.st_dev == opened_.st_dev &&
           now.st_ino == opened_.st_ino;
  }

  void sink_it_(const spdlog::details::log_msg& message) override {
    spdlog::memory_buf_t line;
    formatter_->format(message, line);
    pending_.append(line.data(), line.size());
  }

  void flush_() override {
    const std::string text = std::exchange(pending_, {});
    if (!path_.empty() && !is_still_ours()) open();
    // A real stderr is inherited. A close-on-exec descriptor in its place is a file that the host has opened.
    if (path_.empty() && fcntl(STDERR_FILENO, F_GETFD) != 0) return;
    const SuppressedWriteSignals suppressed;
    for (std::string_view rest = text; !rest.empty();) {
      // A pipe keeps only a short write whole, so a long table goes line by line.
      const ssize_t written =
          write(descriptor_, rest.data(), rest.size() <= PIPE_BUF ? rest.size() : rest.find('\n') + 1);
      if (written < 0 && errno != EINTR) throw std::system_error(errno, std::generic_category(), path_);
      rest.remove_prefix(static_cast<std::size_t>(std::max<ssize_t>(0, written)));
    }
  }

  std::filesystem::path path_;  // Empty for stderr.
  int descriptor_ = STDERR_FILENO;
  struct stat opened_{};
  std::string pending_;
};

}  // namespace blastoff
