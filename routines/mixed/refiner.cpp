#include "routines/mixed/refiner.h"

#include <cfloat>
#include <cmath>

namespace blastoff::mixed {
namespace {

// LAPACK's limit, and its values of `iter`.
constexpr Index kMostCorrections = 30;
constexpr Index kOverflowed = -2;
constexpr Index kNoSingleFactors = -3;
constexpr Index kDidNotConverge = -kMostCorrections - 1;
constexpr double kClearShare = 0.125;

Precision single_of(Precision precision) { return is_complex(precision) ? Precision::c : Precision::s; }

bool fits_single(const RefinementKernels::ColumnSizes& sizes) { return sizes.largest <= FLT_MAX; }

}  // namespace

Refiner::Refiner(Arguments& args, const HostMatrix& matrix, Factorization& in_single, Factorization& in_double)
    : a_{matrix},
      order_(matrix.rows),
      b_{args.matrix(b, ldb, order_, args[nrhs])},
      x_{args.matrix(x, ldx, order_, args[nrhs]), Access::write},
      iter_(args.integers(iter)),
      in_single_(in_single),
      in_double_(in_double) {
  args.gapless(work, order_, args[nrhs]);
  args.gapless(swork, order_, divide_up(order_ + args[nrhs], 2));
}

// Both routes do nearly all of the arithmetic in single precision.
Workload Refiner::workload() const {
  const double own_work = in_single_.work(a_.host) + 2 * substitution_work(order_, b_.host);
  Workload load = linear_workload(b_.host.cols > 0 ? own_work : 0, Use::factors, a_.host, order_, b_.host);
  load.precision = single_of(load.precision);
  load.c_bytes = load.b_bytes;
  return load;
}

void Refiner::plan(StepPlan& plan) {
  const Index sides = b_.host.cols;
  plan.add_products(std::max(order_, sides), order_);
  kernels_ = plan.kernels<RefinementKernels>();
  plain_copy_.plan(plan);
  in_double_.plan(plan, order_);
  for (Operand* each : {&a_, &b_, &x_}) each->plan(plan.memory);
  if (a_.host.is_structured()) plan.add(both_triangles_, order_, order_);
  plan.add(residual_, order_, sides);
  plan.memory.add(device_sizes_, std::max(order_, sides) * Index{sizeof(ColumnSizes)});
  plan.in_precision(single_of(plan.precision), single_blas_, [&](StepPlan& single) {
    single.add_products(std::max(order_, sides), order_);
    in_single_.plan(single, order_);
    single.add(single_factors_, order_, order_);
    single.add(correction_, order_, sides);
  });
}

void Refiner::run(Run& run) {
  run.start(single_blas_, single_factors_.precision);
  run.acquire(b_);
  DeviceMatrix whole = run.acquire(a_);
  if (whole.is_structured()) plain_copy_.copy(std::exchange(whole, both_triangles_), both_triangles_);
  corrections_ = refine(run, whole);
  if (corrections_ < 0) solve_in_double(run);
  run.download(Download::copying(x_.device, x_.host));
}

Index Refiner::refine(Run& run, const DeviceMatrix& whole) {
  // 1. A residual is small enough if it is under sqrt(n) eps |A| |x|, in the infinity norm.
  double norm = 0;
  bool fits = true;
  const auto note = [&](const ColumnSizes& sizes) {
    if (std::isinf(sizes.largest)) throw Declined(kNotFinite);
    fits &= fits_single(sizes);
  };
  std::ranges::for_each(measure(run, b_.device), note);
  for (const ColumnSizes& row : measure(run, whole.transpose())) {
    note(row);
    norm = std::max(norm, row.sum);
  }
  if (!fits) return kOverflowed;
  const double allowed = norm * epsilon(whole.precision) / 2 * std::sqrt(extent(order_));

  // 2. The factors of A, in single precision
  kernels_->narrow(run.blas.next(), whole, single_factors_.origin);
  const DeviceMatrix factors = as_factors(single_factors_);
  if (factor(run, in_single_, factors) != nullptr) return kNoSingleFactors;

  // 3. From X = 0 and R = B, X += inverse(A) R and then R = B - A X
  run.blas.clear(x_.device);
  bool was_small_enough = false;
  for (Index corrections = 0; corrections <= kMostCorrections; ++corrections) {
    kernels_->narrow(run.blas.next(), corrections == 0 ? b_.device : residual_, correction_.origin);
    in_single_.solve(factors, correction_);
    kernels_->add_widened(run.blas.next(), correction_.origin, x_.device);
    plain_copy_.copy(b_.device, residual_);
    run.blas.multiply(whole, x_.device, residual_, Accumulate::subtract);

    const std::vector<ColumnSizes> of_x = measure(run, x_.device);
    const std::vector<ColumnSizes>& of_residual = measure(run, residual_);
    const auto is_within = [&](double share) {
      return std::ranges::equal(of_residual, of_x, [&](const ColumnSizes& residual, const ColumnSizes& solution) {
        return std::isfinite(residual.largest) && residual.largest <= share * allowed * solution.largest;
      });
    };
    // A residual that only just meets the rule may miss it in another norm, and one more correction costs little.
    if (is_within(was_small_enough || corrections == kMostCorrections ? 1 : kClearShare)) return corrections;
    was_small_enough |= is_within(1);
    if (!std::ranges::all_of(of_residual, fits_single)) return kOverflowed;
  }
  return kDidNotConverge;
}

// If there are no factors, the CPU says where they break down.
void Refiner::solve_in_double(Run& run) {
  const DeviceMatrix factors = as_factors(a_.device);
  if (const char* fault = factor(run, in_double_, factors)) throw Declined(fault);
  plain_copy_.copy(b_.device, x_.device);
  in_double_.solve(factors, x_.device);
  saved_.overwrite(run, a_.host, factors);
}

const std::vector<Refiner::ColumnSizes>& Refiner::measure(Run& run, const DeviceMatrix& matrix) {
  kernels_->measure_columns(run.blas.next(), matrix, device_sizes_);
  sizes_.resize(static_cast<std::size_t>(matrix.cols));
  run.download_now(gapless(device_sizes_, Precision::d, 2 * matrix.cols, 1), sizes_.data());
  return sizes_;
}

const char* Refiner::factor(Run& run, Factorization& factorization, const DeviceMatrix& matrix) {
  factorization.factor(run, matrix);
  diagonal_.resize(static_cast<std::size_t>(order_));
  const HostMatrix pivots = run.download_now(matrix.diagonal_as_row(), diagonal_.data());
  for (Index i = 0; i < order_; ++i) {
    if (const char* fault = factorization.fault_of(load_scalar(pivots.precision, pivots.at(0, i)))) return fault;
  }
  return nullptr;
}

DeviceMatrix Refiner::as_factors(const DeviceMatrix& square) const {
  return a_.host.is_structured() ? square.with_form(Form::triangular, a_.host.lower) : square;
}

Index Refiner::conclude(CopyPool& /*pool*/) {
  iter_.set(0, corrections_);
  return 0;
}

void Refiner::fill_trial() const {
  fill_near_identity(a_.host);
  fill_at_random(b_.host);
}

}  // namespace blastoff::mixed
