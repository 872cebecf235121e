#pragma once

#include "routines/eigen/generalization.h"
#include "routines/lapack/spectral.h"
#include "routines/lapack/trial_input.h"
#include "steps/divide_and_conquer.h"
#include "steps/reduction.h"

namespace blastoff::eigen {

// A = Z diag(w) Z^H, or the same for A and B if the routine has an `itype`.
class Eigensolver : public Driver {
 public:
  Workload workload() const override {
    const Workload load = spectral_workload(a_, z_.host());
    return generalization_ ? generalization_->added_to(load, z_.host().cols) : load;
  }
  const char* ends_early() const override { return generalization_ ? generalization_->ends_early() : nullptr; }

  void plan(StepPlan& plan) override {
    plan.add_products(order_ + 1, order_);
    conditioning_.plan(plan, a_);
    z_.plan(plan, a_.bytes());
    reduction_.plan(plan, Reduction::To::tridiagonal, order_);
    tridiagonal_.plan(plan, order_, has_vectors_);
    qr_.plan(plan, order_, order_, order_);
    if (generalization_) generalization_->plan(plan);
  }

  void check_input(CopyPool& pool, Route mode) override {
    mode_ = mode;
    if (!generalization_) conditioning_.choose(a_, pool, has_vectors_, mode);
  }

  void run(Run& run) override {
    // 1. A = Q T Q^H, where A is that of the standard problem
    const DeviceMatrix given = run.acquire({a_, Access::read, a_.copy_at(z_.buffer())});
    conditioning_.apply(run, generalization_ ? standard_form_of(run, given) : given, reduction_.matrix());
    reduction_.run();
    if (!generalization_ && z_.host().origin == a_.origin)
      saved_.save(a_, workspace_, run.device.pool);  // The device is still busy.

    // 2. T = Y diag(w) Y^T
    values_ = tridiagonal_.values(run.device, reduction_.diagonals(), false);
    for (double& value : values_) value = conditioning_.unscaled(value);
    chosen_ = choose(values_);
    if (!has_vectors_ || chosen_.size == 0) return;

    // 3. Z = Q Y
    const DeviceMatrix vectors =
        z_.start_from(run, tridiagonal_.vectors(Side::right).col_block(chosen_), chosen_.size);
    qr_.unmqr(reduction_.q(), false, vectors);
    const DeviceMatrix restored =
        z_.restore(run, vectors, conditioning_.ordering().rows, reduction_.matrix().origin);
    z_.download(run, generalization_ ? generalization_->original_vectors(restored) : restored);
  }

  Index conclude(CopyPool& /*pool*/) override {
    store_reals(values_.data() + chosen_.begin, w_.row_block({0, chosen_.size}));
    return 0;
  }

  void roll_back() noexcept override {
    saved_.restore();
    if (generalization_) generalization_->roll_back();
  }

  void fill_trial() const override {
    fill_at_random(a_);
    if (generalization_) generalization_->fill_trial();
  }

 protected:
  // The vectors overwrite A, unless a driver says otherwise.
  explicit Eigensolver(Arguments& args)
      : order_(args[n]),
        has_vectors_(args.letter(jobz) == 'v'),
        a_(args.square(Form::hermitian, order_)),
        w_(args.real_column(w, order_)),
        z_(has_vectors_ ? a_.with_form(Form::general) : HostMatrix{}) {
    if (args.has(itype)) generalization_.emplace(args);
  }

  // The places of the wanted eigenvalues among them all, which ascend.
  virtual Range choose(const std::vector<double>& /*values*/) const { return {0, order_}; }

  Index order_;
  bool has_vectors_;
  HostMatrix a_;
  HostMatrix w_;
  VectorOutput z_;
  HostMatrix workspace_;
  Range chosen_;

 private:
  // The order of the reduction depends on the standard problem's elements, so the host gets a copy, in A.
  DeviceMatrix standard_form_of(Run& run, const DeviceMatrix& given) {
    const DeviceMatrix reduced = generalization_->reduce(run, given);
    saved_.overwrite(run, a_, reduced);
    run.device.downloader.finish();
    generalization_->require_definite();
    conditioning_.choose(a_, run.device.pool, has_vectors_, mode_);
    return reduced;
  }

  std::optional<Generalization> generalization_;
  Route mode_{};
  Conditioning conditioning_;
  Reduction reduction_;
  DivideAndConquer tridiagonal_;
  QrSteps qr_;
  SavedInput saved_;
  std::vector<double> values_;
};

}  // namespace blastoff::eigen
