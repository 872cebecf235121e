#include "gpu_kernels/test_bench.h"

namespace blastoff {
namespace {

std::vector<Scalar> memory_for(Index bytes) {
  return std::vector<Scalar>(static_cast<std::size_t>(divide_up(bytes, sizeof(Scalar))));
}

}  // namespace

// A driver may crash if the program exits while a kernel runs.
TestBench::~TestBench() {
  if (std::uncaught_exceptions() > 0) try_to_wait_for(device_.compute_queues.front());
}

DeviceAddress TestBench::copy_of(std::vector<Scalar>& memory, Index bytes) {
  return {buffers_.emplace_back(device_.context, CL_MEM_COPY_HOST_PTR, static_cast<std::size_t>(bytes),
                                memory.data())()};
}

DeviceAddress TestBench::zeros(Index bytes) {
  std::vector<Scalar> memory = memory_for(bytes);
  return copy_of(memory, bytes);
}

DeviceMatrix TestBench::matrix(Precision precision, Index rows, Index cols,
                               const std::function<Scalar(Index, Index)>& element) {
  DeviceMatrix result{{}, precision, rows, cols, rows};
  std::vector<Scalar> memory = memory_for(result.bytes());
  with_element_type(precision, [&]<class T>(T) {
    for (Index i = 0; i < rows * cols; ++i)
      reinterpret_cast<T*>(memory.data())[i] = scalar_as<T>(element(i % rows, i / rows));
  });
  result.origin = copy_of(memory, result.bytes());
  return result;
}

std::vector<Scalar> TestBench::read(const DeviceMatrix& gapless) {
  std::vector<Scalar> memory = memory_for(gapless.bytes());
  cl::Event done;
  stream().queue.enqueueReadBuffer(cl::Buffer(gapless.origin.buffer, true), CL_TRUE, 0,
                                   static_cast<std::size_t>(gapless.bytes()), memory.data(), nullptr, &done);
  ledger_.add(done);
  for (const Command& command : ledger_.take()) is_complete(*command);
  const HostMatrix host = gapless.copy_at(reinterpret_cast<std::byte*>(memory.data()));
  std::vector<Scalar> values;
  for (Index i = 0; i < host.rows * host.cols; ++i) values.push_back(load_scalar(host.precision, host.at(i, 0)));
  return values;
}

}  // namespace blastoff
