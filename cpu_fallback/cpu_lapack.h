#pragma once

#include "core/engine_api.h"
#include "core/update.h"

namespace blastoff {

// The caller's own LAPACK and GEMM, for finishing a call that a device has partly written. Only `find` may allocate
// or fail.
class CpuLapack {
 public:
  CpuLapack(const Call& call, const CpuTarget& target) : call_(call), target_(target) {}

  // Looks for another routine of the library. `call` takes only those that were found, and the one that was called.
  bool find(Operation operation);

  // Takes LAPACK's arguments in order, except that a matrix stands for its address and leading dimension, and that
  // `info` is returned.
  template <class... Values>
  Index call(Operation operation, const Values&... values) const {
    Call made(routine_for(operation, call_.precision()), call_.has_wide_integers());
    std::size_t position = 0;
    (append(made, position, values), ...);
    return run(made);
  }

  // The call that the program made. A copy may be changed and run.
  const Call& original() const { return call_; }
  Index run(Call call) const;

  // C -= A B
  void subtract_product(const HostMatrix& a, const HostMatrix& b, const HostMatrix& c) const;
  // B = inverse(T) B
  void solve(const HostMatrix& triangle, const HostMatrix& b) const;

  // Leaves the optimal size of each workspace in its first element, as LAPACK does after every call.
  void report_optimal_workspace() const;

 private:
  static void append(Call& call, std::size_t& position, Index value) { call.argument(position++) = value; }
  static void append(Call& call, std::size_t& position, const std::byte* array) {
    append(call, position, reinterpret_cast<Index>(array));
  }
  static void append(Call& call, std::size_t& position, const HostMatrix& matrix) {
    append(call, position, matrix.origin);
    append(call, position, matrix.ld);
  }

  Call call_;
  CpuTarget target_;
  std::vector<std::pair<Operation, CpuFunction>> found_;
};

}  // namespace blastoff
