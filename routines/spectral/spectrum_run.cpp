#include "routines/spectral/spectrum_run.h"

#include <cmath>

#include "steps/divide_and_conquer/bisection.h"
#include "steps/factorizers.h"

namespace blastoff {
namespace {

// A arrives in `kLeftVectors`. A buffer whose reflectors have been applied is spare, for rearranging the vectors.
enum : std::size_t {
  kLeftVectors = LapackPlan::kOwn,
  kRightVectors,
  kTall,
  kTallTau,
  kSquare,
  kAdjoint,
  kRowOrder,
  kColOrder,
  kInverseRowOrder,
  kInverseColOrder,
  kReduction,
  kTree = kReduction + 3
};

// The largest element is scaled to this. Small ones then have as much room below as LAPACK's scaling leaves them.
int exponent_on_device(Precision precision) { return is_double(precision) ? 500 : 52; }

constexpr Index kSharesOfWork = 128;

void share_out_on(CopyPool& pool, Index count, const std::function<void(Range)>& work) {
  if (count == 0) return;
  std::vector<Block> pieces;
  for (const Range part : split(count, divide_up(count, kSharesOfWork))) pieces.push_back({part, {}});
  Allocating allocating;
  pool.run(std::move(pieces), [&](const Block& piece) { allocating.run([&] { work(piece.rows); }); });
  allocating.rethrow();
}

// What the call reads of A. The imaginary parts of a Hermitian diagonal are to be kept too.
HostMatrix input_of(const Spectrum& task) {
  return (task.is_svd() ? task.a : task.a.with_form(Form::triangular, task.a.lower)).as_stored();
}

}  // namespace

LapackPlan::Needs SpectrumRun::needs(const Spectrum& task, const LapackKernels& /*kernels*/) {
  const Precision precision = task.precision();
  const Index order = task.a.cols;
  const Index square = order * order * element_bytes(precision);
  const bool tall = task.a.rows > order;
  const Index larger_left = std::max(task.a.bytes(), task.left.bytes());
  const Index row_order = words_at({}, task.a.rows).bytes();
  const Index col_order = words_at({}, order).bytes();
  std::vector<Index> sizes{larger_left,
                           task.right.bytes(),
                           tall ? larger_left : 0,
                           tall ? order * element_bytes(precision) : 0,
                           square,
                           task.is_svd() ? square : 0,
                           row_order,
                           col_order,
                           row_order,
                           col_order};
  std::ranges::copy(Reduction::scratch_sizes(precision, order), std::back_inserter(sizes));
  sizes.insert(sizes.end(), 3,
               task.has_vectors() ? (order + 1) * (order + 1) * element_bytes(real_part(precision)) : 0);
  return {precision, task.a.rows, std::max(order + 1, task.left.cols), order, sizes};
}

SpectrumRun::SpectrumRun(const Conditions& conditions, const LapackKernels& kernels, const Spectrum& task,
                         LapackPlan plan, double largest, Ordering ordering)
    : Pipeline(conditions),
      kernels_(kernels),
      task_(task),
      plan_(std::move(plan)),
      ordering_(std::move(ordering)),
      exponent_(largest > 0 ? std::ilogb(largest) - exponent_on_device(task.precision()) : 0) {}

DeviceMatrix SpectrumRun::gapless(std::size_t buffer, Index rows, Index cols) const {
  return {buffers_[buffer], task_.precision(), rows, cols, rows};
}

Reflectors SpectrumRun::reflectors(const DeviceMatrix& stored, const DeviceMatrix& tau) {
  return {*resident_, *kernels_.qr, stored, tau, plan_.reflector_width, &buffers_[LapackPlan::kReflectors]};
}

Reflectors SpectrumRun::reflectors_of_qr() {
  return reflectors(gapless(kTall, task_.a.rows, task_.a.cols), gapless(kTallTau, task_.a.cols, 1));
}

void SpectrumRun::start() {
  buffers_ = reserve(plan_.buffer_sizes);
  resident_.emplace(*kernels_.gemm, *kernels_.triangles, compute_stream(0), &buffers_[LapackPlan::kProducts],
                    plan_.products);
  reduce();
  if (task_.overwrites_a()) save_a();  // The device is still busy.
  choose_values(download_diagonals());

  products_.emplace(device_.uploader, *resident_, real_part(task_.precision()), &buffers_[kTree]);
  const DeviceMatrix left = vectors_of_core(task_.is_svd() ? Side::left : Side::right, task_.left, kLeftVectors);
  const DeviceMatrix right = vectors_of_core(Side::right, task_.right, kRightVectors);
  if (right.cols > 0) {
    transform(reduction_->right(), right);
    download(right, restored_.cols, kAdjoint, task_.right);
  }
  if (left.cols > 0) {
    const Index order = task_.a.cols;
    transform(reduction_->left(), left.block({{0, order}, {0, std::min(order, left.cols)}}));
    if (is_tall()) reflectors_of_qr().apply({0, order}, false, left);
    download(left, restored_.rows, is_tall() ? kTall : kSquare, task_.left.col_block({0, left.cols}));
  }
}

DeviceAddress SpectrumRun::upload(const Permutation& permutation, std::size_t buffer) {
  if (permutation.empty()) return {};
  device_.uploader.push(words_at(buffers_[buffer], std::ssize(permutation)),
                        [copy = permutation](const Block& block, const HostMatrix& staged) {
                          std::copy_n(copy.begin() + block.rows.begin, block.rows.size, as_words(staged));
                        });
  return buffers_[buffer];
}

void SpectrumRun::reduce() {
  const Index order = task_.a.cols;
  const DeviceMatrix given = task_.a.copy_at(buffers_[kLeftVectors]);
  const DeviceMatrix square = gapless(kSquare, order, order);
  const DeviceMatrix scaled = is_tall() ? gapless(kTall, given.rows, order) : square;
  device_.uploader.push(task_.a, given);
  const ReductionKernels::Gather ordered{upload(ordering_.rows, kRowOrder), upload(ordering_.cols, kColOrder)};
  restored_ = {upload(inverse_of(ordering_.rows), kInverseRowOrder),
               upload(inverse_of(ordering_.cols), kInverseColOrder)};
  resident_->wait_for_uploads(device_.uploader);
  kernels_.reduction->copy(resident_->next(), given, scaled, ordered, -exponent_);
  if (is_tall()) {
    Reflectors qr = reflectors_of_qr();
    Traffic none;
    factor_qr(qr, scaled, none);
    kernels_.reduction->copy(resident_->next(), upper_of(scaled.square({0, order})), square);
  }
  const DeviceAddress adjoint = task_.is_svd() ? buffers_[kAdjoint] : DeviceAddress{};
  reduction_.emplace(*resident_, *kernels_.reduction, square, adjoint, &buffers_[kReduction]).run();
}

void SpectrumRun::save_a() {
  const HostMatrix input = input_of(task_);
  if (task_.workspace.bytes() < input.bytes())
    own_workspace_ = std::make_unique_for_overwrite<std::byte[]>(static_cast<std::size_t>(input.bytes()));
  const HostMatrix copy = input.copy_at(own_workspace_ ? own_workspace_.get() : task_.workspace.origin);
  device_.pool.run(CopyPool::pieces_of(input),
                   [&](const Block& piece) { gather(1, input.block(piece), copy.block(piece)); });
  saved_a_ = copy;
}

TwoDiagonals SpectrumRun::download_diagonals() {
  const DeviceMatrix from = reduction_->diagonals();
  diagonals_.resize(static_cast<std::size_t>(2 * from.rows));
  const HostMatrix to = from.copy_at(reinterpret_cast<std::byte*>(diagonals_.data()));
  device_.downloader.push(Download::merging(1, from, 0, to, Download::chunks_of(from)));
  device_.downloader.finish();

  TwoDiagonals matrix{{}, {}, task_.is_svd()};
  for (Index i = 0; i < to.rows; ++i) {
    matrix.main.push_back(load_scalar(to.precision, to.at(i, 0)).real());
    matrix.off.push_back(i + 1 < to.rows ? load_scalar(to.precision, to.at(i, 1)).real() : 0);
    if (!std::isfinite(matrix.main.back() + matrix.off.back()))
      throw std::runtime_error("a reduction that is not finite");
  }
  return matrix;
}

// Bounds apply to the values as the caller will see them.
void SpectrumRun::choose_values(const TwoDiagonals& matrix) {
  const ShareOut share_out = std::bind_front(share_out_on, std::ref(device_.pool));
  const std::vector<double>& estimates = tree_.emplace(matrix, share_out).values();
  values_ =
      refine_values(matrix, {estimates.begin(), estimates.begin() + task_.a.cols}, task_.precision(), share_out);
  for (double& value : values_) {
    value = std::ldexp(value, exponent_);
    if (!is_double(task_.precision())) value = static_cast<float>(value);
  }
  const auto count_up_to = [&](double bound) { return std::ranges::upper_bound(values_, bound) - values_.begin(); };
  const Subset& subset = task_.subset;
  chosen_ =
      subset.is_by_value ? Range::between(count_up_to(subset.above), count_up_to(subset.up_to)) : subset.places;
}

// Beyond the core's vectors come those of the identity.
DeviceMatrix SpectrumRun::vectors_of_core(Side side, const HostMatrix& wanted, std::size_t buffer) {
  const Index cols = task_.is_svd() ? wanted.cols : std::min(wanted.cols, chosen_.size);
  const DeviceMatrix result = gapless(buffer, wanted.rows, cols);
  if (cols == 0) return result;
  const DeviceMatrix core = products_->vectors(*tree_, side).block({{0, task_.a.cols}, chosen_});
  if (result.rows > core.rows) resident_->set_identity(result);
  kernels_.reduction->copy(resident_->next(), core, result.block({{0, core.rows}, {0, core.cols}}));
  return result;
}

void SpectrumRun::transform(const Reduction::Transformation& by, const DeviceMatrix& vectors) {
  const Range last_rows = Range::between(vectors.rows - by.stored.rows, vectors.rows);
  reflectors(by.stored, by.tau).apply({0, by.tau.rows}, false, vectors.row_block(last_rows));
}

void SpectrumRun::download(DeviceMatrix vectors, DeviceAddress row_order, std::size_t spare, const HostMatrix& to) {
  if (to.transposed || row_order.buffer != nullptr) {
    using Gather = ReductionKernels::Gather;
    const DeviceMatrix from = to.transposed ? vectors.adjoint() : vectors;
    vectors = gapless(spare, from.rows, from.cols);
    kernels_.reduction->copy(resident_->next(), from, vectors,
                             to.transposed ? Gather{{}, row_order} : Gather{row_order, {}});
  }
  device_.downloader.push(Download::merging(1, vectors, 0, to.as_stored(), Download::chunks_of(vectors)));
}

Returned SpectrumRun::conclude() {
  store_reals(values_.data() + chosen_.begin, task_.values.row_block({0, chosen_.size}));
  task_.info.set(0, 0);
  if (task_.found.address == nullptr) return {};
  task_.found.set(0, chosen_.size);
  // LAPACK gives the support only with the whole spectrum.
  const bool has_support = task_.left.cols == task_.a.cols && !task_.subset.is_by_value;
  for (Index i = 0; i < 2 * task_.a.cols && has_support; ++i) task_.support.set(i, i % 2 == 0 ? 1 : task_.a.rows);
  return {};
}

std::optional<Remainder> SpectrumRun::remaining_after(Index /*chunks_written*/) noexcept {
  if (saved_a_) merge(1, *saved_a_, 0, input_of(task_));
  return {};
}

}  // namespace blastoff
