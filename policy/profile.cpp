#include "policy/profile.h"

#include <fmt/format.h>

#include <filesystem>
#include <nlohmann/json.hpp>
#include <set>

#include "core/text.h"
#include "host/files.h"
#include "host/policy_path.h"
#include "host/spare_memory.h"
#include "policy/routine_names.h"

namespace blastoff {
namespace {

using Json = nlohmann::json;

constexpr int kProfileFormat = 1;
constexpr const char* kNoLevel3 = "it has no timings of level 3";

// One line for each timing, which a general formatter would spread over ten.
std::string format_timings(const char* name, const std::vector<Timing>& timings) {
  std::vector<std::string> rows;
  rows.reserve(timings.size());
  for (const auto& [trial, seconds, workload] : timings) {
    rows.push_back(fmt::format(R"(      ["{}", [{}], "{}", {:d}, {:.3e}{}])", routine(trial.routine).name.data(),
                               fmt::join(trial.sizes, ", "), trial.flags, trial.accumulates, seconds,
                               trial.is_row_major ? R"(, "row-major")" : ""));
  }
  return fmt::format("    \"{}\": [\n{}\n    ]", name, fmt::join(rows, ",\n"));
}

template <class Part>
std::string format_part(const char* name, const nlohmann::ordered_json& fields, const Part& part) {
  std::string text = fmt::format(",\n  \"{}\": {{\n", name);
  for (const auto& [key, value] : fields.items()) {
    text += fmt::format("    \"{}\": {},\n", key, value.dump(-1, ' ', false, Json::error_handler_t::replace));
  }
  if (!part.observed.empty()) text += format_timings("observed", part.observed) + ",\n";
  return text + format_timings("timings", part.timings) + "\n  }";
}

double number(const Json& part, const std::string& key, double least) {
  const double value = part.at(key);
  if (!(value >= least && value < 1e30)) throw std::runtime_error(fmt::format("{} is out of range", key));
  return value;
}

KernelSpeed parse_speed(const Json& device, const std::string& precision) {
  const double flops = number(device, precision + "_flops", 0);
  return {flops, number(device, precision + "_tile_flops", flops / 1e6)};
}

std::vector<Timing> parse_timings(const Json& rows, WorkloadOf workload_of_trial) {
  std::vector<Timing> timings;
  for (const Json& row : rows) {
    const Routine* routine = find_routine(row.at(0).get_ref<const std::string&>());
    Timing timing{{{}, row.at(1), row.at(2), row.at(3) != 0, row.size() > 5 && row[5] == "row-major"}, row.at(4)};
    Trial& trial = timing.trial;
    std::optional<Workload> workload;
    if (routine != nullptr && trial.sizes.size() == parameters_of_kind(*routine, Kind::size).size() &&
        std::ranges::all_of(trial.sizes, [](Index size) { return size > 0 && size <= kLargestTimedSize; })) {
      trial.routine = routine->id;
      workload = workload_of_trial(trial);
    }
    if (!workload || !(timing.seconds > 1e-12 && timing.seconds < 1e9)) {
      throw std::runtime_error(
          fmt::format("timing {} is not a valid level-3 or LAPACK call with a time", timings.size() + 1));
    }
    timing.workload = *workload;
    timings.push_back(std::move(timing));
  }
  return timings;
}

template <class Part>
void parse_all_timings(const Json& json, Part& part, WorkloadOf workload_of_trial) {
  part.timings = parse_timings(json.at("timings"), workload_of_trial);
  part.observed = parse_timings(json.value("observed", Json::array()), workload_of_trial);
  const auto is_lapack = [](const Timing& timing) { return routine(timing.trial.routine).is_lapack(); };
  if (!part.timings.empty() && std::ranges::all_of(part.timings, is_lapack)) throw std::runtime_error(kNoLevel3);
}

}  // namespace

std::vector<double> DeviceProfile::all_flops(Precision precision) const {
  std::vector<double> flops{speed(precision).flops};
  for (const PartnerProfile& partner : partners)
    flops.push_back(is_double(precision) ? partner.double_flops : partner.single_flops);
  return flops;
}

std::string format_profile(const Profile& profile) {
  const SpareMemory spare;
  std::string text = fmt::format("{{\n  \"format\": {}", kProfileFormat);
  if (const auto& cpu = profile.cpu) {
    text += format_part(
        "cpu", {{"processor", cpu->processor}, {"library", cpu->library}, {"threads", cpu->threads}}, *cpu);
  }
  if (const auto& device = profile.device) {
    nlohmann::ordered_json fields{{"name", device->name},
                                  {"identity", device->identity},
                                  {"start_up_seconds", device->start_up_seconds},
                                  {"memory_bytes", device->memory_bytes},
                                  {"single_flops", device->single_speed.flops},
                                  {"single_tile_flops", device->single_speed.tile_flops},
                                  {"double_flops", device->double_speed.flops},
                                  {"double_tile_flops", device->double_speed.tile_flops}};
    for (const auto& [name, single_flops, double_flops] : device->partners)
      fields["partners"].push_back(
          {{"name", name}, {"single_flops", single_flops}, {"double_flops", double_flops}});
    fields["memory_bytes_per_second"] = device->memory_bytes_per_second;
    if (!device->observed.empty()) fields["observed_at"] = device->observed_at;
    if (device->copy_bytes_per_second > 0) fields["copy_bytes_per_second"] = device->copy_bytes_per_second;
    for (const RoutineId id : device->compiled) fields["compiled"].push_back(routine(id).name.data());
    text += format_part("device", fields, *device);
  }
  return text + "\n}\n";
}

Profile parse_profile(std::string_view text, WorkloadOf workload_of_trial) try {
  const SpareMemory spare;
  const Json json = Json::parse(text);
  if (json.at("format").get<double>() != kProfileFormat) {
    throw std::runtime_error("its format is not 1, the only one that this release reads");
  }
  Profile profile;
  if (json.contains("cpu")) {
    const Json& cpu = json["cpu"];
    profile.cpu = {cpu.at("processor"), cpu.at("library"), cpu.at("threads")};
    parse_all_timings(cpu, *profile.cpu, workload_of_trial);
  }
  if (json.contains("device")) {
    const Json& device = json["device"];
    profile.device = {device.at("name"),
                      device.at("identity"),
                      number(device, "start_up_seconds", 0),
                      number(device, "memory_bytes", 1),
                      parse_speed(device, "single"),
                      parse_speed(device, "double")};
    parse_all_timings(device, *profile.device, workload_of_trial);
    if (device.contains("memory_bytes_per_second"))
      profile.device->memory_bytes_per_second = number(device, "memory_bytes_per_second", 1);
    profile.device->observed_at = device.value("observed_at", 0.0);
    if (device.contains("copy_bytes_per_second")) {
      profile.device->copy_bytes_per_second = number(device, "copy_bytes_per_second", 1);
    } else if (profile.device->timings.empty()) {
      throw std::runtime_error(kNoLevel3);
    }
    for (const Json& name : device.value("compiled", Json::array())) {
      if (const Routine* known = find_routine(name.get_ref<const std::string&>()))
        profile.device->compiled.insert(known->id);
    }
    for (const Json& partner : device.value("partners", Json::array())) {
      profile.device->partners.push_back(
          {partner.at("name"), number(partner, "single_flops", 0), number(partner, "double_flops", 0)});
    }
  }
  return profile;
} catch (const Json::exception& error) {
  const std::string_view message = error.what();
  throw std::runtime_error(std::string(message.substr(message.find(' ') + 1, 200)));  // Without its code.
}

Profile read_profile(const std::string& file_or_name, const std::string& own_folder, WorkloadOf workload_of_trial) {
  namespace fs = std::filesystem;
  const fs::path folder = fs::path(own_folder) / kDataFolder / "profiles";
  const fs::path installed = folder / (lower_case(file_or_name) + ".json");
  std::error_code ignored;
  const bool is_name =
      file_or_name.find_first_of("/.") == std::string::npos && !fs::is_regular_file(file_or_name, ignored);
  if (is_name && !fs::exists(installed, ignored)) {
    std::set<std::string> names;
    for (const auto& entry : fs::directory_iterator(folder, ignored)) names.insert(entry.path().stem());
    throw std::runtime_error(fmt::format("{} is neither a profile's file nor an installed one: {}",
                                         in_quotes(file_or_name), fmt::join(names, ", ")));
  }
  const std::string path = is_name ? installed.string() : file_or_name;
  const std::string text = read_text_file(path);
  try {
    Profile profile = parse_profile(text, workload_of_trial);
    if (!profile.cpu || !profile.device)
      throw std::runtime_error(
          "it lacks the CPU's or the device's part; `blastoff tune --output FILE` writes both");
    if (profile.cpu->timings.empty() || profile.device->timings.empty()) throw std::runtime_error(kNoLevel3);
    return profile;
  } catch (const std::runtime_error& error) {
    throw std::runtime_error(path + " is not a usable profile: " + error.what());
  }
}

}  // namespace blastoff
