// getri: the inverse of A, from its factors.

#include "routines/lapack/linear.h"
#include "routines/lu/pivots.h"
#include "steps/triangular.h"

namespace blastoff::lu {
namespace {

// A column of the inverse needs the factors' columns up to its own, so the last columns are written first.
class Getri final : public Driver {
 public:
  explicit Getri(Arguments& args)
      : order_(args[n]),
        a_(args.matrix(a, lda, order_, order_)),
        pivots_(args.integers(ipiv)),
        workspace_(args.workspace(order_)) {
    a_.backwards = true;
  }

  Workload workload() const override {
    return linear_workload(2 * elimination_work(a_.host, order_), Use::overwrites, a_.host, order_);
  }
  std::vector<Operation> needs_on_cpu() const override { return {Operation::trtri}; }

  void plan(StepPlan& plan) override {
    plan.add_products(order_, order_);
    a_.plan(plan.memory);
    plan.add(x_, order_, order_);
  }

  void check_input(CopyPool& /*pool*/, Route /*mode*/) override {
    require_regular(a_.host);
    require_pivots_in_range(pivots_, order_);
  }

  void run(Run& run) override {
    const DeviceMatrix factors = acquire_finite(run, a_, a_.host);
    // X = inverse(U) inverse(L)
    trtri(run.blas, factors.upper(), x_);
    run.blas.solve(factors.unit_lower().transpose(), x_.transpose());
    run.write_all(a_, x_.origin);
  }

  // inverse(A) = X P. On the device, the swaps would come before writes that the CPU could not then take over from.
  Index conclude(CopyPool& pool) override {
    std::vector<Block> pieces;
    for (const Range rows : split(order_, kDiagonalBlock)) pieces.push_back({rows, {0, order_}});
    pool.run(std::move(pieces), [this](const Block& piece) { swap_columns(a_.host.block(piece)); });
    return 0;
  }

  // Solves X L = inverse(U) for the columns that are left, moving L aside block by block, as getri does.
  Index finish_on_cpu(const CpuLapack& cpu) const override {
    const HostMatrix& x = a_.host;
    cpu.call(Operation::trtri, kUpper, kNonUnit, a_.unwritten().size, x);
    const Index most_cols = workspace_.rows / order_;
    for (Index end = a_.unwritten().end(); end > 0; end -= most_cols) {
      const Range cols = Range::between(std::max<Index>(0, end - most_cols), end);
      const Range after = Range::between(end, order_);
      const HostMatrix l = x.col_block(cols).copy_at(workspace_.origin);
      gather(1, x.col_block(cols), l);
      for (Index col = cols.begin; col < end; ++col) clear(x.block({Range::between(col + 1, order_), {col, 1}}));
      if (after.size > 0) cpu.subtract_product(x.col_block(after), l.row_block(after), x.col_block(cols));
      cpu.solve(l.row_block(cols).unit_lower().transpose(), x.col_block(cols).transpose());
    }
    swap_columns(x);
    return 0;
  }

  void fill_trial() const override {
    fill_near_identity(a_.host);
    fill_pivots(pivots_, order_);
  }

 private:
  void swap_columns(const HostMatrix& rows) const { swap_rows(rows.transpose(), pivots_, {0, order_}, true); }

  Index order_;
  Overwritten a_;
  Integers pivots_;
  HostMatrix workspace_;
  DeviceMatrix x_;
};

}  // namespace

const Descriptor getri = descriptor_for<Getri>({Extent::order});

}  // namespace blastoff::lu
