// geev: the eigenvalues of a general A, and its left and right eigenvectors. geevx: the same, with a choice of
// balancing, which it reports.

#include <cmath>

#include "routines/lapack/ordering.h"
#include "routines/nonsymmetric/schur_solver.h"
#include "steps/schur_vectors.h"

namespace blastoff::nonsymmetric {
namespace {

bool wants_vectors(const Arguments& args) { return args.letter(jobvl) == 'v' || args.letter(jobvr) == 'v'; }

class Geev : public SchurSolver {
 public:
  explicit Geev(Arguments& args) : Geev(args, 'b') {
    args.workspace((is_complex(args.precision()) ? 2 : wants_vectors(args) ? 4 : 3) * order_);
  }

  void plan(StepPlan& plan) override {
    SchurSolver::plan(plan);
    vectors_.plan(plan, order_, left_.cols > 0);
  }

  void run(Run& run) override {
    find_form(run);
    // The Hessenberg reduction has no more use for its two matrices.
    const DeviceMatrix found = hessenberg_.matrix();
    const SchurVectors::Problem problem{schur_.form(), schur_.vectors(), values_, exponents_.origin};
    if (left_.cols > 0) {
      vectors_.left(run.device.uploader, problem, found, hessenberg_.spare());
      write(run, found, left_);
    }
    if (right_.cols > 0) {
      vectors_.right(problem, found, hessenberg_.spare());
      write(run, found, right_);
    }
  }

 protected:
  Geev(Arguments& args, char job)
      : SchurSolver(args, job,
                    wants_vectors(args) ? SchurIteration::Wanted::vectors : SchurIteration::Wanted::values),
        left_(read_vectors(args, jobvl, vl, ldvl)),
        right_(read_vectors(args, jobvr, vr, ldvr)) {}

  bool has_vectors() const { return left_.cols > 0 || right_.cols > 0; }

 private:
  // It waits for the download, so the spare matrix is free again.
  void write(Run& run, const DeviceMatrix& found, const HostMatrix& to) {
    write_in_given_order(run, found, to);
    norms_.resize(static_cast<std::size_t>(order_));
    const HostMatrix norms = run.download_now(vectors_.norms(), norms_.data());
    for (Index col = 0; col < order_; ++col) {
      const double norm = load_scalar(norms.precision, norms.at(col, 0)).real();
      if (!(norm >= least_normal(norms.precision) && std::isfinite(norm))) throw Declined(kTooBadlyScaled);
    }
  }

  HostMatrix left_;
  HostMatrix right_;
  SchurVectors vectors_;
  std::vector<double> norms_;
};

class Geevx final : public Geev {
 public:
  explicit Geevx(Arguments& args)
      : Geev(args, args.letter(balanc)),
        first_out_(args.integers(found_ilo)),
        last_out_(args.integers(found_ihi)),
        scales_out_(args.real_column(scales, order_)),
        norm_out_(args.real_column(abnrm, 1)) {
    args.workspace((!is_complex(args.precision()) && has_vectors() ? 3 : 2) * order_);
  }

  void run(Run& run) override {
    norm_ = balancing_->one_norm(run.device.pool);
    Geev::run(run);
    if (has_vectors()) overwrite_with_form(run);
  }

  Index conclude(CopyPool& pool) override {
    first_out_.set(0, balancing_->active().begin + 1);
    last_out_.set(0, balancing_->active().end());
    for (Index i = 0; i < order_; ++i)
      store_scalar(scales_out_.precision, scales_out_.at(i, 0), balancing_->lapacks_scale(i));
    store_reals(&norm_, norm_out_);
    return Geev::conclude(pool);
  }

 private:
  Integers first_out_;
  Integers last_out_;
  HostMatrix scales_out_;
  HostMatrix norm_out_;
  double norm_ = 0;
};

}  // namespace

const Descriptor geev = descriptor_for<Geev>({Extent::order}, "nn");
const Descriptor geevx = descriptor_for<Geevx>({Extent::order}, "bnn");

}  // namespace blastoff::nonsymmetric
