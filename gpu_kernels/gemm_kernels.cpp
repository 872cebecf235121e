#include "gpu_kernels/gemm_kernels.h"

namespace blastoff {

GemmKernels::GemmKernels(const Variant& variant, const cl::Program& program)
    : variant_(variant), pack_(program, "pack"), multiply_(program, "multiply") {}

template <class... Arguments>
cl::Event GemmKernels::launch(cl::Kernel& kernel, const cl::CommandQueue& queue, const cl::Event& after,
                              Index groups, Arguments... arguments) const {
  cl_uint position = 0;
  // NOLINTNEXTLINE(bugprone-sizeof-expression): a buffer is passed as its handle, which is a pointer.
  (kernel.setArg(position++, sizeof(Arguments), &arguments), ...);
  std::vector<cl::Event> wait_list;
  if (after() != nullptr) wait_list.push_back(after);
  const auto threads = static_cast<std::size_t>(variant_.threads);
  cl::Event done;
  queue.enqueueNDRangeKernel(kernel, cl::NullRange, static_cast<std::size_t>(groups) * threads, threads, &wait_list,
                             &done);
  queue.flush();
  return done;
}

cl::Event GemmKernels::pack_a(const cl::CommandQueue& queue, const cl::Event& after, const DeviceMatrix& a,
                              DeviceAddress packed) {
  return pack(queue, after, a, false, packed);
}

cl::Event GemmKernels::pack_b(const cl::CommandQueue& queue, const cl::Event& after, const DeviceMatrix& b,
                              DeviceAddress packed) {
  return pack(queue, after, b.transpose(), true, packed);
}

cl::Event GemmKernels::pack(const cl::CommandQueue& queue, const cl::Event& after, const DeviceMatrix& source,
                            bool is_b, DeviceAddress packed) {
  const Packing& packing = variant_.packing;
  const Index reals = reals_per_element(source.precision);
  const Index steps = packing.steps(source.precision, source.cols);
  const Index slivers =
      is_b ? packing.slivers_of_b(source.rows) : packing.slivers_of_a(source.precision, source.rows);
  return launch(pack_, queue, after, slivers * steps, source.origin.buffer, real_offset(source.origin),
                source.row_stride() * reals, source.col_stride() * reals, source.rows, source.cols,
                cl_int{is_complex(source.precision)}, cl_int{source.conjugated}, cl_int{is_b}, packed.buffer,
                packed_offset(packed), static_cast<cl_uint>(steps));
}

cl::Event GemmKernels::multiply(const cl::CommandQueue& queue, const cl::Event& after, const Product& product) {
  const Packing& packing = variant_.packing;
  const DeviceMatrix& c = product.c;
  const Index reals = reals_per_element(c.precision);
  return launch(multiply_, queue, after, packing.slivers_of_a(c.precision, c.rows) * packing.slivers_of_b(c.cols),
                product.packed_a.buffer, packed_offset(product.packed_a), product.packed_b.buffer,
                packed_offset(product.packed_b), static_cast<cl_uint>(packing.steps(c.precision, product.depth)),
                c.origin.buffer, real_offset(c.origin), c.ld * reals, c.rows * reals, c.cols,
                cl_int{product.accumulate});
}

}  // namespace blastoff
