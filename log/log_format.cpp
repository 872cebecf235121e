#include "log/log_format.h"

#include <fmt/format.h>
#include <sys/utsname.h>
#include <unistd.h>

#include <chrono>
#include <nlohmann/json.hpp>

#include "core/text.h"

namespace blastoff {
namespace {

using Json = nlohmann::ordered_json;

constexpr int kFormatVersion = 1;

std::string host_name() {
  utsname system{};
  uname(&system);
  return system.nodename;
}

Json json_record(const Settings& settings, const char* type) {
  const std::chrono::duration<double> time = std::chrono::system_clock::now().time_since_epoch();
  Json json{{"format", kFormatVersion}, {"type", type}, {"time", time.count()}, {"pid", getpid()}};
  if (const auto& rank = settings.placement.rank) json.update({{"rank", *rank}, {"host", host_name()}});
  return json;
}

std::string json_line(const Json& record) { return record.dump(-1, ' ', false, Json::error_handler_t::replace); }

// The rank comes first, where a reader that knows nothing of it skips it as it does a launcher's tag.
std::string text_line(const Settings& settings, std::string_view text) {
  const auto& rank = settings.placement.rank;
  const std::string tag = rank ? fmt::format("[rank {} on {}] ", *rank, printable(host_name())) : "";
  return fmt::format("{}blastoff[{}]: {}", tag, getpid(), printable(text));
}

// gemm_batch gets the sizes of its first group.
template <class Visitor>
void for_each_size(const Call& call, Visitor visit) {
  const Call sized = call[Parameter::groups] > 0 ? call.group(0) : call;
  for (const Parameter parameter : call.routine().signature().parameters) {
    if (is_size(parameter) && !is_list(sized.operation(), parameter)) visit(name_of(parameter), sized[parameter]);
  }
}

std::string bytes_text(Index bytes) {
  const auto amount = static_cast<double>(bytes);
  if (amount < 1e3) return fmt::format("{} B", bytes);
  if (amount < 1e6) return fmt::format("{:.1f} kB", amount / 1e3);
  return amount < 1e9 ? fmt::format("{:.1f} MB", amount / 1e6) : fmt::format("{:.1f} GB", amount / 1e9);
}

std::string workers_text(const DeviceUse& use) {
  std::string text;
  for (const PartUse& part : use.parts)
    text += fmt::format("{}{:.0f}% {}", text.empty() ? "" : " + ", 100 * part.share, part.worker);
  return text.empty() ? std::string(use.device) : text;
}

const char* route_of(const CallRecord& record) { return record.offloaded ? "gpu" : "cpu"; }

// In a dry run nothing waits.
double waited_seconds(const Forecast& forecast) { return forecast.would_offload ? 0 : forecast.start_up_seconds; }

std::string call_as_text(const Settings& settings, const CallRecord& record) {
  const auto& [call, symbol, reason, seconds, forecast, offloaded, use] = record;
  std::string sizes;
  for_each_size(call, [&](const char* size, Index value) { sizes += fmt::format(" {}={}", size, value); });
  const double waited = waited_seconds(forecast);
  return text_line(
      settings,
      fmt::format("{}{} -> {} in {:.3f} ms (predicted: cpu {:.3f} ms, gpu {:.3f} ms; {} moved{}): {}{}",
                  call.routine().name.data(), sizes, route_of(record), seconds * 1e3, forecast.cpu_seconds * 1e3,
                  forecast.gpu_seconds * 1e3, bytes_text(use.bytes_up + use.bytes_down),
                  waited > 0 ? fmt::format("; {:.3f} ms of start-up", waited * 1e3) : "", reason,
                  offloaded ? fmt::format(" [{}, {} kernel]", workers_text(use), use.kernel) : ""));
}

std::string call_as_json(const Settings& settings, const CallRecord& record) {
  const auto& [call, symbol, reason, seconds, forecast, offloaded, use] = record;
  Json json = json_record(settings, "call");
  json.update({{"routine", call.routine().name.data()}, {"symbol", symbol}});
  for_each_size(call, [&](const char* size, Index value) { json[size] = value; });
  json.update({{"work", forecast.work},
               {"route", route_of(record)},
               {"reason", reason},
               {"seconds", seconds},
               {"predicted_seconds", offloaded ? forecast.gpu_seconds : forecast.cpu_seconds},
               {"predicted_cpu_seconds", forecast.cpu_seconds},
               {"predicted_gpu_seconds", forecast.gpu_seconds},
               {"profile", forecast.is_measured ? "measured" : "assumed"},
               {"saved_seconds", record.saved_seconds()},
               {"bytes_to_device", use.bytes_up},
               {"bytes_from_device", use.bytes_down}});
  if (waited_seconds(forecast) > 0) json["start_up_seconds"] = forecast.start_up_seconds;
  if (settings.dry_run) json.update({{"dry_run", true}, {"would_offload", forecast.would_offload}});
  if (offloaded)
    json.update({{"device", use.device},
                 {"device_position", use.position},
                 {"kernel", use.kernel},
                 {"device_memory_bytes", use.memory_bytes}});
  for (const auto& [worker, position, share] : use.parts)
    json["parts"].push_back({{"device", worker}, {"device_position", position}, {"share", share}});
  return json_line(json);
}

}  // namespace

std::string format_call(const Settings& settings, const CallRecord& record) {
  return settings.log_format == LogFormat::text ? call_as_text(settings, record) : call_as_json(settings, record);
}

std::string format_warning(const Settings& settings, std::string_view message) {
  if (settings.log_format == LogFormat::text) return text_line(settings, fmt::format("warning: {}", message));
  Json json = json_record(settings, "warning");
  json["message"] = message;
  return json_line(json);
}

std::string format_summary(const Settings& settings, const Summary& summary) {
  if (settings.log_format == LogFormat::text) {
    std::vector<std::string> lines = summary.table();
    for (std::string& line : lines) line = text_line(settings, line);
    return fmt::format("{}", fmt::join(lines, "\n"));
  }
  Json json = json_record(settings, "summary");
  json.update(summary.to_json());
  return json_line(json);
}

}  // namespace blastoff
