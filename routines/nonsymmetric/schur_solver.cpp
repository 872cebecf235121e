#include "routines/nonsymmetric/schur_solver.h"

#include <cmath>

#include "routines/lapack/linear.h"
#include "routines/lapack/ordering.h"

namespace blastoff::nonsymmetric {

// Each column takes two launches, and a pass over the columns after it.
Workload hessenberg_workload(const HostMatrix& matrix, Index active_order) {
  const auto active = static_cast<double>(active_order);
  const double pass_elements = active * active * extent(matrix.rows) / 2;
  Workload load =
      linear_workload(active_order > 1 ? 10 * pass_elements / 3 : 0, Use::overwrites, matrix, active_order);
  load.lapack = {.steps = 6 * active,
                 .reread_bytes = pass_elements * static_cast<double>(element_bytes(matrix.precision))};
  return load;
}

SchurSolver::SchurSolver(Arguments& args, char job, SchurIteration::Wanted wanted)
    : order_(args[n]),
      a_(args.matrix(a, lda, order_, order_)),
      job_(job),
      wanted_(wanted),
      wants_conditions_(args.has(sense) && args.letter(sense) != 'n'),
      values_out_(args.column(is_complex(args.precision()) ? w : wr, order_)),
      imaginary_out_(args.column(wi, is_complex(args.precision()) ? 0 : order_)) {}

HostMatrix SchurSolver::read_vectors(Arguments& args, const Parameter& job, const Parameter& array,
                                     const Parameter& ld) {
  const Index size = args.letter(job) == 'v' ? args[n] : 0;
  return args.matrix(array, ld, size, size);
}

// The iteration's work depends on the matrix, and these multiples of the reduction's are a random one's.
Workload SchurSolver::workload() const {
  // The windows and the sweeps take about as long, for each eigenvalue, as this many launches.
  constexpr double kStepsForEachValue = 35;
  // On the CPU, one thread works along the diagonal for about as long as reading A this many times.
  constexpr double kSerialPasses = 500;
  const bool has_vectors = wanted_ == SchurIteration::Wanted::vectors;
  Workload load = hessenberg_workload(a_, order_);
  load.real_work = order_ > 0 ? in_reals(std::pow(extent(order_), 3) * (has_vectors ? 7 : 3), a_.precision) : 0;
  load.lapack.has_vectors = has_vectors;
  load.lapack.steps += kStepsForEachValue * extent(order_);
  load.lapack.serial_bytes = kSerialPasses * load.a_bytes;
  return load;
}

const char* SchurSolver::cpu_only() const {
  return wants_conditions_ ? "condition numbers are not offloaded" : nullptr;
}

void SchurSolver::plan(StepPlan& plan) {
  plan.add_products(2 * order_, order_);
  hessenberg_.plan(plan, order_);
  schur_.plan(plan, order_, wanted_);
  permutation_.plan(plan, order_, order_);
  restoration_.plan(plan, order_);
  exponents_ = words_at({}, order_);
  plan.memory.add(exponents_.origin, exponents_.bytes());
}

// LAPACK scales a matrix outside this range.
void SchurSolver::check_input(CopyPool& pool, Route /*mode*/) {
  const double least = std::sqrt(least_normal(a_.precision)) / epsilon(a_.precision);
  const double largest = line_sizes(a_, pool).largest;
  if (std::isinf(largest)) throw Declined(kNotFinite);
  if (largest != 0 && (largest < least || largest > 1 / least)) throw Declined(kNeedsScaling);
  balancing_.emplace(a_);
  if (job_ == 'p' || job_ == 'b') balancing_->isolate_eigenvalues();
  if (job_ == 's' || job_ == 'b') balancing_->equalize_norms(pool);
}

void SchurSolver::find_form(Run& run) {
  // 1. B = inverse(D) P^T A P D
  const DeviceMatrix given = run.acquire({a_, Access::read, hessenberg_.spare()});
  upload_words(run.device.uploader, balancing_->exponents(), exponents_.origin);
  restoration_.set_order(run.device.uploader, inverse_of(balancing_->order()), {});
  permutation_.set_order(run.device.uploader, balancing_->order(), balancing_->order());
  permutation_.copy(given, hessenberg_.matrix());
  hessenberg_.balance(exponents_.origin);

  // 2. B = Q H Q^H
  hessenberg_.run(balancing_->active());
  if (wanted_ == SchurIteration::Wanted::vectors) hessenberg_.write_q(balancing_->active(), schur_.vectors());

  // 3. B = Z T Z^H
  values_ = schur_.run(run.device, hessenberg_.matrix(), balancing_->active());
}

void SchurSolver::write_in_given_order(Run& run, const DeviceMatrix& vectors, const HostMatrix& to) {
  restoration_.copy(vectors, hessenberg_.spare());
  run.download(Download::copying(hessenberg_.spare(), to));
}

Index SchurSolver::conclude(CopyPool& /*pool*/) {
  for (Index i = 0; i < order_; ++i) store_scalar(a_.precision, values_out_.at(i, 0), values_.data()[i]);
  for (Index i = 0; i < imaginary_out_.rows; ++i)
    store_scalar(a_.precision, imaginary_out_.at(i, 0), values_.data()[i].imag());
  return 0;
}

void SchurSolver::fill_trial() const { fill_at_random(a_); }

}  // namespace blastoff::nonsymmetric
