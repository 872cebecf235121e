#include "report/json_log.h"

#include "report/json_fields.h"

namespace blastoff {
namespace {

constexpr double kFormatVersion = 1;

std::optional<double> number(const JsonFields& fields, std::string_view name, double least, double most) {
  const auto* value = fields.optional<double>(name);
  return value != nullptr ? std::optional(in_range(name, *value, least, most)) : std::nullopt;
}

Index rank_in(const JsonFields& fields) {
  return static_cast<Index>(number(fields, "rank", 0, kMostCalls).value_or(kNoRank));
}

Writer writer_in(const JsonFields& fields) {
  const auto pid = static_cast<Index>(in_range("pid", fields.required<double>("pid"), 0, kMostCalls));
  const auto* host = fields.optional<std::string>("host");
  return {{pid, rank_in(fields)}, host != nullptr ? std::string_view(*host) : ""};
}

LoggedCall call_in(const JsonFields& fields) {
  LoggedCall call;
  call.writer = writer_in(fields);
  call.routine = fields.required<std::string>("routine");
  for (std::size_t index = 0; index < kParameterCount; ++index) {
    const auto parameter = static_cast<Parameter>(index);
    // Sizes are as the caller passed them, so a negative one is no damage.
    if (is_size(parameter)) call.sizes[index] = number(fields, name_of(parameter), -kMostSize, kMostSize);
  }
  call.work = number(fields, "work", 0, kMostWork);
  const std::string_view route = fields.required<std::string>("route");
  if (route != "cpu" && route != "gpu") throw DamagedRecord("route is neither cpu nor gpu");
  call.offloaded = route == "gpu";
  const auto* dry_run = fields.optional<bool>("dry_run");
  call.dry_run = dry_run != nullptr && *dry_run;
  call.reason = fields.required<std::string>("reason");
  call.seconds = in_range("seconds", fields.required<double>("seconds"), 0, kMostSeconds);
  call.start_up_seconds = number(fields, "start_up_seconds", 0, kMostSeconds).value_or(0);
  call.predicted_cpu_seconds = number(fields, "predicted_cpu_seconds", 0, kMostSeconds);
  call.predicted_gpu_seconds = number(fields, "predicted_gpu_seconds", 0, kMostSeconds);
  call.saved_seconds = number(fields, "saved_seconds", -kMostSeconds, kMostSeconds).value_or(0);
  return call;
}

Summary summary_in(std::string_view line) {
  try {
    const auto record = nlohmann::ordered_json::parse(line);
    if (record.at("routines").is_object()) return Summary::from_json(record);
    throw DamagedRecord("routines has the wrong type");
  } catch (const nlohmann::json::exception&) {
    throw DamagedRecord("a field of the summary is missing or has the wrong type");
  }
}

}  // namespace

bool read_json_line(std::string_view line, Findings& findings) {
  const JsonFields fields(line);
  if (!fields.valid()) {
    if (!fields.has("format") && !kJsonRecordStart.starts_with(line)) return false;
    throw DamagedRecord("the JSON is invalid, or nested too deeply");
  }
  if (!fields.has<double>("format") && !(fields.has("format") && fields.has("pid"))) return false;
  if (!fields.has("type") && !fields.has("pid")) return false;

  const double format = fields.required<double>("format");
  if (format > kFormatVersion) {
    throw LaterFormat(
        fmt::format("the record has format {}, and this blastoff reads format {}. Use the release that "
                    "wrote the log, or a later one",
                    format, kFormatVersion));
  }
  in_range("format", format, kFormatVersion, kFormatVersion);
  const std::string_view type = fields.required<std::string>("type");
  if (type == "call") {
    findings.add_call(call_in(fields));
  } else if (type == "summary") {
    findings.add_summary(writer_in(fields), summary_in(line));
  } else if (type == "warning") {
    findings.add_warning(rank_in(fields), fields.required<std::string>("message"));
  } else {
    return false;
  }
  return true;
}

}  // namespace blastoff
