#pragma once

#include <memory>
#include <string>

namespace spdlog {
class logger;
}

namespace blastoff {

// Where log lines go. Each is one appending write, so processes that share a file do not interleave within a line.
// Not thread-safe.
class LogSink {
 public:
  // To stderr.
  LogSink();
  // To a file, in whose name %p is the process id, %r the rank and %% a percent sign. Throws if it cannot be
  // opened.
  LogSink(const std::string& path_pattern, const std::string& rank);

  void write(const std::string& line);

 private:
  std::shared_ptr<spdlog::logger> logger_;
};

}  // namespace blastoff
