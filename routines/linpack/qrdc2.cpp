// dqrdc2: X = Q R, where a column that nearly depends on earlier ones moves to the end. dqrls: the same, and then
// the least-squares solution of X B = Y. The device takes the calls in which no column moves.

#include <cmath>

#include "routines/qr/whole_factorizer.h"

namespace blastoff::linpack {
namespace {

// LINPACK keeps a reflector as u = tau v, with its first element in `qraux`.
class Qrdc2 : public qr::WholeFactorizer {
 public:
  explicit Qrdc2(Arguments& args) : Qrdc2(args, args.matrix(x, ldx, args[n], args[p])) {}

  Workload workload() const override {
    Workload load = WholeFactorizer::workload();
    load.lapack.reread_bytes = factoring_passes_bytes(a_.host);  // LINPACK has no blocks.
    return load;
  }
  const char* cpu_only() const override {
    return a_.host.rows < a_.host.cols ? "there are more columns than rows" : nullptr;
  }

  void plan(StepPlan& plan) override { plan_with_sides(plan, 0); }

  void run(Run& run) override {
    factor(run);
    write(run);
  }

  Index conclude(CopyPool& pool) override {
    require_independent_columns();
    std::vector<Block> pieces;
    for (const Range cols : split(reflector_count(), kStrip)) pieces.push_back({{}, cols});
    if (!pieces.empty()) pool.run(std::move(pieces), [this](const Block& piece) { scale_reflectors(piece.cols); });

    // LAPACK leaves alone a column that has only zeros below its diagonal. LINPACK negates that row.
    for (Index j = 0; j < reflector_count(); ++j) {
      if (first_element(j) != 0) continue;
      first_element(j) = 2;
      negate_row(j);
    }
    // A square matrix's last column has no reflector, and keeps its norm there.
    if (reflector_count() < order()) first_element(order() - 1) = std::abs(r(order() - 1, order() - 1));
    rank_.set(0, order());
    return 0;
  }

 protected:
  Qrdc2(Arguments& args, const HostMatrix& matrix)
      : WholeFactorizer(matrix),
        qraux_(args.column(qraux, order())),
        tolerance_(args.real_number(tol)),
        rank_(args.integers(found_rank)) {
    args.gapless(work, args[p], 2);
  }

  void write(Run& run) {
    write_factors(run);
    run.download(Download::copying(tau_, qraux_));
  }

  virtual void negate_row(Index row) { scale(-1, a_.host.block({{row, 1}, Range::between(row, order())})); }

 private:
  Index reflector_count() const { return std::min(order(), a_.host.rows - 1); }
  double r(Index row, Index col) const { return *reinterpret_cast<const double*>(a_.host.at(row, col)); }
  double& first_element(Index j) const { return *reinterpret_cast<double*>(qraux_.at(j, 0)); }

  // dqrdc2 moves a column if the norm of what is left of it is under `tol` times its whole norm. It finds the first
  // by subtracting squares, which leaves nothing of it below about 1e-7. So only a clear case is decided here.
  void require_independent_columns() const {
    const double least_share = std::max(2 * tolerance_, 1e-6);
    for (Index col = 0; col < order(); ++col) {
      double squares = 0;
      for (Index row = 0; row <= col; ++row) squares += std::norm(r(row, col) / r(col, col));
      if (!(squares * least_share * least_share < 1)) throw Declined("a column nearly depends on earlier ones");
    }
  }

  void scale_reflectors(Range cols) const {
    for (Index j = cols.begin; j < cols.end(); ++j)
      scale(first_element(j), a_.host.block({Range::between(j + 1, a_.host.rows), {j, 1}}));
  }

  HostMatrix qraux_;
  double tolerance_;
  Integers rank_;
};

class Qrls final : public Qrdc2 {
 public:
  explicit Qrls(Arguments& args)
      : Qrdc2(args, args.gapless(x, args[n], args[p])),
        y_{args.gapless(y, args[n], args[ny])},
        b_{args.gapless(b, args[p], args[ny]), Access::write},
        residual_{args.gapless(rsd, args[n], args[ny]), Access::write},
        qty_(args.gapless(qty, args[n], args[ny])) {}

  // Q^T Y and the residual each take a pass with Q.
  Workload workload() const override {
    Workload load = Qrdc2::workload();
    load.real_work += 2 * reflection_work(order(), y_.host);
    load.b_bytes = stored_bytes(y_.host);
    load.c_bytes += 2 * load.b_bytes;
    return y_.host.cols > 0 ? load : Workload{.family = Family::lapack};
  }
  const char* cpu_only() const override {
    const bool overwrites_y = y_.host.origin == qty_.origin || y_.host.origin == residual_.host.origin;
    return overwrites_y ? "an output overwrites y" : Qrdc2::cpu_only();
  }

  void plan(StepPlan& plan) override {
    plan_with_sides(plan, y_.host.cols);
    for (Operand* each : {&y_, &b_, &residual_}) each->plan(plan.memory);
  }

  void run(Run& run) override {
    // 1. X = Q R, and C = Q^T Y
    const Reflectors q = factor(run);
    const DeviceMatrix sides = acquire_finite(run, y_, y_.host);
    qr_.unmqr(q, true, sides);

    // 2. B = inverse(R) C1
    const Range top{0, order()};
    plain_copy_.copy(sides.row_block(top), b_.device);
    run.blas.solve(a_.device.square(top).upper(), b_.device);

    // 3. The residual is Q [0; C2].
    plain_copy_.copy(sides, residual_.device);
    run.blas.clear(residual_.device.row_block(top));
    qr_.unmqr(q, false, residual_.device);

    write(run);
    run.download(Download::copying(sides, qty_));
    for (const Operand* each : {&b_, &residual_}) run.download(Download::copying(each->device, each->host));
  }

  void fill_trial() const override {
    Qrdc2::fill_trial();
    fill_at_random(y_.host);
  }

 private:
  void negate_row(Index row) override {
    Qrdc2::negate_row(row);
    scale(-1, qty_.row_block({row, 1}));
  }

  Operand y_;
  Operand b_;
  Operand residual_;
  HostMatrix qty_;
};

}  // namespace

const Descriptor qrdc2 = descriptor_for<Qrdc2>({Extent::rows, Extent::order});
const Descriptor qrls = descriptor_for<Qrls>({Extent::rows, Extent::order, Extent::sides});

}  // namespace blastoff::linpack
