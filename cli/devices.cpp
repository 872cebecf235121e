#include "cli/commands.h"
#include "cli/terminal.h"
#include "cli/workbench.h"

namespace blastoff {
namespace {

const char* kind_of(const DeviceInfo& device) {
  return device.is_cpu ? "cpu" : device.shares_host_memory ? "integrated gpu" : "gpu";
}

const char* kernel_of(const DeviceInfo& device, Precision precision, const Settings& settings) {
  const std::vector<Variant> variants = variants_for(device, precision, settings);
  return variants.empty() ? "none" : variants.front().name;
}

}  // namespace

int devices(bool json) {
  const Settings& settings = Workbench::open().settings;
  const std::vector<DeviceInfo> all = list_devices();
  std::vector<DeviceInfo> chosen;
  std::string fault;
  try {
    chosen = select_devices(all, settings);
  } catch (const std::runtime_error& error) {
    fault = error.what();
  }

  Json list = Json::array();
  constexpr const char* kRow = "{:<2}{:<7}{:<10}{:<16}{:>9}  {:<13}{:<13}{}";
  if (!json && !all.empty()) say(kRow, "", "index", "position", "kind", "memory", "single", "double", "name");
  for (const DeviceInfo& device : all) {
    const char* single_kernel = kernel_of(device, Precision::s, settings);
    const char* double_kernel = kernel_of(device, Precision::d, settings);
    const bool is_chosen = std::ranges::count(chosen, device.position(), &DeviceInfo::position) > 0;
    if (!json) {
      say(kRow, is_chosen ? "*" : "", list.size(), device.position(), kind_of(device),
          fmt::format("{:.1f} GiB", static_cast<double>(device.memory_bytes) / 0x1p30), single_kernel,
          double_kernel, fmt::format("{} ({})", device.name, device.platform));
    }
    list.push_back({{"index", list.size()},
                    {"position", device.position()},
                    {"name", device.name},
                    {"platform", device.platform},
                    {"driver", device.driver},
                    {"kind", kind_of(device)},
                    {"memory_bytes", device.memory_bytes},
                    {"single_kernel", single_kernel},
                    {"double_kernel", double_kernel},
                    {"selected", is_chosen}});
  }
  if (json) print_json(stdout, list);

  require_valid(settings);
  if (chosen.empty() && names_a_device(settings)) throw std::runtime_error(fault);
  if (!chosen.empty() && !json)
    say("* {} that blastoff would use.", chosen.size() > 1 ? "are those" : "is the one");
  if (chosen.empty())
    note("There is no GPU, so every call would stay on the CPU. `blastoff doctor` suggests a fix.");
  return EXIT_SUCCESS;
}

}  // namespace blastoff
