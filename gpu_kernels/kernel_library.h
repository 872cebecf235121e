#pragma once

#include <functional>
#include <map>
#include <memory>
#include <typeindex>

#include "gpu_kernels/gemm/gemm_kernels.h"

namespace blastoff {

// The level-3 kernels that contributed to a result.
struct KernelsUsed {
  Precision precision{};
  bool gemm = false;
  bool triangles = false;
};

// A device's kernels, each built when it is first needed. Null stands for kernels that the device cannot run. If it
// is the device that fails, and not the kernel, the cl::Error is thrown and a later request tries again.
class KernelLibrary {
 public:
  // `report` gets a warning about each program that does not build or gives wrong results.
  KernelLibrary(const Device& device, const Settings& settings, std::function<void(const std::string&)> report)
      : device_(device), settings_(settings), report_(std::move(report)) {}

  // The fastest variant that passes the known-answer check and has not been retired.
  GemmKernels* gemm(Precision precision);

  // Any other kind of kernel: a class with a `kName` for warnings, and a constructor that throws if the kernels do
  // not build or get a known answer wrong.
  template <class Kernels>
  Kernels* get(Precision precision) {
    Choice& choice = choices_[{typeid(Kernels), precision}];
    const auto build = [&](auto) { return std::make_shared<Kernels>(device_, precision, settings_.cache_dir); };
    if (!choice.kernels) choose(choice, {Kernels::kName}, build);
    return static_cast<Kernels*>(choice.kernels.get());
  }

  // Stops using kernels that gave a wrong result. Pointers to them become invalid.
  void retire(const KernelsUsed& used);

  const Settings& settings() const { return settings_; }

 private:
  // The choice among the candidates for one kind and precision, which are tried in order.
  struct Choice {
    std::shared_ptr<void> kernels;  // Its class is in the key of `choices_`.
    std::size_t next_candidate = 0;
    int device_faults = 0;
  };
  using Build = std::function<std::shared_ptr<void>(std::size_t candidate)>;

  void choose(Choice& choice, const std::vector<std::string>& candidates, const Build& build);
  std::string refusal(const std::string& name, const std::string& problem) const;

  const Device& device_;
  const Settings& settings_;
  std::function<void(const std::string&)> report_;
  std::map<std::pair<std::type_index, Precision>, Choice> choices_;
};

}  // namespace blastoff
