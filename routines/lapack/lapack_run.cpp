#include "routines/lapack/lapack_run.h"

#include <cmath>

#include "routines/lapack/lapack_input.h"
#include "steps/inverse.h"

namespace blastoff {
namespace {

// A solve is a chain of dependent kernels, and only this many columns fill the device during each.
constexpr Index kSidesAtOnce = 4096;
constexpr Index kMostSideBlocks = 8;

// `kSmall` has the pivots or tau, and `kSpare` is for an inverse or for LU's mail.
enum : std::size_t { kMatrix = LapackPlan::kOwn, kSides, kSmall, kSpare };

// Ends the launches, once the downloads have shown that the rest would mean nothing.
struct NotPositiveDefinite : std::exception {};

// Inverses and blocks of reflectors are multiplied with the zeros beside their triangles, where an infinity would
// spread further than in LAPACK.
bool multiplies_zeros(const Factorization& task) { return task.use == Use::invert || task.factors == Factors::qr; }

// Of reflectors, only what is below the diagonal of their own columns counts.
bool is_finite(const Factorization& task, Block block) {
  if (task.factors != Factors::qr || task.factorizes) return std::isfinite(largest_size(task.a.block(block)));
  block.cols = Range::between(block.cols.begin, std::min(block.cols.end(), task.order));
  return std::isfinite(largest_size(unit_lower_of(task.a).block(block)));
}

void lower_to(std::atomic<Index>& least, Index other) {
  Index seen = least;
  while (other < seen && !least.compare_exchange_weak(seen, other)) {
  }
}

}  // namespace

LapackPlan::Needs LapackRun::needs(const Factorization& task, const LapackKernels& kernels) {
  const Index mail_bytes = task.factorizes && kernels.lu != nullptr ? kernels.lu->mail_bytes() : 0;
  return {
      task.precision(),
      task.a.rows,
      std::max(task.a.cols, task.b.cols),
      task.order,
      {task.a.bytes(), task.b.bytes(), task.tau.bytes(), task.use == Use::invert ? task.a.bytes() : mail_bytes}};
}

LapackRun::LapackRun(const Conditions& conditions, const LapackKernels& kernels, const Factorization& task,
                     LapackPlan plan)
    : Pipeline(conditions),
      kernels_(kernels),
      task_(task),
      plan_(std::move(plan)),
      writer_(device_.downloader),
      output_a_{task.lines_of_a(), &Progress::a_lines, std::bind_front(&LapackRun::write_a, this)},
      output_b_{{task.b}, &Progress::b_columns, std::bind_front(&LapackRun::write_b, this)} {
  if (task.factorizes && task.reports_bad_pivots())
    output_a_.check = std::bind_front(&LapackRun::find_bad_pivot, this);
  if (task.operation == Operation::geqrf)
    output_a_.check = [this](const Block& chunk, const HostMatrix&) { require_finite_columns(chunk.cols.end()); };
}

void LapackRun::start() {
  buffers_ = reserve(plan_.buffer_sizes);
  a_ = task_.a.copy_at(buffers_[kMatrix]);
  tau_ = task_.tau.copy_at(buffers_[kSmall]);
  resident_.emplace(*kernels_.gemm, *kernels_.triangles, compute_stream(0), &buffers_[LapackPlan::kProducts],
                    plan_.products);
  if (kernels_.qr != nullptr) {
    reflectors_.emplace(*resident_, *kernels_.qr, a_, tau_, plan_.reflector_width,
                        &buffers_[LapackPlan::kReflectors]);
  }

  try {
    task_.factorizes ? factor() : upload_factors();
  } catch (const NotPositiveDefinite&) {
    return writer_.push(Download{});  // It waits for the commands so far.
  }
  if (task_.use == Use::invert) {
    writer_.push(output_a_, invert(*resident_, task_.factors, a_, buffers_[kSpare]), {0, a_.cols});
  } else if (task_.use == Use::form_q) {
    reflectors_->form_q();
    writer_.push(output_a_, a_.origin, {0, a_.cols});
  } else if (const Index sides = task_.b.cols; sides > 0) {
    const Index width = even_part(sides, std::max(kSidesAtOnce, sides / kMostSideBlocks), kDiagonalBlock);
    for (const Range cols : split(sides, width)) use_on_columns(cols);
  }
}

void LapackRun::upload(const HostMatrix& from, const DeviceMatrix& to) {
  device_.uploader.push(from, to);
  resident_->wait_for_uploads(device_.uploader);
}

// Each piece is scanned while it is in the cache.
void LapackRun::upload_a(const Block& part) {
  if (!multiplies_zeros(task_)) return upload(task_.a.block(part), a_.block(part));
  device_.uploader.push(a_.block(part), [this, part](const Block& piece, const HostMatrix& staged) {
    const Block block = piece.inside(part);
    if (!is_finite(task_, block)) lower_to(first_non_finite_, block.cols.begin);
    gather(1, task_.a.block(block), staged);
  });
  resident_->wait_for_uploads(device_.uploader);
}

void LapackRun::require_finite_columns(Index end) const {
  if (first_non_finite_ < end) throw BetterOnCpu(kNotFinite);
}

void LapackRun::upload_factors() {
  if (kernels_.qr != nullptr) {
    if (std::isinf(largest_size(task_.tau))) throw BetterOnCpu(kNotFinite);
    device_.uploader.push(task_.tau, tau_);
  }
  if (kernels_.lu != nullptr) {
    device_.uploader.push(words_at(tau_.origin, task_.order), [this](const Block& block, const HostMatrix& staged) {
      for (Index i = 0; i < block.rows.size; ++i)
        as_words(staged)[i] = static_cast<std::int32_t>(task_.pivots[block.rows.begin + i] - 1);
    });
  }
  upload_a({{0, a_.rows}, {0, a_.cols}});
  require_finite_columns(a_.cols);
}

void LapackRun::factor() {
  if (task_.factors == Factors::lu) {
    resident_->clear(words_at(buffers_[kSpare], kernels_.lu->mail_bytes() / 4));
    factor_lu(*resident_, *kernels_.lu, a_, tau_.origin, buffers_[kSpare], *this);
  }
  if (task_.factors == Factors::cholesky) factor_cholesky(*resident_, *kernels_.cholesky, as_lower(a_), *this);
  if (task_.factors == Factors::qr) factor_qr(*reflectors_, a_, *this);
}

void LapackRun::need_columns(Index end) {
  const Range cols = Range::between(columns_sent_, end);
  if (cols.size == 0) return;
  if (task_.factors == Factors::cholesky && bad_pivot_ != kNone) throw NotPositiveDefinite();
  columns_sent_ = end;
  const bool as_rows = task_.factors == Factors::cholesky && !a_.lower;
  const Block part = as_rows ? Block{cols, {0, a_.cols}} : Block{{0, a_.rows}, cols};
  upload_a(part);
}

// The pivots or tau go first, since the columns are of no use without them. The first rows of an upper triangle's
// factor hold its first columns.
void LapackRun::finished_columns(Index end) {
  const Range cols = Range::between(std::exchange(columns_finished_, end), end);
  if (cols.size == 0) return;
  if (task_.factors == Factors::lu) {
    download_pivots();
  } else if (task_.factors == Factors::qr && cols.begin < task_.order) {
    const DeviceMatrix part = tau_.row_block(cols);
    writer_.push(Download::merging(1, part, 0, task_.tau.row_block(cols), Download::chunks_of(part)));
  }
  writer_.push(output_a_, a_.origin, cols);
}

void LapackRun::download_pivots() {
  const DeviceMatrix gave_up = words_at(buffers_[kSpare], 1);
  const auto require_zero = [this](const Block&, const HostMatrix& staged) {
    if (*as_words(staged) == 0) return;
    kernels_.lu->keep_groups_apart();
    throw BetterOnCpu("the device did not run a panel's work-groups together");
  };
  writer_.push({gave_up, Download::chunks_of(gave_up), [](const Block&, const HostMatrix&) {}, {}, require_zero});

  const DeviceMatrix pivots = words_at(tau_.origin, task_.order);
  writer_.push({pivots, Download::chunks_of(pivots), [this](const Block& block, const HostMatrix& staged) {
                  for (Index i = 0; i < block.rows.size; ++i)
                    task_.pivots.set(block.rows.begin + i, as_words(staged)[i] + 1);
                }});
}

void LapackRun::use_on_columns(Range cols) {
  const DeviceMatrix b = task_.b.copy_at(buffers_[kSides]).col_block(cols);
  const Range all{0, task_.order};
  const bool plain = task_.op == kNoTranspose;
  upload(task_.b.col_block(cols), b);
  if (kernels_.lu != nullptr && plain) kernels_.lu->swap_rows(resident_->next(), b, tau_.origin, all, false);
  if (reflectors_) reflectors_->apply(all, task_.use == Use::solve || !plain, b);
  if (task_.use == Use::solve)
    for_each_triangle(task_, a_,
                      [&](const DeviceMatrix& triangle) { resident_->solve(triangle, b.row_block(all)); });
  if (kernels_.lu != nullptr && !plain) kernels_.lu->swap_rows(resident_->next(), b, tau_.origin, all, true);
  writer_.push(output_b_, buffers_[kSides], cols);
}

void LapackRun::find_bad_pivot(const Block& chunk, const HostMatrix& staged) {
  const Index end = std::min(chunk.rows.end(), chunk.cols.end());
  for (Index i = std::max(chunk.rows.begin, chunk.cols.begin); i < end && bad_pivot_ == kNone; ++i) {
    const Scalar pivot = load_scalar(staged.precision, staged.at(i - chunk.rows.begin, i - chunk.cols.begin));
    // Reference LAPACK reports it and OpenBLAS does not. Programs rely on either.
    if (task_.factors == Factors::cholesky && std::isnan(pivot.real())) throw BetterOnCpu("a pivot is NaN");
    if (task_.is_bad_pivot(pivot)) bad_pivot_ = i;
  }
}

// Cholesky's factorization ends at a bad pivot.
void LapackRun::write_a(const Block& block, const HostMatrix& staged) const {
  const HostMatrix to = output_a_.lines.matrix.as_stored().block(block);
  const Index bad = task_.factors == Factors::cholesky ? bad_pivot_.load() : kNone;
  const Index good_columns = std::clamp<Index>(bad - block.cols.begin, 0, to.cols);
  merge(1, staged, 0, to.col_block({0, good_columns}));
  if (good_columns == to.cols || bad < block.cols.begin) return;
  const Block last{{0, std::clamp<Index>(bad + 1 - block.rows.begin, 0, to.rows)}, {good_columns, 1}};
  merge(1, staged.block(last), 0, to.block(last));
}

void LapackRun::write_b(const Block& block, const HostMatrix& staged) const {
  if (bad_pivot_ == kNone) merge(1, staged, 0, task_.b.as_stored().block(block));
}

Returned LapackRun::conclude() {
  if (task_.operation == Operation::getri) {
    // Made on the device, these would come before writes that the CPU could not then take over from.
    std::vector<Block> pieces;
    for (const Range rows : split(a_.rows, kDiagonalBlock)) pieces.push_back({rows, {0, a_.cols}});
    device_.pool.run(std::move(pieces), [this](const Block& piece) {
      swap_rows(task_.a.block(piece).transpose(), task_.pivots, {0, task_.order}, true);
    });
  }
  task_.info.set(0, bad_pivot_ == kNone ? 0 : bad_pivot_ + 1);
  return {};
}

std::optional<Remainder> LapackRun::remaining_after(Index chunks_written) noexcept {
  Factorization rest = task_;
  rest.done = writer_.settle(chunks_written);
  if (!rest.done.any()) return {};
  return Remainder{rest};
}

}  // namespace blastoff
