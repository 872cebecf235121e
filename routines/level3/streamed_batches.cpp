// On the device, one operand of a bundle is its matrices side by side: a single matrix of count * cols columns.
#include "routines/level3/streamed_batches.h"

namespace blastoff {
namespace {

using Sizes = BundleBuffers<Index>;

constexpr std::size_t kSets = 4;
constexpr Index kLargestBuffer = Index{128} << 20;
constexpr Index kBundleBufferBytes = Index{32} << 20;

Sizes sizes_of_one(const Update& update, const Packing& packing) {
  return {update.a.bytes(), update.b.bytes(), update.c.bytes(),
          packing.bytes_of_a(update.precision(), update.c.rows, update.depth()),
          packing.bytes_of_b(update.precision(), update.depth(), update.c.cols)};
}

Index largest_of(const Sizes& sizes) {
  return std::max({sizes.a, sizes.b, sizes.c, sizes.packed_a, sizes.packed_b});
}

// Every buffer gets the same allowance, so batches of any shapes fit together.
Index allowance(const MemoryLimits& limits) {
  return std::min({kLargestBuffer, limits.buffer_bytes, limits.total_bytes / (Index{kSets} * Sizes::kCount)});
}

// The results of a bundle of several fit one chunk, so that after a failure they are all written or none is.
Index bundle_size(const Batch& batch, const Packing& packing, const MemoryLimits& limits) {
  const Sizes sizes = sizes_of_one(batch.pattern, packing);
  const Index by_memory = std::min(kBundleBufferBytes, allowance(limits)) / largest_of(sizes);
  return std::clamp<Index>(std::min(by_memory, StagingRing::kSlotBytes / sizes.c), 1, batch.products.size);
}

DeviceMatrix side_by_side(const HostMatrix& one, Index count, DeviceAddress address) {
  DeviceMatrix all = one.as_stored().copy_at(address);
  all.cols *= count;
  return all;
}

// Calls visit(product, block of it, staged block) for each product that a block of a side-by-side matrix touches.
template <class Visitor>
void for_each_product(const HostMatrix& pattern, Index first_product, const Block& block, const HostMatrix& staged,
                      Visitor visit) {
  const Index width = pattern.as_stored().cols;
  for (Index col = block.cols.begin; col < block.cols.end();) {
    const Range cols{col % width, std::min(width - col % width, block.cols.end() - col)};
    visit(first_product + col / width, Block{block.rows, cols},
          staged.col_block({col - block.cols.begin, cols.size}));
    col += cols.size;
  }
}

}  // namespace

bool StreamedBatches::takes(const Batch& batch, const Packing& packing, const MemoryLimits& limits) {
  return batch.pattern.has_product() && largest_of(sizes_of_one(batch.pattern, packing)) <= allowance(limits);
}

void StreamedBatches::start() {
  Sizes largest;
  for (const Batch& batch : batches_) {
    chunks_.push_back(Download::chunks_of(batch.pattern.c));
    Sizes one = sizes_of_one(batch.pattern, kernels_.packing());
    const Index count = bundle_size(batch, kernels_.packing(), limits_);
    for (Index i = 0; i < Sizes::kCount; ++i)
      *largest.all()[i] = std::max(*largest.all()[i], count * *one.all()[i]);
  }
  std::array<BundleBuffers<DeviceAddress>, kSets> sets;
  MemoryPlan memory;
  for (BundleBuffers<DeviceAddress>& set : sets) {
    for (Index i = 0; i < Sizes::kCount; ++i) memory.add(*set.all()[i], *largest.all()[i]);
  }
  allocate(memory);

  std::size_t number = 0;
  for (const Batch& batch : batches_) {
    const Index count = bundle_size(batch, kernels_.packing(), limits_);
    Batch bundle = batch;
    for (Index first = batch.products.begin; first < batch.products.end(); first += count, ++number) {
      bundle.products = {first, std::min(count, batch.products.end() - first)};
      start_bundle(bundle, sets[number % kSets], number);
    }
  }
}

void StreamedBatches::start_bundle(const Batch& bundle, const BundleBuffers<DeviceAddress>& set,
                                   std::size_t number) {
  Turn& turn = begin_turn(kSets, 1);
  const Update& pattern = bundle.pattern;
  const Index first = bundle.products.begin;
  const Index count = bundle.products.size;
  const auto upload = [&](const HostMatrix& operand, const Origins& origins, DeviceAddress to) {
    device_.uploader.push(side_by_side(operand, count, to), [=](const Block& block, const HostMatrix& staged) {
      for_each_product(operand, first, block, staged,
                       [&](Index product, const Block& part, const HostMatrix& into) {
                         gather(1, origins.of(operand, product).as_stored().block(part), into);
                       });
    });
  };
  upload(pattern.a, bundle.a, set.a);
  upload(pattern.b, bundle.b, set.b);

  const auto write = [=, c = pattern.c, origins = bundle.c, alpha = pattern.alpha, beta = pattern.beta](
                         const Block& block, const HostMatrix& staged) {
    for_each_product(c, first, block, staged, [&](Index product, const Block& part, const HostMatrix& from) {
      merge(alpha, from, beta, origins.of(c, product).block(part));
    });
  };
  const DeviceMatrix a = pattern.a.copy_at(set.a);
  const DeviceMatrix b = pattern.b.copy_at(set.b);
  const GemmKernels::Product product{set.packed_a,   set.packed_b, pattern.depth(), pattern.c.copy_at(set.c),
                                     Accumulate::no, count};
  const DeviceMatrix results = side_by_side(pattern.c, count, set.c);
  device_.uploader.then([=, this, &turn](const cl::Event& uploaded) {
    const Stream stream = compute_stream(number, uploaded);
    kernels_.pack_a(stream, a, product.packed_a, count);
    kernels_.pack_b(stream.in_order(), b, product.packed_b, count);
    const cl::Event done = kernels_.multiply(stream.in_order(), product);
    Download download{results, Download::chunks_of(results), write};
    if (verify_) download.check = std::bind_front(&StreamedBatches::check, this, bundle);
    launched(turn, done, std::move(download));
  });
}

void StreamedBatches::check(const Batch& bundle, const Block& chunk, const HostMatrix& staged) {
  const auto check_part = [&](Index product, const Block& part, const HostMatrix& result) {
    if (part.rows.begin == 0 && part.cols.begin == 0) {
      const Update update = bundle.at(product);
      check_.emplace(device_.pool, std::vector<Term>{{1, update.a, update.b}},
                     Arithmetic{update.precision(), kernels_.variant().sum_type, 1});
    }
    check_->require(part, result);
  };
  for_each_product(bundle.pattern.c, bundle.products.begin, chunk, staged, check_part);
}

bool StreamedBatches::settle(Index chunks_written) noexcept {
  if (chunks_written == 0) return false;
  // Find the bundle that has the last written chunk.
  auto batch = batches_.begin();
  auto chunks = chunks_.begin();
  Update last_product;
  while (true) {
    last_product = batch->at(batch->products.begin);
    const Index count = bundle_size(*batch, kernels_.packing(), limits_);
    batch->products = Range::between(batch->products.begin + count, batch->products.end());
    if (chunks_written <= std::ssize(*chunks)) break;
    chunks_written -= std::ssize(*chunks);
    if (batch->products.size > 0) continue;
    ++batch;
    ++chunks;
  }
  chunks_.front().swap(*chunks);
  chunks_.erase(chunks_.begin() + 1, chunks_.end());
  drop_written(chunks_, chunks_written);
  std::erase_if(batches_, [](const Batch& each) { return each.products.size == 0; });
  remainder_ = {last_product, std::move(chunks_), std::move(batches_)};
  return true;
}

}  // namespace blastoff
