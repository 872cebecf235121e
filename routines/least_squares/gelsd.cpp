// gelsd and gelss: the shortest least-squares solution of A X = B, by the SVD. gelss also leaves V^H in A.

#include "routines/least_squares/problem.h"
#include "routines/svd/singular_value_solver.h"

namespace blastoff::least_squares {
namespace {

// T is the tall one of A and A^H, as the SVD has reordered it.
class SvdSolver : public svd::SingularValueSolver {
 public:
  Workload workload() const override {
    Workload load = with_sides(SingularValueSolver::workload(), a_, b_.host);
    load.lapack.has_vectors = false;  // The caller has no choice, so there is one series of trials.
    return load;
  }

  void plan(StepPlan& plan) override {
    plan_with_sides(plan, b_.host.cols);
    b_.plan(plan.memory);
    plan.add(c_, b_.host.rows, b_.host.cols);
    plan.memory.add(divisors_, real_part(plan.precision), order_, 1);
    for (Rearrangement* each : {&of_sides_, &of_solution_}) each->plan(plan, a_.rows);
  }

  void check_input(CopyPool& pool, Route mode) override {
    mode_ = mode;
    conditioning_.choose(a_, pool, true, mode);
    require_ordinary_sizes(conditioning_.largest(), b_.host.row_block(given_rows()), pool);
  }

  void run(Run& run) override {
    // 1. T = Q1 R, and R's singular values give the rank.
    find_values(run);
    const double least_value = values_.back() / values_.front();
    require_clear_rank(a_, cut_off_, least_value, mode_);
    const double least_counted = std::max(cut_off_ * values_.front(), least_normal(a_.precision));
    rank_ = std::ranges::count_if(values_, [&](double value) { return value > least_counted; });

    // 2. C = pinv(T) B or pinv(T^H) B
    const Ordering& ordering = conditioning_.ordering();
    of_sides_.set_order(run.device.uploader, is_wide() ? ordering.cols : ordering.rows, {});
    of_sides_.copy(run.acquire(b_.row_block(given_rows())), c_.row_block(given_rows()));
    const bool is_regular = rank_ == order_ && least_value > noise_level(a_);
    qr_.solve(q1(), is_wide(), c_,
              [&](const DeviceMatrix& top) { is_regular ? substitute(run, top) : invert_by_vectors(run, top); });

    // 3. X is C in the caller's order. Any residual stays below it.
    const Range solution{0, is_wide() ? a_.rows : order_};
    const Range residual = Range::between(solution.end(), c_.rows);
    of_solution_.set_order(run.device.uploader, inverse_of(is_wide() ? ordering.rows : ordering.cols), {});
    of_solution_.copy(c_.row_block(solution), b_.device.row_block(solution));
    if (residual.size > 0) plain_copy_.copy(c_.row_block(residual), b_.device.row_block(residual));
    saved_b_.overwrite(run, b_.host, b_.device);
    write_vectors(run);
  }

  Index conclude(CopyPool& pool) override {
    rank_out_.set(0, rank_);
    return SingularValueSolver::conclude(pool);
  }

  void roll_back() noexcept override {
    SingularValueSolver::roll_back();
    saved_b_.restore();
  }

  void fill_trial() const override {
    SingularValueSolver::fill_trial();
    fill_at_random(b_.host);
  }

 protected:
  // Singular values up to `cut_off` times the largest count as zero.
  SvdSolver(Arguments& args, char right_job, double cut_off)
      : SingularValueSolver(args, 'n', right_job),
        b_{read_sides(args)},
        cut_off_(cut_off),
        rank_out_(args.integers(rank)) {}

 private:
  bool is_wide() const { return a_.transposed; }
  Range given_rows() const { return {0, is_wide() ? order_ : a_.rows}; }

  // Nearly every problem has full rank, and then needs no singular vectors.
  void substitute(Run& run, const DeviceMatrix& top) {
    const DeviceMatrix r = spare().upper();
    plain_copy_.copy(q1().stored.square({0, order_}).upper(), r, conditioning_.exponent());
    run.blas.solve(is_wide() ? r.adjoint() : r, top);
  }

  // pinv(R) = P Y pinv(diag(s)) X^T Q^H, and its adjoint has the sides exchanged.
  void invert_by_vectors(Run& run, const DeviceMatrix& top) {
    if (rank_ == 0) return run.blas.clear(top);
    const auto reflectors = [&](Side which) { return which == Side::left ? reduction_.q() : reduction_.p(); };
    const auto vectors = [&](Side which) {
      const DeviceMatrix leading = spare().col_block({0, rank_});
      plain_copy_.copy(bidiagonal_.vectors(which).col_block({0, rank_}), leading);
      return leading;
    };
    const Side first = is_wide() ? Side::right : Side::left;
    const Side second = is_wide() ? Side::left : Side::right;
    const DeviceMatrix coordinates = reshaped(b_.device, rank_, top.cols);

    qr_.unmqr(reflectors(first), true, top);
    run.blas.multiply(vectors(first).adjoint(), top, coordinates, Accumulate::no);
    run.blas.solve(diagonal_of_values(run), coordinates);
    run.blas.multiply(vectors(second), coordinates, top, Accumulate::no);
    qr_.unmqr(reflectors(second), false, top);
  }

  DeviceMatrix diagonal_of_values(Run& run) {
    const DeviceMatrix column = divisors_.row_block({0, rank_});
    run.device.uploader.push(column, [this](const Block& block, const HostMatrix& staged) {
      store_reals(values_.data() + block.rows.begin, staged);
    });
    const DeviceMatrix diagonal = reshaped(spare(), rank_, rank_);
    run.blas.clear(diagonal);
    run.blas.wait_for_uploads(run.device.uploader);
    plain_copy_.copy(column.transpose(), diagonal.diagonal_as_row());
    return diagonal.upper();
  }

  Operand b_;
  double cut_off_;
  Integers rank_out_;
  Route mode_{};
  Index rank_ = 0;
  DeviceMatrix c_;
  DeviceMatrix divisors_;
  Rearrangement of_sides_;
  Rearrangement of_solution_;
  SavedInput saved_b_;
};

// The two routines read `rcond` differently.
double cut_off_of_gelsd(const Arguments& args) {
  const double given = args.real_number(rcond);
  return given <= 0 || given >= 1 ? epsilon(args.precision()) / 2 : given;
}

double cut_off_of_gelss(const Arguments& args) {
  const double given = args.real_number(rcond);
  return given < 0 ? epsilon(args.precision()) : given;
}

class Gelsd final : public SvdSolver {
 public:
  explicit Gelsd(Arguments& args) : SvdSolver(args, 'n', cut_off_of_gelsd(args)) {
    workspace_ = args.workspace(order_ * ((is_complex(args.precision()) ? 2 : 12) + args[nrhs]));
  }
};

class Gelss final : public SvdSolver {
 public:
  explicit Gelss(Arguments& args) : SvdSolver(args, 'o', cut_off_of_gelss(args)) {
    workspace_ = args.workspace(order_ * (is_complex(args.precision()) ? 3 : 5));
  }
};

}  // namespace

const Descriptor gelsd = descriptor_for<Gelsd>({Extent::rows, Extent::order, Extent::sides});
const Descriptor gelss = descriptor_for<Gelss>({Extent::rows, Extent::order, Extent::sides});

}  // namespace blastoff::least_squares
