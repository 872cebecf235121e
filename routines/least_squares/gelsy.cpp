// gelsy: the shortest least-squares solution of A X = B, by a complete orthogonal factorization.

#include "routines/least_squares/leading_rank.h"
#include "routines/least_squares/problem.h"
#include "routines/qr/pivoting_factorizer.h"

namespace blastoff::least_squares {
namespace {

class Gelsy final : public qr::PivotingFactorizer {
 public:
  explicit Gelsy(Arguments& args)
      : PivotingFactorizer(args),
        b_{read_sides(args)},
        cut_off_(args.real_number(rcond)),
        rank_out_(args.integers(rank)) {
    args.workspace(order() + std::max({2 * order(), args[n] + 1, order() + args[nrhs]}));
  }

  Workload workload() const override { return with_sides(PivotingFactorizer::workload(), a_.host, b_.host); }

  void plan(StepPlan& plan) override {
    const Index cols = a_.host.cols;
    plan_with_pivots(plan, b_.host.cols);
    b_.plan(plan.memory);
    plan.add(y_, cols, b_.host.cols);
    for (Rearrangement* each : {&of_trapezoid_, &of_factors_, &of_sides_, &of_solution_})
      each->plan(plan, cols, cols);
  }

  void check_input(CopyPool& pool, Route mode) override {
    mode_ = mode;
    require_ordinary_sizes(line_sizes(a_.host, pool).largest, given_sides().host, pool);
  }

  void run(Run& run) override {
    // 1. A P = Q R, and C = Q^H B
    const Reflectors q = factor_with_pivots(run);
    qr_.unmqr(q, true, run.acquire(given_sides()));

    // 2. The rows of R from the rank on count as zero.
    const auto [found_rank, least_value] = leading_rank(a_.host, cut_off_);
    require_clear_rank(a_.host, cut_off_, least_value, mode_);
    rank_ = found_rank;

    // 3. Y = pinv([R11 R12]) C1, with its rows in the order `unknowns`
    const DeviceMatrix x = b_.device.row_block({0, y_.rows});
    Permutation unknowns = identity_permutation(y_.rows);
    if (rank_ == y_.rows) {
      plain_copy_.copy(x, y_);
      run.blas.solve(a_.device.square({0, rank_}).upper(), y_);
    } else if (rank_ > 0) {
      std::reverse(unknowns.begin(), unknowns.begin() + rank_);
      solve_with_trapezoid(run, x, unknowns);
    } else {
      run.blas.clear(y_);
    }

    // 4. X = P Y
    Permutation places = inverse_of(column_order());
    for (std::int32_t& place : places) place = unknowns.data()[place];
    of_solution_.set_order(run.device.uploader, places, {});
    of_solution_.copy(y_, x);
    saved_b_.overwrite(run, b_.host, b_.device);
  }

  Index conclude(CopyPool& pool) override {
    rank_out_.set(0, rank_);
    return PivotingFactorizer::conclude(pool);
  }

  void roll_back() noexcept override {
    PivotingFactorizer::roll_back();
    saved_b_.restore();
  }

  void fill_trial() const override {
    PivotingFactorizer::fill_trial();
    fill_at_random(b_.host);
  }

 private:
  Operand given_sides() const { return b_.row_block({0, a_.host.rows}); }

  // [R11 R12] = [T 0] Z. With the rows and columns of R11 reversed, that is the adjoint of a QR.
  void solve_with_trapezoid(Run& run, const DeviceMatrix& sides, const Permutation& unknowns) {
    const Range rows{0, rank_};
    const DeviceMatrix trapezoid = a_.device.row_block(rows);
    const Reflectors z{reshaped(room_, trapezoid.cols, rank_), tau_.row_block(rows)};
    of_trapezoid_.set_order(run.device.uploader, unknowns, reversal(rank_));
    of_trapezoid_.copy(trapezoid.upper().adjoint(), z.stored);
    qr_.geqrf(z);

    of_sides_.set_order(run.device.uploader, unknowns, {});
    of_sides_.copy(sides, y_);
    qr_.solve(z, true, y_);

    of_factors_.set_order(run.device.uploader, reversal(rank_), unknowns);
    of_factors_.copy(z.stored.adjoint(), trapezoid);
    run.download(Download::copying(trapezoid.upper(), a_.host.row_block(rows).upper()));
  }

  Operand b_;
  double cut_off_;
  Integers rank_out_;
  Route mode_{};
  Index rank_ = 0;
  DeviceMatrix y_;
  Rearrangement of_trapezoid_;
  Rearrangement of_factors_;
  Rearrangement of_sides_;
  Rearrangement of_solution_;
  SavedInput saved_b_;
};

}  // namespace

const Descriptor gelsy = descriptor_for<Gelsy>({Extent::rows, Extent::order, Extent::sides});

}  // namespace blastoff::least_squares
