#pragma once

#include "core/job.h"
#include "core/trial.h"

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

// Of a LAPACK call, beyond the general product that has the same work, inputs and outputs.
struct LapackTraits {
  Operation operation{};
  bool has_vectors = false;
  double steps = 0;             // That wait for each other, in units of one column of a factorization.
  double panel_bytes = 0;       // That one work-group must go through.
  double reread_bytes = 0;      // By the matrix-vector products of a reduction.
  double resident_bytes = 0;    // The least that it needs on a device.
  double share_of_vectors = 1;  // That the CPU must compute. The device's merges are for them all.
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
};

Workload workload_of(const Update& update);
Workload workload_of(const Solve& solve);
Workload workload_of(const Batch& batch);
Workload workload_of(const VectorJob& job);
Workload workload_of(const Factorization& task);
Workload workload_of(const Spectrum& task);
// For a task that is not a batch.
Workload workload_of(const Trial& trial);

// The sum of `value(workload)` over the parts of a task.
template <class Function>
double sum_over_workloads(const Task& task, Function value) {
  return std::visit(
      [&]<class Part>(const Part& part) {
        if constexpr (std::is_same_v<Part, Batches>) {
          double sum = 0;
          for (const Batch& batch : part) sum += value(workload_of(batch));
          return sum;
        } else {
          return value(workload_of(part));
        }
      },
      task);
}

}  // namespace blastoff
