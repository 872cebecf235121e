#include "algorithms/streamed_update.h"

namespace blastoff {

StreamedUpdate::StreamedUpdate(Device& device, GemmKernels& kernels, TriangleKernel* triangles,
                               const Update& update, const UpdatePlan& plan)
    : Pipeline(device),
      kernels_(kernels),
      triangles_(triangles),
      update_(update),
      plan_(plan),
      input_factor_(1),
      output_factor_(update.alpha) {
  if (update.second && update.second->alpha != update.alpha) std::swap(input_factor_, output_factor_);
}

void StreamedUpdate::start() {
  const std::vector<DeviceAddress> buffers = reserve(plan_.buffer_sizes());
  const DeviceAddress* outputs = &buffers[plan_.input_sets() * kInputBuffers];
  const std::vector<Range> slabs = plan_.slabs();
  std::size_t block_number = 0;
  std::size_t pass_number = 0;

  for (const Block& block : plan_.blocks()) {
    const Update part = update_.restricted_to(block);
    const std::vector<Step> steps = plan_.steps(block);
    const DeviceMatrix c = part.c.copy_at(outputs[block_number++ % plan_.output_buffers()]);
    for (const Range slab : slabs) {
      const DeviceAddress* set = &buffers[pass_number++ % plan_.input_sets() * kInputBuffers];
      const Term inputs{part.alpha, part.a.col_block(slab), part.b.row_block(slab)};
      const Pass pass{inputs.a.copy_at(set[kRawA]),
                      inputs.b.copy_at(set[plan_.b_is_a() ? kRawA : kRawB]),
                      c,
                      set[kPackedA],
                      set[kPackedB],
                      slab.begin == 0,
                      slab.end() == update_.depth(),
                      part.c};
      start_pass(pass, inputs, steps);
    }
  }
}

void StreamedUpdate::start_pass(const Pass& pass, const Term& inputs, const std::vector<Step>& steps) {
  Turn& turn = begin_turn(plan_.input_sets(), steps.size());
  for (std::size_t i = 0; i < steps.size(); ++i) {
    const Step step = steps[i];
    upload_rows(inputs.a, pass.a, step.a_panel, input_factor_);
    if (!plan_.b_is_a()) upload_rows(inputs.b.transpose(), pass.b.transpose(), step.b_panel, 1);
    device_.uploader.then([this, &turn, pass, step, i](const cl::Event& uploaded) {
      // A tile keeps its queue from slab to slab, which orders its sums.
      const cl::Event computed = compute(pass, step, compute_queue(i), uploaded);
      std::optional<Download> download;
      if (pass.last_slab && !step.tile.empty()) {
        download = Download::merging(computed, output_factor_, pass.c.block(step.tile), update_.beta,
                                     pass.output.block(step.tile), writes_backwards());
      }
      launched(turn, computed, std::move(download));
    });
  }
}

void StreamedUpdate::upload_rows(const HostMatrix& from, const DeviceMatrix& to, Range panel, Scalar factor) {
  if (panel.size == 0) return;
  Block block{panel, {0, from.cols}};
  // What symmetric rows have before the diagonal came with the earlier panels. The rest may be stored as columns.
  if (from.is_structured() && !from.is_triangular()) {
    block.cols = Range::between(panel.begin, from.cols);
    if (from.lower) block = block.transpose();
  }
  device_.uploader.push(from.block(block), to.block(block), factor);
}

// Packs the step's panels and computes its tile. Returns the last kernel, or null if there is no tile.
cl::Event StreamedUpdate::compute(const Pass& pass, const Step& step, const cl::CommandQueue& queue,
                                  const cl::Event& uploaded) {
  const Block& tile = step.tile;
  const Index depth = pass.a.cols;
  const DeviceMatrix c = pass.c.block(tile);
  const auto bytes_of_a = [&](Index rows) { return kernels_.packing().bytes_of_a(c.precision, rows, depth); };
  const auto bytes_of_b = [&](Index cols) { return kernels_.packing().bytes_of_b(c.precision, depth, cols); };
  const auto flip = [&](const DeviceMatrix& matrix) {
    return c.form == Form::hermitian ? matrix.transpose().conjugate() : matrix.transpose();
  };

  GemmKernels::Product product{
      .depth = depth, .c = c, .accumulate = pass.first_slab ? Accumulate::no : Accumulate::add};
  if (!tile.empty() && (pass.a.is_triangular() || pass.b.is_triangular())) {
    if (pass.a.is_triangular()) {
      triangles_->multiply({queue, uploaded}, pass.a, pass.b.col_block(tile.cols), c);
      product.triangular_a = &pass.a;
    } else {
      triangles_->multiply({queue, uploaded}, pass.b.transpose(), pass.a.row_block(tile.rows).transpose(),
                           c.transpose());
      product.triangular_b = &pass.b;
    }
    product.accumulate = Accumulate::add;
  }

  cl::Event computed;
  for (Index term = 0; term < (update_.second ? 2 : 1); ++term) {
    const DeviceMatrix a = term == 0 ? pass.a : flip(pass.b);
    const DeviceMatrix b = term == 0 ? pass.b : flip(pass.a);
    const DeviceAddress packed_a = pass.packed_a + term * bytes_of_a(a.rows);
    const DeviceAddress packed_b = pass.packed_b + term * bytes_of_b(b.cols);
    const Stream stream{queue, uploaded};
    cl::Event packed;
    if (step.a_panel.size > 0)
      packed = kernels_.pack_a(stream, a.row_block(step.a_panel), packed_a + bytes_of_a(step.a_panel.begin));
    if (step.b_panel.size > 0)
      packed = kernels_.pack_b(stream, b.col_block(step.b_panel), packed_b + bytes_of_b(step.b_panel.begin));
    if (!tile.empty()) wait_for_earlier_packs(queue);
    packs_.push_back(packed);
    if (tile.empty()) break;
    product.packed_a = packed_a + bytes_of_a(tile.rows.begin);
    product.packed_b = packed_b + bytes_of_b(tile.cols.begin);
    computed = kernels_.multiply({queue}, product);
    product.accumulate = Accumulate::add;
  }
  return computed;
}

// The other panels of a tile were packed on other queues. NVIDIA's driver stops overlapping the kernels of queues
// that wait for each other, so packs that are over, as most are, are not waited for.
void StreamedUpdate::wait_for_earlier_packs(const cl::CommandQueue& queue) {
  std::erase_if(packs_, [](const cl::Event& pack) {
    return pack.getInfo<CL_EVENT_COMMAND_EXECUTION_STATUS>() == CL_COMPLETE;
  });
  if (!packs_.empty()) queue.enqueueBarrierWithWaitList(&packs_);
}

// Should the CPU have to finish a triangular product, what it must read may not have been overwritten. A chunk is
// some of a tile's columns, and with an upper B those depend on the columns to their left.
bool StreamedUpdate::writes_backwards() const { return update_.b.is_triangular() && !update_.b.lower; }

std::optional<std::vector<Task>> StreamedUpdate::remaining_after(Index chunks_written) const {
  if (chunks_written == 0) return {};
  std::vector<Task> remaining;
  for (const Block& block : plan_.blocks()) {
    for (const Step& step : plan_.steps(block)) {
      if (step.tile.empty()) continue;
      const Block tile = step.tile.inside(block);
      for (const Block& chunk : Download::chunks_of(update_.c.block(tile), writes_backwards())) {
        if (chunks_written-- <= 0) remaining.emplace_back(update_.restricted_to(chunk.inside(tile)));
      }
    }
  }
  return remaining;
}

}  // namespace blastoff
