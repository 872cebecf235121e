// potrf: A = L L^H or U^H U. posv: the same, and then B = inverse(A) B.

#include <cmath>

#include "routines/cholesky/indefinite.h"
#include "routines/lapack/linear.h"
#include "steps/cholesky.h"

namespace blastoff::cholesky {
namespace {

// Reference LAPACK reports a NaN and OpenBLAS does not. Programs rely on either, so the caller's library decides.
bool is_not_positive(Scalar pivot) {
  if (std::isnan(pivot.real())) throw Declined("a pivot is NaN");
  return pivot.real() <= 0;
}

// Ends the launches, once the downloads have shown that the rest would mean nothing.
struct NotPositiveDefinite : std::exception {};

// An upper triangle is factored as its transpose. Its first columns are final with its first rows.
class Potrf : public Driver {
 public:
  explicit Potrf(Arguments& args) : order_(args[n]), a_(args.square(Form::triangular, order_)) {}

  Workload workload() const override {
    return linear_workload(elimination_work(a_.host, order_) / 2, Use::factors, a_.host, order_);
  }
  const char* ends_early() const override { return fails_at_once(a_.host); }
  std::vector<Operation> needs_on_cpu() const override { return {Operation::potrf}; }

  void plan(StepPlan& plan) override { plan_with_sides(plan, 0); }
  void run(Run& run) override { factor(run); }
  Index conclude(CopyPool& /*pool*/) override { return bad_pivot_.info(); }

  Index finish_on_cpu(const CpuLapack& cpu) const override {
    const HostMatrix& matrix = a_.host;
    const Range rest = a_.unwritten();
    const Range left{0, rest.begin};
    const bool has_failed = bad_pivot_.info() != 0 && bad_pivot_.info() <= left.size;
    if (has_failed || rest.size == 0) return bad_pivot_.info();
    const HostMatrix beside = matrix.block(matrix.lower ? Block{rest, left} : Block{left, rest}).as_general();
    // U12 = inverse(U11^H) A12, because the written columns of an upper triangle end at the diagonal.
    if (!matrix.lower) cpu.solve(matrix.square(left).adjoint(), beside);
    // A22 -= L21 L21^H
    const HostMatrix tall = matrix.lower ? beside : beside.adjoint();
    cpu.subtract_product(tall, tall.adjoint(), matrix.square(rest).with_form(Form::hermitian, matrix.lower));
    const Index within = cpu.call(Operation::potrf, cpu.original()[uplo], rest.size, matrix.square(rest));
    return within > 0 ? left.size + within : 0;
  }

  void fill_trial() const override { fill_near_identity(a_.host); }

 protected:
  void plan_with_sides(StepPlan& plan, Index sides) {
    plan.add_products(std::max(order_, sides), order_);
    a_.plan(plan.memory);
    kernel_ = plan.kernels<CholeskyKernel>();
  }

  // False if it is known already that A is not positive definite.
  bool factor(Run& run) try {
    a_.check = std::bind_front(&BadPivot::watch, &bad_pivot_);
    a_.write = std::bind_front(&Potrf::write_up_to_bad_pivot, this);
    const auto acquire = [&](Range cols) {
      if (bad_pivot_.info() != 0) throw NotPositiveDefinite();
      run.acquire(a_.host.lower ? a_.col_block(cols) : a_.row_block(cols));
    };
    blastoff::potrf(run.blas, *kernel_, a_.device.as_lower(), {acquire, [&](Range cols) { run.write(a_, cols); }});
    return true;
  } catch (const NotPositiveDefinite&) {
    run.download({});  // An empty download still waits for the commands so far.
    return false;
  }

  Index order_;
  Overwritten a_;
  BadPivot bad_pivot_{is_not_positive};

 private:
  void write_up_to_bad_pivot(const Block& block, const HostMatrix& staged) const {
    const HostMatrix to = a_.host.block(block);
    const Index bad = bad_pivot_.info() != 0 ? bad_pivot_.info() - 1 : order_;
    const Index good_columns = std::clamp<Index>(bad - block.cols.begin, 0, to.cols);
    merge(1, staged, 0, to.col_block({0, good_columns}));
    if (good_columns == to.cols || bad < block.cols.begin) return;
    const Block last{{0, std::clamp<Index>(bad + 1 - block.rows.begin, 0, to.rows)}, {good_columns, 1}};
    merge(1, staged.block(last), 0, to.block(last));
  }

  CholeskyKernel* kernel_ = nullptr;
};

class Posv final : public Potrf {
 public:
  explicit Posv(Arguments& args) : Potrf(args), b_(args.matrix(b, ldb, order_, args[nrhs]), bad_pivot_) {}

  Workload workload() const override {
    return linear_workload(elimination_work(a_.host, order_) / 2 + 2 * substitution_work(order_, b_.host()),
                           Use::factors, a_.host, order_, b_.host());
  }
  std::vector<Operation> needs_on_cpu() const override { return {Operation::potrf, Operation::potrs}; }

  void plan(StepPlan& plan) override {
    plan_with_sides(plan, b_.host().cols);
    b_.plan(plan);
  }

  void run(Run& run) override {
    if (factor(run))
      b_.transform(run, [&](const DeviceMatrix& sides) { blastoff::potrs(run.blas, a_.device, sides); });
  }

  Index finish_on_cpu(const CpuLapack& cpu) const override {
    if (const Index indefinite = Potrf::finish_on_cpu(cpu)) return indefinite;
    return cpu.call(Operation::potrs, cpu.original()[uplo], order_, b_.unwritten().cols, a_.host, b_.unwritten());
  }

  void fill_trial() const override {
    Potrf::fill_trial();
    fill_at_random(b_.host());
  }

 private:
  RightHandSides b_;
};

}  // namespace

const Descriptor potrf = descriptor_for<Potrf>({Extent::order});
const Descriptor posv = descriptor_for<Posv>({Extent::order, Extent::sides});

}  // namespace blastoff::cholesky
