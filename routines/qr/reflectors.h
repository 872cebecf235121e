// For the drivers that make reflectors or are given them.
#pragma once

#include "host/magnitudes.h"
#include "routines/lapack/linear.h"
#include "steps/qr.h"
#include "steps/rearrangement.h"

namespace blastoff {

// The multiply-adds of applying that many reflectors to C.
inline double reflection_work(Index count, const HostMatrix& c) {
  return static_cast<double>(c.cols) * static_cast<double>(count) * static_cast<double>(2 * c.rows - count);
}

inline double factoring_work(const HostMatrix& a) { return 2 * elimination_work(a, std::min(a.rows, a.cols)); }
// The bytes that a QR reads if each reflector goes over all the later columns.
inline double factoring_passes_bytes(const HostMatrix& a) {
  return factoring_work(a) / 2 * static_cast<double>(element_bytes(a.precision));
}

// Whether `trans` asks for Q^H. It must be T for a real Q and C for a complex Q.
inline bool read_adjoint(Arguments& args) {
  args.require(args[parameter::trans] != (is_complex(args.precision()) ? kTranspose : kConjugateTranspose),
               parameter::trans);
  return args[parameter::trans] != kNoTranspose;
}

// Reflector j is beside the diagonal: in column j for QR, and in row j for LQ. The LQ of A is the adjoint of the QR
// of A^H, so drivers view A as `op` says, and know only columns.
enum class Stored : Index { in_columns = kNoTranspose, in_rows = kConjugateTranspose };

// The view of the m x n array `a` whose columns have the reflectors.
inline HostMatrix read_with_reflectors(Arguments& args, Stored stored) {
  using namespace parameter;
  return apply_op(static_cast<Index>(stored), args.matrix(a, lda, args[m], args[n]));
}

// The kernels need reflectors in column-major order. So an operand whose view is an adjoint gets a second copy.
class ReflectorMatrix {
 public:
  // A routine needs the same kernels for all arguments, so `may_be_adjoint` must not depend on them.
  void plan(StepPlan& plan, Operand& operand, bool may_be_adjoint) {
    operand_ = &operand;
    operand.plan(plan.memory);
    if (may_be_adjoint) transposition_.plan(plan);
    if (is_adjoint()) plan.add(copy_, operand.host.rows, operand.host.cols);
  }

  const DeviceMatrix& columns() const { return is_adjoint() ? copy_ : operand_->device; }
  // The first follows the operand's upload, and the second precedes its download.
  void load(Range cols) {
    if (is_adjoint()) transposition_.copy(in_operand(cols), copy_.col_block(cols));
  }
  void store(Range cols) {
    if (is_adjoint()) transposition_.copy(copy_.col_block(cols).adjoint(), in_operand(cols).as_stored());
  }

  // For a triangle that is given, with reflectors in as many columns as `tau` has elements.
  Reflectors acquire(Run& run, const Operand& tau) {
    if (!is_finite(tau.host)) throw Declined(kNotFinite);
    run.device.operands.acquire(tau);
    const Range cols{0, tau.host.rows};
    const Operand given = operand_->col_block(cols);
    acquire_finite(run, given, given.host.with_form(Form::unit_triangular, given.host.lower));
    load(cols);
    return {columns(), tau.device};
  }

 private:
  bool is_adjoint() const { return operand_->host.transposed; }
  DeviceMatrix in_operand(Range cols) const { return operand_->device.col_block(cols).with_form(Form::general); }

  const Operand* operand_ = nullptr;
  DeviceMatrix copy_;
  Rearrangement transposition_;
};

// Multiplies C by a Q that it is given. Q on the right is conj(Q)^H on the left of the transpose, so that is the
// only case.
class QApplier : public Driver {
 public:
  // `given` is the part of C that Q reaches. The Q of an LQ is the adjoint of the product of its reflectors.
  QApplier(Arguments& args, const HostMatrix& vectors, const HostMatrix& given)
      : is_left_(args[parameter::side] == kLeft),
        adjoint_((read_adjoint(args) == is_left_) != vectors.transposed),
        vectors_{vectors},
        tau_{args.column(parameter::tau, vectors.cols)},
        c_(is_left_ ? given : given.transpose()) {}

  Workload workload() const override {
    return linear_workload(reflection_work(count(), c_.host()), Use::reads, vectors_.host, count(), c_.host());
  }

  void plan(StepPlan& plan) override {
    plan.add_products(std::max(c_.host().rows, c_.host().cols), count());
    reflectors_.plan(plan, vectors_, vectors_.host.transposed);
    tau_.plan(plan.memory);
    c_.plan(plan);
    qr_.plan(plan, c_.host().rows, count(), std::max(count(), c_.host().cols));
  }

  void run(Run& run) override {
    const Reflectors q = for_own_side(reflectors_.acquire(run, tau_));
    c_.transform(run, [&](const DeviceMatrix& block) { qr_.unmqr(q, adjoint_, block); });
  }

  Index finish_on_cpu(const CpuLapack& cpu) const override {
    return c_.repeat_on_cpu(cpu, parameter::c, is_left_ ? parameter::n : parameter::m);
  }

  void fill_trial() const override {
    fill_near_identity(vectors_.host);
    fill_tau(tau_.host);
    fill_at_random(c_.host());
  }

 protected:
  Index count() const { return vectors_.host.cols; }
  Reflectors for_own_side(const Reflectors& q) const { return {is_left_ ? q.stored : q.stored.conjugate(), q.tau}; }

  bool is_left_;
  bool adjoint_;
  Operand vectors_;
  ReflectorMatrix reflectors_;
  Operand tau_;
  RightHandSides c_;
  QrSteps qr_;
};

}  // namespace blastoff
