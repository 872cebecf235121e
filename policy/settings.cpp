#include "policy/settings.h"

#include <algorithm>
#include <cmath>
#include <map>
#include <vector>

#include "policy/text.h"

namespace blastoff {
namespace {

std::optional<Index> parse_size(std::string_view text) {
  const auto size = parse_number<Index>(text);
  return size && *size >= 0 ? size : std::nullopt;
}

std::optional<MemoryCap> parse_memory_cap(std::string_view text) {
  const std::map<std::string, double> units{
      {"", 1},         {"b", 1},        {"kb", 1e3},     {"mb", 1e6},     {"gb", 1e9},
      {"tb", 1e12},    {"k", 0x1p10},   {"m", 0x1p20},   {"g", 0x1p30},   {"t", 0x1p40},
      {"kib", 0x1p10}, {"mib", 0x1p20}, {"gib", 0x1p30}, {"tib", 0x1p40},
  };
  const std::size_t digits = std::min(text.find_first_not_of("0123456789."), text.size());
  const auto amount = parse_number<double>(text.substr(0, digits));
  const std::string unit = lower_case(trimmed(text.substr(digits)));
  if (!amount || *amount <= 0) return {};
  if (unit == "%" && *amount <= 100) return MemoryCap{*amount, true};
  if (units.contains(unit)) return MemoryCap{*amount * units.at(unit), false};
  return {};
}

class VariableReader {
 public:
  VariableReader(const Environment& environment, std::string& problems)
      : environment_(environment), problems_(problems) {}

  // Empty if the variable is unset or blank.
  std::string text(const std::string& name) const {
    const char* value = environment_(name.c_str());
    return std::string(trimmed(value != nullptr ? value : ""));
  }

  std::string first_text(std::initializer_list<const char*> names, const std::string& otherwise) const {
    for (const char* name : names) {
      if (std::string value = text(name); !value.empty()) return value;
    }
    return otherwise;
  }

  template <class Parser>
  auto parsed(const std::string& name, Parser parse, const std::string& expected) {
    const std::string value = text(name);
    if (value.empty()) return decltype(parse(value)){};
    auto result = parse(value);
    if (!result)
      problems_ += (problems_.empty() ? "" : "; ") + name + " is '" + value + "' but must be " + expected;
    return result;
  }

  // `words` spells the enumerators in order.
  template <class Enum>
  void choose(const std::string& name, const std::vector<std::string>& words, Enum& setting) {
    std::string expected = words.front();
    for (std::size_t i = 1; i < words.size(); ++i) expected += (i + 1 == words.size() ? " or " : ", ") + words[i];
    const auto parse = [&](std::string_view value) -> std::optional<Enum> {
      const auto found = std::find(words.begin(), words.end(), lower_case(value));
      if (found == words.end()) return {};
      return static_cast<Enum>(found - words.begin());
    };
    setting = parsed(name, parse, expected).value_or(setting);
  }

 private:
  const Environment& environment_;
  std::string& problems_;
};

std::string read_device(VariableReader& variables) {
  if (std::string device = variables.text("BLASTOFF_DEVICE"); !device.empty()) return device;
  const auto platform = variables.parsed("CLBLAST_PLATFORM", parse_size, "a platform number");
  const auto device = variables.parsed("CLBLAST_DEVICE", parse_size, "a device number");
  if (!platform && !device) return "auto";
  return std::to_string(platform.value_or(0)) + ":" + std::to_string(device.value_or(0));
}

std::string read_cache_dir(const VariableReader& variables) {
  if (std::string directory = variables.text("BLASTOFF_CACHE_DIR"); !directory.empty()) return directory;
  // The XDG specification says to ignore relative paths.
  if (std::string xdg = variables.text("XDG_CACHE_HOME"); xdg.starts_with('/')) return xdg + "/blastoff";
  if (std::string home = variables.text("HOME"); home.starts_with('/')) return home + "/.cache/blastoff";
  return {};
}

std::string threshold_variable(const Routine& routine) {
  std::string name = "BLASTOFF_THRESHOLD_";
  for (const char letter : std::string_view(routine.name.data())) {
    name += letter >= 'a' ? static_cast<char>(letter - 'a' + 'A') : letter;
  }
  return name;
}

}  // namespace

Index MemoryCap::bytes(Index device_bytes) const {
  const auto total = static_cast<double>(device_bytes);
  return std::llround(std::min(total, is_percentage ? total * amount / 100 : amount));
}

Settings read_settings(const Environment& environment) {
  Settings settings;
  VariableReader variables(environment, settings.problems);

  variables.choose("BLASTOFF_MODE", {"auto", "cpu", "gpu"}, settings.mode);
  settings.device = read_device(variables);
  variables.choose("BLASTOFF_KERNEL", {"auto", "portable"}, settings.kernel);

  const std::string a_size = "a whole number, such as 1024";
  const auto threshold = variables.parsed("BLASTOFF_THRESHOLD", parse_size, a_size);
  for (const Routine& routine : kRoutines) {
    const auto own = variables.parsed(threshold_variable(routine), parse_size, a_size);
    settings.thresholds[index_of(routine.id)] = own ? own : threshold;
  }
  settings.device_memory =
      variables.parsed("BLASTOFF_DEVICE_MEMORY", parse_memory_cap, "a size or a share, such as 2GiB or 50%");
  variables.choose("BLASTOFF_VERIFY", {"0", "1"}, settings.verify);
  settings.cache_dir = read_cache_dir(variables);

  variables.choose("BLASTOFF_LOG", {"off", "warn", "summary", "offload", "all"}, settings.log);
  variables.choose("BLASTOFF_LOG_FORMAT", {"text", "json"}, settings.log_format);
  settings.log_file = variables.text("BLASTOFF_LOG_FILE");
  settings.mpi_rank = variables.first_text({"OMPI_COMM_WORLD_RANK", "PMIX_RANK", "PMI_RANK", "SLURM_PROCID"}, "0");
  return settings;
}

}  // namespace blastoff
