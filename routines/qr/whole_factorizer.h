#pragma once

#include "routines/lapack/saved_input.h"
#include "routines/qr/reflectors.h"

namespace blastoff::qr {

// For a driver whose QR the CPU cannot take over midway. A is saved, and overwritten when the device has done.
class WholeFactorizer : public Driver {
 public:
  Workload workload() const override {
    return linear_workload(factoring_work(a_.host), Use::factors, a_.host, order());
  }

  void roll_back() noexcept override { saved_.restore(); }
  void fill_trial() const override { fill_at_random(a_.host); }

 protected:
  explicit WholeFactorizer(const HostMatrix& matrix) : a_{matrix} {}

  Index order() const { return std::min(a_.host.rows, a_.host.cols); }

  void plan_with_sides(StepPlan& plan, Index sides) {
    plan.add_products(std::max({a_.host.rows, a_.host.cols, sides}), order());
    a_.plan(plan.memory);
    plan.add(tau_, order(), 1);
    qr_.plan(plan, std::max(a_.host.rows, a_.host.cols), order(), std::max(a_.host.cols, sides));
    plain_copy_.plan(plan);
  }

  // A = Q R, without pivoting.
  Reflectors factor(Run& run) {
    const Reflectors q{a_.device, tau_};
    qr_.geqrf(q, {[&](Range cols) { acquire_finite(run, a_.col_block(cols), a_.host.col_block(cols)); }});
    return q;
  }
  // It waits for the host's copy, so it comes after the launches.
  void write_factors(Run& run) { saved_.overwrite(run, a_.host, a_.device); }

  Operand a_;
  DeviceMatrix tau_;
  QrSteps qr_;
  Rearrangement plain_copy_;

 private:
  SavedInput saved_;
};

}  // namespace blastoff::qr
