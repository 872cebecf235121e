#include <dlfcn.h>
#include <unistd.h>

#include <filesystem>
#include <set>

#include "cli/child_process.h"
#include "cli/commands.h"
#include "cli/terminal.h"
#include "cli/workbench.h"
#include "core/text.h"
#include "device/device_list.h"
#include "host/cpu_share.h"
#include "host/write_tracker.h"
#include "prepare/profile_store.h"

namespace blastoff {
namespace {

namespace fs = std::filesystem;

// How far the machine may have moved from its profile before routes suffer.
constexpr double kLargestDrift = 2;

// A problem keeps blastoff from offloading. A warning does not.
struct Finding {
  const char* status;
  std::string detail;
  std::string fix{};
};

Finding ok(const std::string& detail) { return {"ok", detail}; }
Finding warning(const std::string& detail, const std::string& fix) { return {"warning", detail, fix}; }
Finding problem(const std::string& detail, const std::string& fix) { return {"problem", detail, fix}; }
Finding skipped() { return {"skipped", "because of the above"}; }

const char* const kDriverFix =
    "install the GPU's OpenCL driver: nvidia-opencl-icd or libnvidia-compute-* for NVIDIA, rocm-opencl-icd for "
    "AMD, "
    "intel-opencl-icd for Intel. It must have a file in /etc/OpenCL/vendors, and `clinfo -l` must list it. In a "
    "container, pass the GPU in; for AMD and Intel, join the group 'render'";

Finding check_libraries() try {
  const fs::path shim = shim_path();
  if (dlopen((shim.parent_path() / "libblastoff_engine.so").c_str(), RTLD_NOW) == nullptr)
    throw std::runtime_error(dlerror());
  return ok(shim);
} catch (const std::runtime_error& error) {
  return problem(error.what(), "install blastoff again: bin/blastoff and both libraries in lib/ belong together");
}

Finding check_policy(const Settings& settings) {
  if (!settings.problems.empty())
    return problem(settings.problems, "correct that; until then every call stays on the CPU");
  if (const auto typo = misspelt_variable()) return warning(typo->fault, typo->hint);
  const std::string file = settings.policy_file.empty() ? "no file" : settings.policy_file;
  if (settings.dry_run) return warning(file + "; this is a dry run, so nothing is offloaded", "unset dry_run");
  return ok(settings.mode == Route::cpu ? file + "; the mode is cpu" : file);
}

Finding check_drivers(Workbench& workbench) {
  workbench.open_device();  // First, so that its start-up is timed from cold.
  std::set<std::string> platforms;
  for (const DeviceInfo& device : list_devices()) platforms.insert(device.platform);
  if (const std::string errors = driver_load_errors(); !errors.empty()) {
    return (platforms.empty() ? problem : warning)(
        errors, "install that driver again with the libraries that it needs, or remove its .icd file");
  }
  if (platforms.empty()) return problem("OpenCL lists no device", kDriverFix);
  return ok(fmt::format("{}", fmt::join(platforms, ", ")));
}

Finding check_device(Workbench& workbench) {
  if (const std::string fault = workbench.open_device(); !fault.empty()) {
    return problem(fault,
                   names_a_device(workbench.settings) ? "name one that `blastoff devices` lists" : kDriverFix);
  }
  DeviceInfo info;
  workbench.visit_device([&](DeviceSession& session) { info = session.device().info; });
  if (!info.ieee_single) {
    const std::string flaw = info.name + " lacks part of IEEE arithmetic in FP32, such as subnormals, ";
    const char* const fix =
        "use the vendor's own OpenCL driver: without those, results would differ from the CPU's";
    return info.ieee_double ? warning(flaw + "so single precision stays on the CPU", fix)
                            : problem(flaw + "and has no FP64, so every call stays on the CPU", fix);
  }
  if (info.is_cpu)
    return warning(info.name + " is a CPU, which is good for tests but not for speed", "choose a GPU");
  return ok(info.name + (info.ieee_double ? "" : "; it has no FP64, so double precision stays on the CPU"));
}

Finding check_rank(Workbench& workbench) {
  if (!workbench.open_device().empty()) return skipped();
  const Placement& placement = workbench.settings.placement;
  std::string detail;
  workbench.visit_device([&](DeviceSession& session) {
    const Device& device = session.device();
    detail =
        fmt::format("local rank {} of {}; {} rank(s) on device {}, with {} MiB for this one; {} CPU(s) for copying",
                    placement.local_rank, placement.local_ranks, device.info.sharing_ranks, device.info.position(),
                    device.limits.total_bytes >> 20, cpu_share(placement));
  });
  return ok(detail);
}

Finding check_cpu_blas(Workbench& workbench) try {
  const CpuLibrary& library = workbench.cpu_library();
  return ok(fmt::format("{}, {} thread(s){}", library.path(), library.threads(),
                        workbench.settings.cpu_blas.empty() ? "; a program with its own BLAS keeps that" : ""));
} catch (const std::runtime_error& error) {
  return problem(error.what(), "install OpenBLAS (libopenblas0), or name a BLAS library in BLASTOFF_CPU_BLAS");
}

Finding check_cache(const Settings& settings) {
  if (make_cache_folder(settings.cache_dir)) return ok(settings.cache_dir);
  return warning(
      fmt::format(
          "cannot write in '{}', so only long programs offload, after compiling and calibrating for themselves",
          settings.cache_dir),
      "set BLASTOFF_CACHE_DIR to a folder of your own");
}

Finding check_reuse(const Settings& settings) {
  if (settings.reuse == Reuse::off) return ok("off, as the settings say: no matrix is kept on the device");
  if (settings.reuse == Reuse::hash) return ok("kept matrices are checked by a hash, as the settings say");
  if (const char* obstacle = WriteTracker::obstacle())
    return ok(fmt::format("kept matrices are checked by a hash, which is slower than write tracking, because {}",
                          obstacle));
  return ok(
      "kept matrices are checked by the kernel's write tracking, or by a hash in a program that uses CUDA, RDMA or "
      "io_uring");
}

Finding check_results() {
  note("Running the self-test, which may compile kernels...");
  const auto [status, started, summary] =
      run_preloaded({own_folder() + "/blastoff", "self-test"}, {{"BLASTOFF_MODE", "gpu"},
                                                                {"BLASTOFF_DRY_RUN", "0"},
                                                                {"BLASTOFF_LOG", "warn"},
                                                                {"BLASTOFF_LOG_FILE", "/dev/stderr"}});
  const char* const fix =
      "update the GPU's driver, or try BLASTOFF_KERNEL=portable; the lines above have the cause";
  if (status != 0) return problem("it gave a wrong result, or crashed", fix);
  const RoutineTotals total = summary.total();
  const std::string detail =
      fmt::format("{} calls ran on the device through the preload, and were right", total.gpu.calls);
  auto reasons = total.top_reasons(static_cast<std::size_t>(total.cpu.calls));
  // The device's check has reported a precision that it lacks.
  std::erase_if(reasons, [](const auto& each) { return each.first == kNoSingle || each.first == kNoDouble; });
  if (reasons.empty())
    return total.gpu.calls > 0 ? ok(detail) : problem("the preload saw no call", "install blastoff again");
  const auto& [reason, count] = reasons.front();
  if (reason == kNoRoom)
    return problem(reason, "raise device_memory to 1MiB or more; a number with no unit is bytes");
  return (total.gpu.calls > 0 ? warning : problem)(fmt::format("{}; {} did not: {}", detail, count, reason), fix);
}

// The median of what some of the profile's trials take now, over what they took then.
double drift_of(const std::vector<Timing>& timings, const Runner& runner) {
  TrialTimer timer(kQuickCalibration.array_bytes);
  std::vector<double> ratios;
  for (const auto& [trial, seconds, workload] : timings) {
    if (ratios.size() == 31 || largest_matrix_bytes(trial) > kQuickCalibration.array_bytes) continue;
    if (const auto now = timer.time(trial, runner, 4, 0.05)) ratios.push_back(*now / seconds);
  }
  std::ranges::sort(ratios);
  return ratios.empty() ? 1 : ratios[ratios.size() / 2];
}

Finding check_profile(Workbench& workbench) {
  const Settings& settings = workbench.settings;
  if (!settings.profile.empty()) return ok(settings.profile + ", as the settings say");
  const Models models = workbench.models_for(routine(RoutineId::dgemm));
  const CpuLibrary& library = workbench.cpu_library();
  const auto cpu = load_profile(cpu_profile_file(settings, library, models.threads)).cpu;
  const auto device = load_profile(device_profile_file(settings)).device;
  if (!cpu || !device) return warning("it could not be saved", "make room in " + settings.cache_dir);
  if (cpu->timings.empty() || device->timings.empty())
    return warning(kStarvedText, "run `blastoff tune` while the machine is quiet");
  for (const auto& [name, drift] :
       {std::pair{"device", drift_of(device->timings, device_runner(workbench.offloader))},
        {"CPU", drift_of(cpu->timings, cpu_runner(library))}}) {
    if (drift > kLargestDrift || drift < 1 / kLargestDrift) {
      return warning(fmt::format("the {} now takes {:.2f} times as long as when it was measured", name, drift),
                     "run `blastoff tune` while the machine is quiet");
    }
  }
  return ok(fmt::format("it still holds; start-up takes {}", seconds_text(device->start_up_seconds)));
}

}  // namespace

int doctor(bool json) {
  Workbench& workbench = Workbench::open();
  Json checks = Json::array();
  bool healthy = true;
  const auto add = [&](const char* name, const Finding& finding) {
    healthy &= std::string_view(finding.status) != "problem";
    checks.push_back(
        {{"check", name}, {"status", finding.status}, {"detail", finding.detail}, {"fix", finding.fix}});
    if (!json) say("{:<9}{:<11}{}", finding.status, name, finding.detail);
    if (!json && !finding.fix.empty()) say("{:<20}fix: {}", "", finding.fix);
  };
  add("libraries", check_libraries());
  add("policy", check_policy(workbench.settings));
  add("driver", check_drivers(workbench));
  add("device", check_device(workbench));
  if (workbench.settings.placement.shares_host()) add("rank", check_rank(workbench));
  add("CPU BLAS", check_cpu_blas(workbench));
  add("cache", check_cache(workbench.settings));
  add("reuse", check_reuse(workbench.settings));
  add("self-test", healthy ? check_results() : skipped());
  try {
    add("profile", healthy ? check_profile(workbench) : skipped());
  } catch (const std::exception& error) {
    add("profile", problem(describe(error), "run `blastoff tune`"));
  }
  if (json) print_json(stdout, {{"healthy", healthy}, {"checks", checks}});
  return healthy ? EXIT_SUCCESS : EXIT_FAILURE;
}

}  // namespace blastoff
