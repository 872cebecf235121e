#include "steps/schur.h"

namespace blastoff {
namespace {

// The host's time grows with the cube of the window, and a larger window saves sweeps.
constexpr Index kDeflationWindow = 64;
constexpr Index kMostShiftPairs = 27;
// After deflating this many, another window is likely to deflate more without a sweep.
constexpr Index kEnoughToSkipSweep = 16;
constexpr int kStallsBetweenExceptions = 6;
constexpr int kMostStalls = 120;

enum Memory : std::size_t { kDiagonals, kFetched, kToSend };

}  // namespace

void SchurIteration::plan(StepPlan& plan, Index order, Wanted wanted) {
  blas_ = &plan.blas;
  kernels_ = plan.kernels<BulgeKernels>();
  plain_copy_.plan(plan);
  order_ = order;
  wanted_ = wanted;
  const Index window = std::min(order, kDeflationWindow);
  plan.add(both_, (wanted == Wanted::vectors ? order : 1) + order + 1, order);
  plan.add(product_, both_.rows, window);
  plan.add(deflated_, window, 2 * window + 1);
  plan.memory.add(shifts_, complex_of(plan.precision), 2 * kMostShiftPairs, 1);
  plan.memory.add(moves_, BulgeKernels::scratch_bytes(plan.precision, shifts_.rows));
}

DeviceMatrix SchurIteration::form() const {
  DeviceMatrix h = both_.row_block({both_.rows - order_ - 1, order_});
  h.diagonal = 0;
  return h;
}

Index SchurIteration::first_row(Range unreduced) const {
  return wanted_ == Wanted::values ? unreduced.begin : wanted_ == Wanted::form ? 0 : -order_;
}

std::vector<Scalar> SchurIteration::run(Device& device, const DeviceMatrix& hessenberg, Range active) {
  device_ = &device;
  const DeviceMatrix h = form();
  // Below its first row, H is triangular.
  plain_copy_.copy(hessenberg.row_block({0, 1}), h.row_block({0, 1}));
  if (order_ > 1) plain_copy_.copy(hessenberg.row_block({1, order_ - 1}).upper(), h.row_block({1, order_ - 1}));

  const auto elements = std::bind_front(&SchurIteration::on_host, this);
  for (int stalls = 0; active.size > 0;) {
    fetch_diagonals(active.end());
    Range unreduced = last_unreduced(elements, active, h.precision);
    const Index top = unreduced.begin;
    if (top > active.begin && elements(top, top - 1) != 0.0) blas_->clear(h.block({{top, 1}, {top - 1, 1}}));

    Deflation deflation = deflate(unreduced);
    active.size -= deflation.count;
    unreduced.size -= deflation.count;
    stalls = deflation.count > 0 ? 0 : stalls + 1;
    if (stalls > kMostStalls) throw Declined(kNoConvergence);
    if (deflation.count >= kEnoughToSkipSweep || unreduced.size <= kDeflationWindow) continue;

    deflation.shifts.resize(std::min<std::size_t>(deflation.shifts.size(), kMostShiftPairs));
    if (stalls > 0 && stalls % kStallsBetweenExceptions == 0) {
      Index row = unreduced.end() + 1;
      for (ShiftPair& pair : deflation.shifts) pair = exceptional_shifts(elements, row -= 2);
    }
    sweep(unreduced, deflation.shifts);
  }
  fetch_diagonals(order_);
  return eigenvalues_of(elements, order_);
}

Deflation SchurIteration::deflate(Range unreduced) {
  if (unreduced.size == 1) return {1, {}};
  const DeviceMatrix h = form();
  const Index size = std::min(unreduced.size, kDeflationWindow);
  const Range window{unreduced.end() - size, size};
  const bool has_spike = window.begin > unreduced.begin;
  const HostMatrix given = in_memory(memory_[kFetched], h.precision, size, size);
  const HostMatrix result = in_memory(memory_[kToSend], h.precision, size, 2 * size + 1);
  fetch(h.square(window), given);
  Deflation deflation = deflate_early(given, has_spike ? on_host(window.begin, window.begin - 1) : 0, result);
  if (deflation.count == 0) return deflation;

  const DeviceMatrix sent = reshaped(deflated_, result.rows, result.cols);
  send(result, sent);
  const Index spikes = has_spike ? 1 : 0;
  plain_copy_.copy(sent.col_block({1 - spikes, size + spikes}),
                   h.block({window, {window.begin - spikes, size + spikes}}));

  // The rows above the window become H V, and the columns beside it V^H H.
  const DeviceMatrix basis = sent.col_block({1 + size, size});
  const auto replace = [&](const DeviceMatrix& part, const DeviceMatrix& left, const DeviceMatrix& right) {
    if (part.bytes() == 0) return;
    const DeviceMatrix product = reshaped(product_, part.rows, part.cols);
    blas_->multiply(left, right, product, Accumulate::no);
    plain_copy_.copy(product, part);
  };
  const DeviceMatrix above = h.block({Range::between(first_row(unreduced), window.begin), window});
  const DeviceMatrix beside = h.block({window, Range::between(window.end(), end_col(unreduced))});
  replace(above, above, basis);
  replace(beside, basis.adjoint(), beside);
  return deflation;
}

void SchurIteration::sweep(Range unreduced, const std::vector<ShiftPair>& shifts) {
  const DeviceMatrix on_device = shifts_.row_block({0, 2 * std::ssize(shifts)});
  const HostMatrix column = in_memory(memory_[kToSend], on_device.precision, on_device.rows, 1);
  for (Index i = 0; i < column.rows; ++i)
    store_scalar(column.precision, column.at(i, 0), shifts.data()[i / 2].data()[i % 2]);
  send(column, on_device);
  kernels_->sweep(blas_->next(), {form(), unreduced, first_row(unreduced), end_col(unreduced), on_device, moves_});
}

void SchurIteration::fetch_diagonals(Index count) {
  const DeviceMatrix h = form();
  const DeviceMatrix gathered = reshaped(product_, 3, count);
  plain_copy_.copy({h.at(-1, 0), h.precision, 3, count, h.ld + 1}, gathered);
  diagonals_ = in_memory(memory_[kDiagonals], h.precision, 3, count);
  fetch(gathered, diagonals_);
}

HostMatrix SchurIteration::in_memory(std::vector<Scalar>& memory, Precision precision, Index rows,
                                     Index cols) const {
  memory.resize(static_cast<std::size_t>(rows * cols));
  return {reinterpret_cast<std::byte*>(memory.data()), precision, rows, cols, rows};
}

void SchurIteration::fetch(const DeviceMatrix& from, const HostMatrix& to) {
  device_->downloader.fetch_in_order(blas_->queue(), from, [&](const Block& block, const HostMatrix& staged) {
    merge(1, staged, 0, to.block(block));
  });
}

void SchurIteration::send(const HostMatrix& from, const DeviceMatrix& to) {
  device_->uploader.send_in_order(blas_->queue(), to, [&](const Block& block, const HostMatrix& staged) {
    gather(1, from.block(block), staged);
  });
}

}  // namespace blastoff
