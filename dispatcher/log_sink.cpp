#include "dispatcher/log_sink.h"

#include <spdlog/logger.h>
#include <spdlog/sinks/basic_file_sink.h>
#include <spdlog/sinks/stdout_sinks.h>
#include <unistd.h>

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

// The logger is not registered, so it shares no name or pattern with the host's.
std::shared_ptr<spdlog::logger> make_logger(spdlog::sink_ptr sink) {
  auto logger = std::make_shared<spdlog::logger>("blastoff", std::move(sink));
  logger->set_pattern("%v", spdlog::pattern_time_type::utc);
  logger->flush_on(spdlog::level::info);
  logger->set_error_handler([warned = false](const std::string& message) mutable {
    if (!std::exchange(warned, true))
      dprintf(STDERR_FILENO, "blastoff: warning: the log is incomplete: %s\n", message.c_str());
  });
  return logger;
}

}  // namespace

LogSink::LogSink() : logger_(make_logger(std::make_shared<spdlog::sinks::stderr_sink_st>())) {}

LogSink::LogSink(const std::string& path_pattern, const std::string& rank)
    : logger_(make_logger(std::make_shared<spdlog::sinks::basic_file_sink_st>(expand(path_pattern, rank)))) {}

void LogSink::write(const std::string& line) { logger_->log(spdlog::level::info, spdlog::string_view_t(line)); }

}  // namespace blastoff
