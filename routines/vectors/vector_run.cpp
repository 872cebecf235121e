#include "routines/vectors/vector_run.h"

namespace blastoff {
namespace {

constexpr std::size_t kPartials = 3;

// Transfers move matrices, so these pass as one.
HostMatrix partials_as_matrix(Index count) {
  const Index doubles = count * Index{sizeof(VectorKernels::Partial) / sizeof(double)};
  return {nullptr, Precision::d, doubles, 1, doubles};
}

}  // namespace

std::vector<Index> VectorRun::buffer_sizes(const VectorJob& job, const VectorKernels& kernels) {
  return {job.a.memory.bytes(), job.x.memory.bytes(), job.y.memory.bytes(),
          partials_as_matrix(kernels.partials_of(job)).bytes()};
}

std::array<VectorArray, 4> VectorRun::arrays() const {
  const Index partials = kernels_.partials_of(job_);
  return {job_.a, job_.x, job_.y, VectorArray{.memory = partials_as_matrix(partials), .written = partials > 0}};
}

void VectorRun::start() {
  const std::vector<DeviceAddress> buffers = reserve(buffer_sizes(job_, kernels_));
  const auto all = arrays();
  for (std::size_t i = 0; i < all.size(); ++i) {
    if (all[i].read) device_.uploader.push(all[i].memory, all[i].memory.copy_at(buffers[i]));
    if (all[i].written)
      collected_[i] = std::make_unique_for_overwrite<std::byte[]>(static_cast<std::size_t>(all[i].memory.bytes()));
  }
  device_.uploader.then([=, this](const cl::Event& uploaded) {
    kernels_.run(compute_stream(0, uploaded), job_, buffers);
    for (std::size_t i = 0; i < all.size(); ++i) {
      if (!all[i].written) continue;
      const HostMatrix to = collected(i);
      device_.downloader.push(Download::merging(1, to.copy_at(buffers[i]), 0, to, Download::chunks_of(to)));
    }
  });
}

Returned VectorRun::conclude() {
  const auto all = arrays();
  for (std::size_t i = 0; i < kPartials; ++i) {
    if (all[i].written) merge(1, collected(i), 0, all[i].memory);
  }
  if (!all[kPartials].written) return {};
  const auto* partials = reinterpret_cast<const VectorKernels::Partial*>(collected_[kPartials].get());
  return kernels_.combine(job_, {partials, static_cast<std::size_t>(kernels_.partials_of(job_))});
}

}  // namespace blastoff
