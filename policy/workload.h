#pragma once

#include "core/keeping.h"
#include "core/routine.h"
#include "core/update.h"

namespace blastoff {

// Routines of one family differ only in precision and conjugation.
enum class Family : std::uint8_t {
  general,
  symmetric,
  rank_k,
  rank_2k,
  triangular_product,
  solve,
  below_level_3,
  lapack
};
inline constexpr std::size_t kFamilies = 8;

// What a LAPACK call costs beyond the general product that has the same work, inputs and outputs.
struct LapackTraits {
  Operation operation{};
  bool has_vectors = false;
  double steps = 0;             // The length of the chain of launches, in columns of a factorization.
  double panel_bytes = 0;       // A single work-group must go through these bytes.
  double reread_bytes = 0;      // The matrix-vector products of a reduction read these bytes.
  double serial_bytes = 0;      // On the CPU, one thread has work that is like reading these bytes.
  double device_bytes = 0;      // The least that it needs on a device.
  double share_of_vectors = 1;  // The CPU computes only this share, and the device merges all.
};

// What the time of a product, or of several equal ones, depends on.
struct Workload {
  Family family{};
  Precision precision{};
  double rows = 1;  // A square matrix is taken to be on the left.
  double cols = 1;
  double depth = 1;
  bool square_on_right = false;
  bool accumulates = false;  // Whether beta is not zero.
  double real_work = 0;      // Multiply-adds of real numbers.
  double a_bytes = 0;
  double b_bytes = 0;
  double c_bytes = 0;
  double products = 1;  // The work and the bytes are for them all.
  LapackTraits lapack{};

  bool is_triangular() const { return family == Family::triangular_product || family == Family::solve; }
};

inline double stored_bytes(const HostMatrix& matrix) {
  return stored_elements(matrix) * static_cast<double>(element_bytes(matrix.precision));
}
inline double extent(Index size) { return static_cast<double>(std::max<Index>(1, size)); }
inline double in_reals(double work, Precision precision) { return is_complex(precision) ? 4 * work : work; }

Workload workload_of(const Update& update);
Workload workload_of(const Solve& solve);
Workload workload_of(const Batch& batch);

// A call of level 3 is kept as its task, because it can be shared out.
using Load = std::variant<Workload, Level3Task>;

// All that deciding needs to know of a call.
struct Demand {
  double work = 0;                 // Multiply-adds. Zero if there is nothing for a device to do.
  const char* cpu_only = nullptr;  // If set, why no device can take the call.
  Load load{};
  ForEachInput<HostMatrix> inputs{};  // Matrices that are only read. Either may be empty.

  struct Thin {
    double vector_bytes = 0;
    double solved_rows = 0;  // The length of its chain of substitutions.
  };
  std::optional<Thin> thin{};  // Set if the call is a ThinTask, whose matrix is the first input.

  // Null unless the call is of LAPACK.
  const Workload* lapack_load() const {
    const auto* only = std::get_if<Workload>(&load);
    return only != nullptr && only->family == Family::lapack ? only : nullptr;
  }
};

template <class Visitor>
void for_each_workload(const Load& load, Visitor visit) {
  const auto* task = std::get_if<Level3Task>(&load);
  if (task == nullptr) return visit(std::get<Workload>(load));
  if (const auto* update = std::get_if<Update>(task)) return visit(workload_of(*update));
  if (const auto* solve = std::get_if<Solve>(task)) return visit(workload_of(*solve));
  for (const Batch& batch : std::get<Batches>(*task)) visit(workload_of(batch));
}

template <class Function>
double sum_over_workloads(const Load& load, Function value) {
  double sum = 0;
  for_each_workload(load, [&](const Workload& each) { sum += value(each); });
  return sum;
}

}  // namespace blastoff
