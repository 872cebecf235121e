#include "cpu_fallback/cpu_lapack.h"

#include "cpu_fallback/cpu_level3.h"
#include "cpu_fallback/cpu_routine.h"
#include "cpu_fallback/finder.h"

namespace blastoff {

bool CpuLapack::find(Operation operation) {
  if (operation == call_.routine().operation) return true;
  found_.emplace_back(operation, find_beside(target_.routine, routine_for(operation, call_.precision())));
  return found_.back().second.address != nullptr;
}

Index CpuLapack::run(Call call) const {
  CpuFunction function = target_.routine;
  for (const auto& [operation, other] : found_) {
    if (operation == call.routine().operation) function = other;
  }
  const Integers info = call_.integers(parameter::info);
  call.set_address(parameter::info, info.address);
  call_on_cpu(function, call);
  return info[0];
}

// GEMM cannot conjugate an operand without transposing it, so the output must be column-major first.
void CpuLapack::subtract_product(const HostMatrix& a, const HostMatrix& b, const HostMatrix& c) const {
  run_on_cpu(target_.gemm, Update{{-1, a, b}, 1, c}.with_column_major_output());
}

void CpuLapack::solve(const HostMatrix& triangle, const HostMatrix& b) const {
  run_on_cpu(target_.gemm, Solve{1, triangle, b});
}

void CpuLapack::report_optimal_workspace() const {
  Call query = call_;
  Index ignored = 0;
  for (const Parameter& parameter : query.parameters()) {
    if (parameter.kind == Kind::workspace_size) query.set(parameter, -1);
    if (parameter.kind == Kind::status) query.set_address(parameter, &ignored);
  }
  if (query.is_workspace_query()) call_on_cpu(target_.routine, query);
}

}  // namespace blastoff
