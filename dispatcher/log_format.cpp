#include "dispatcher/log_format.h"

#include <fmt/format.h>
#include <unistd.h>

#include <chrono>
#include <nlohmann/json.hpp>

#include "policy/text.h"

namespace blastoff {
namespace {

using Json = nlohmann::ordered_json;

constexpr int kFormatVersion = 1;

Json json_record(const char* type) {
  const std::chrono::duration<double> time = std::chrono::system_clock::now().time_since_epoch();
  return {{"format", kFormatVersion}, {"type", type}, {"time", time.count()}, {"pid", getpid()}};
}

std::string json_line(const Json& record) { return record.dump(-1, ' ', false, Json::error_handler_t::replace); }

std::string text_line(std::string_view text) { return fmt::format("blastoff[{}]: {}", getpid(), printable(text)); }

// gemm_batch gets the sizes of its first group.
template <class Visitor>
void for_each_size(const Call& call, Visitor visit) {
  const Call sized = call[Parameter::groups] > 0 ? call.group(0) : call;
  for (const Parameter parameter : call.routine().signature().parameters) {
    if (is_size(parameter) && !is_list(sized.operation(), parameter)) visit(name_of(parameter), sized[parameter]);
  }
}

}  // namespace

std::string format_call(LogFormat format, const CallRecord& record) {
  const char* name = record.call.routine().name.data();
  const DeviceUse* use = record.device_use;
  const char* route = use != nullptr ? "gpu" : "cpu";

  if (format == LogFormat::text) {
    std::string sizes;
    for_each_size(record.call, [&](const char* size, Index value) { sizes += fmt::format(" {}={}", size, value); });
    const std::string where = use != nullptr ? fmt::format(" [{}, {} kernel]", use->device, use->kernel) : "";
    return text_line(fmt::format("{}{} -> {} in {:.3f} ms: {}{}", name, sizes, route, record.seconds * 1e3,
                                 record.reason, where));
  }
  Json json = json_record("call");
  json.update({{"routine", name}, {"symbol", record.symbol}});
  for_each_size(record.call, [&](const char* size, Index value) { json[size] = value; });
  json.update({{"route", route}, {"reason", record.reason}, {"seconds", record.seconds}});
  if (use != nullptr) {
    json.update({{"device", use->device},
                 {"kernel", use->kernel},
                 {"bytes_to_device", use->bytes_up},
                 {"bytes_from_device", use->bytes_down},
                 {"device_memory_bytes", use->memory_bytes}});
  }
  return json_line(json);
}

std::string format_warning(LogFormat format, std::string_view message) {
  if (format == LogFormat::text) return text_line(fmt::format("warning: {}", message));
  Json json = json_record("warning");
  json["message"] = message;
  return json_line(json);
}

std::string format_summary(LogFormat format, const Summary& summary) {
  if (format == LogFormat::text) {
    std::vector<std::string> lines = summary.table();
    for (std::string& line : lines) line = text_line(line);
    return fmt::format("{}", fmt::join(lines, "\n"));
  }
  Json json = json_record("summary");
  json.update(summary.to_json());
  return json_line(json);
}

}  // namespace blastoff
