#include "routines/level3/streamed_update.h"

#include "core/slices.h"

namespace blastoff {

StreamedUpdate::StreamedUpdate(const Conditions& conditions, GemmKernels& kernels, TriangleKernel* triangles,
                               const UpdatePlan& plan, Remainder& remainder)
    : Pipeline(conditions),
      remainder_(remainder),
      kernels_(kernels),
      triangles_(triangles),
      update_(std::get<Update>(remainder.task)),
      plan_(plan),
      input_factor_(1),
      output_factor_(update_.alpha) {
  const Update& update = update_;
  if (update.second && update.second->alpha != update.alpha) std::swap(input_factor_, output_factor_);
  if (!verify_) return;
  std::vector<Term> terms{{input_factor_, update.a, update.b}};
  if (update.second) terms.push_back({std::conj(input_factor_), update.second->a, update.second->b});
  // A slice is stored, and then the sum of the slices.
  const Index stores =
      2 * std::ssize(terms) * std::ssize(plan.slabs()) + (triangles != nullptr ? kDiagonalBlock : 0);
  check_.emplace(device_.pool, std::move(terms),
                 Arithmetic{update.precision(), kernels.variant().sum_type, stores});
}

void StreamedUpdate::start() {
  list_chunks();
  UpdateBuffers buffers;
  MemoryPlan memory = plan_.memory_for(buffers);
  MemoryPlan with_slices = memory;
  with_slices.add(slice_sums_, wanted_slice_bytes());
  if (with_slices.fits(limits_)) {
    slice_bytes_ = wanted_slice_bytes();
    memory = std::move(with_slices);
  }
  // A scaled A, and the operand that a triangular product overwrites, are not what is kept.
  const auto kept = [&](const HostMatrix& input, const HostMatrix& other,
                        DeviceAddress UpdateBuffers::Inputs::* buffer) {
    const bool is_usable = !update_.second && !other.is_triangular();
    return is_usable ? use_kept(input, memory, {&(buffers.inputs[0].*buffer), &(buffers.inputs[1].*buffer)})
                     : std::nullopt;
  };
  const std::optional<DeviceMatrix> kept_a = kept(update_.a, update_.b, &UpdateBuffers::Inputs::a);
  const std::optional<DeviceMatrix> kept_b = plan_.b_is_a() ? (kept_a ? device_.kept.find(update_.b) : std::nullopt)
                                                            : kept(update_.b, update_.a, &UpdateBuffers::Inputs::b);
  allocate(memory);
  const std::vector<Range> slabs = plan_.slabs();
  std::size_t block_number = 0;
  std::size_t pass_number = 0;

  for (const Block& block : plan_.blocks()) {
    const Update part = update_.restricted_to(block);
    const std::vector<Step> steps = plan_.steps(block);
    const DeviceMatrix c = part.c.copy_at(buffers.outputs[block_number++ % plan_.output_buffers()]);
    for (const Range slab : slabs) {
      const UpdateBuffers::Inputs& set = buffers.inputs[pass_number++ % plan_.input_sets()];
      const auto slab_of = [&](const HostMatrix& whole, DeviceAddress UpdateBuffers::Inputs::* buffer) {
        const HostMatrix host = whole.col_block(slab);
        return Operand{host, Access::read,
                       plan_.shares_raw_buffer(whole) ? whole.copy_at(buffers.inputs[0].*buffer).col_block(slab)
                                                      : host.copy_at(set.*buffer)};
      };
      const Pass pass{kept_a ? Operand{update_.a, Access::read, *kept_a, true}.block({block.rows, slab})
                             : slab_of(part.a, &UpdateBuffers::Inputs::a),
                      kept_b ? Operand{update_.b, Access::read, *kept_b, true}.block({slab, block.cols})
                             : slab_of(part.b.transpose(),
                                       plan_.b_is_a() ? &UpdateBuffers::Inputs::a : &UpdateBuffers::Inputs::b)
                                   .transpose(),
                      c,
                      set.packed_a,
                      set.packed_b,
                      slab.begin == 0,
                      slab.end() == update_.depth(),
                      block};
      start_pass(pass, steps);
    }
  }
}

Index StreamedUpdate::wanted_slice_bytes() const {
  const Precision precision = update_.precision();
  const Index tiles = kernels_.packing().tiles(precision, update_.c.rows, update_.c.cols);
  const Index depth = plan_.slabs().front().size * reals_per_element(precision);
  const Index slices = streamed_slices(tiles_to_fill(device_.info.compute_units), tiles, depth);
  // Passes over different blocks end on different queues, where they could not share the room.
  if (slices < 2 || triangles_ != nullptr || plan_.output_buffers() > 1) return 0;
  return slices * tiles * kernels_.packing().tile_bytes(precision);
}

void StreamedUpdate::start_pass(const Pass& pass, const std::vector<Step>& steps) {
  Turn& turn = begin_turn(plan_.input_sets(), steps.size());
  for (std::size_t i = 0; i < steps.size(); ++i) {
    const Step step = steps[i];
    acquire_rows(pass.a, step.a_panel, input_factor_);
    if (!plan_.b_is_a()) acquire_rows(pass.b.transpose(), step.b_panel, 1);
    device_.operands.on_arrival(
        [this, &turn, pass, step, i, is_last = i + 1 == steps.size()](const cl::Event& uploaded) {
          // A tile keeps its queue from slab to slab, which orders its sums.
          const cl::Event computed = compute(pass, step, is_last, compute_stream(i, uploaded));
          std::optional<Download> download;
          if (pass.last_slab && !step.tile.empty()) download = download_of(pass, step.tile);
          launched(turn, computed, std::move(download));
        });
  }
}

void StreamedUpdate::acquire_rows(const Operand& operand, Range panel, Scalar factor) {
  const HostMatrix& from = operand.host;
  if (panel.size == 0) return;
  if (!from.is_structured() || from.is_triangular()) {
    device_.operands.acquire(operand.row_block(panel), factor);
    return;
  }

  // Of symmetric rows, an element came already if its mirror image is in an earlier slab or panel.
  const Range slab{-from.diagonal, from.cols};
  if (panel.begin < slab.begin) return;
  const bool is_below_slab = panel.begin >= slab.end();
  Block block{panel, is_below_slab ? slab : Range::between(panel.begin, slab.end())};
  if (from.lower != is_below_slab) block = block.transpose();
  block.cols.begin -= slab.begin;
  device_.operands.acquire(operand.block(block), factor);
}

// Packs the step's panels and computes its tile. Returns the last kernel, or null if there is no tile. Only the
// last tile is sliced, since it has the room to itself.
cl::Event StreamedUpdate::compute(const Pass& pass, const Step& step, bool is_last, const Stream& stream) {
  const Block& tile = step.tile;
  const Index depth = pass.a.device.cols;
  const DeviceMatrix c = pass.c.block(tile);
  const auto bytes_of_a = [&](Index rows) { return kernels_.packing().bytes_of_a(c.precision, rows, depth); };
  const auto bytes_of_b = [&](Index cols) { return kernels_.packing().bytes_of_b(c.precision, depth, cols); };
  const auto flip = [&](const DeviceMatrix& matrix) {
    return c.form == Form::hermitian ? matrix.transpose().conjugate() : matrix.transpose();
  };

  GemmKernels::Product product{
      .depth = depth,
      .c = c,
      .accumulate = pass.first_slab ? Accumulate::no : Accumulate::add,
      .keeps_to_triangle = c.is_structured() && !verify_};  // Checks cover whole rectangles.
  if (!tile.empty() && triangles_ != nullptr) {
    if (pass.a.device.is_triangular()) {
      triangles_->multiply(stream, pass.a.device.square(tile.rows), pass.b.device.block(tile), c);
      product.triangular_a = pass.a.device.row_block(tile.rows);
    } else {
      triangles_->multiply(stream, pass.b.device.square(tile.cols).transpose(),
                           pass.a.device.block(tile).transpose(), c.transpose());
      product.triangular_b = pass.b.device.col_block(tile.cols);
    }
    product.accumulate = Accumulate::add;
  }

  cl::Event computed;
  for (Index term = 0; term < (update_.second ? 2 : 1); ++term) {
    const DeviceMatrix a = term == 0 ? pass.a.device : flip(pass.b.device);
    const DeviceMatrix b = term == 0 ? pass.b.device : flip(pass.a.device);
    const DeviceAddress packed_a = pass.packed_a + term * bytes_of_a(a.rows);
    const DeviceAddress packed_b = pass.packed_b + term * bytes_of_b(b.cols);
    cl::Event packed;
    if (step.a_panel.size > 0)
      packed = kernels_.pack_a(stream, a.row_block(step.a_panel), packed_a + bytes_of_a(step.a_panel.begin));
    if (step.b_panel.size > 0)
      packed = kernels_.pack_b(stream, b.col_block(step.b_panel), packed_b + bytes_of_b(step.b_panel.begin));
    if (!tile.empty()) wait_for_earlier_packs(stream);
    packs_.push_back(packed);
    if (tile.empty()) break;
    product.packed_a = packed_a + bytes_of_a(tile.rows.begin);
    product.packed_b = packed_b + bytes_of_b(tile.cols.begin);
    computed = kernels_.multiply(stream.in_order(), product, slice_sums_, is_last ? slice_bytes_ : 0);
    product.accumulate = Accumulate::add;
  }
  return computed;
}

// The other panels of a tile were packed on other queues. NVIDIA's driver stops overlapping the kernels of queues
// that wait for each other, so packs that are over, as most are, are not waited for.
void StreamedUpdate::wait_for_earlier_packs(const Stream& stream) {
  std::erase_if(packs_, is_complete);
  if (packs_.empty()) return;
  cl::Event barrier;
  stream.queue.enqueueBarrierWithWaitList(&packs_, &barrier);
  stream.record(barrier);
}

Download StreamedUpdate::download_of(const Pass& pass, const Block& tile) {
  const Block in_c = tile.inside(pass.block);
  Download download =
      Download::merging(output_factor_, pass.c.block(tile), update_.beta, update_.c.block(in_c), chunks_of(in_c));
  // Pages are quickest to get in long runs, so the first tile in some columns gets them for all. An output
  // that is also an input has them.
  if (!update_.c.is_structured())
    download.touch_first =
        in_c.rows.begin == 0 && triangles_ == nullptr ? update_.c.col_block(in_c.cols) : HostMatrix{};
  if (verify_) {
    download.check = [this, in_c](const Block& chunk, const HostMatrix& staged) {
      check_->require(chunk.inside(in_c), staged);
    };
  }
  return download;
}

std::vector<Block> StreamedUpdate::chunks_of(const Block& tile) const {
  HostMatrix output = update_.c.block(tile);
  // Chunks that are not trimmed to the triangle have the same rows, so their checks share most of the work.
  if (verify_) output.form = Form::general;
  // Should the CPU have to finish a triangular product, what it must read may not have been overwritten. A chunk is
  // some of a tile's columns, and with an upper B those depend on the columns to their left.
  return Download::chunks_of(output, update_.b.is_triangular() && !update_.b.lower);
}

void StreamedUpdate::list_chunks() {
  for (const Block& block : plan_.blocks()) {
    for (const Step& step : plan_.steps(block)) {
      if (step.tile.empty()) continue;
      const Block tile = step.tile.inside(block);
      for (Block& chunk : chunks_.emplace_back(chunks_of(tile))) chunk = chunk.inside(tile);
    }
  }
}

bool StreamedUpdate::settle(Index chunks_written) noexcept {
  if (chunks_written == 0) return false;
  drop_written(chunks_, chunks_written);
  remainder_.unwritten = std::move(chunks_);
  return true;
}

}  // namespace blastoff
