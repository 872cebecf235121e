// geqrt: A = Q R, with the triangle T of each block of reflectors, such that the block is I - V T V^H.

#include "routines/qr/whole_factorizer.h"
#include "steps/triangular.h"

namespace blastoff::qr {
namespace {

class Geqrt final : public WholeFactorizer {
 public:
  explicit Geqrt(Arguments& args)
      : WholeFactorizer(args.matrix(a, lda, args[m], args[n])),
        t_{args.matrix(t, ldt, args.block_size(nb, order()), order()), Access::write} {
    args.gapless(work, block_size(), args[n]);
  }

  void plan(StepPlan& plan) override {
    plan_with_sides(plan, 0);
    t_.plan(plan.memory);
    wide_blocks_.plan(plan, a_.host.rows, order(), 0, block_size());
    const Index width = wide_blocks_.blocks_of({0, order()}, false).front().size;
    plan.add(wide_t_, width, width);
  }

  void run(Run& run) override {
    const Reflectors q = factor(run);
    // The T of several blocks together has theirs along its diagonal.
    for (const Range wide : wide_blocks_.blocks_of({0, order()}, false)) {
      const DeviceMatrix together = reshaped(wide_t_, wide.size, wide.size);
      trtri(run.blas, wide_blocks_.prepare(q, wide), together);
      // S has 1 in place of 1 / tau where tau is zero.
      plain_copy_.copy(tau_.row_block(wide).transpose(), together.diagonal_as_row());
      for (const Range block : split(wide.size, block_size()))
        plain_copy_.copy(together.square(block),
                         t_.device.block({{0, block.size}, {wide.begin + block.begin, block.size}}));
    }
    write_factors(run);
    run.download({t_.device, Download::chunks_of(t_.device), std::bind_front(&Geqrt::write_triangles, this)});
  }

 private:
  Index block_size() const { return t_.host.rows; }

  // LAPACK leaves the rest of T as it was.
  void write_triangles(const Block& block, const HostMatrix& staged) const {
    for (Index col = 0; col < block.cols.size; ++col) {
      const Index end = std::min(block.rows.end(), (block.cols.begin + col) % block_size() + 1);
      const Block part{{0, end - block.rows.begin}, {col, 1}};
      if (part.rows.size > 0) merge(1, staged.block(part), 0, t_.host.block(part.inside(block)));
    }
  }

  Operand t_;
  QrSteps wide_blocks_;
  DeviceMatrix wide_t_;
};

}  // namespace

const Descriptor geqrt = descriptor_for<Geqrt>({Extent::rows, Extent::order});

}  // namespace blastoff::qr
