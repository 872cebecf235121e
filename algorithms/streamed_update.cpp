#include "algorithms/streamed_update.h"

namespace blastoff {

StreamedUpdate::StreamedUpdate(Device& device, GemmKernels& kernels, const Update& update, const UpdatePlan& plan)
    : device_(device),
      kernels_(kernels),
      update_(update),
      plan_(plan),
      chunks_before_(device.downloader.chunks_written()) {}

void StreamedUpdate::run() {
  try {
    stream();
  } catch (...) {
    device_.cancel();
    throw;
  }
}

void StreamedUpdate::stream() {
  const std::vector<DeviceAddress> buffers =
      device_.workspace.reserve(plan_.buffer_sizes(), device_.limits.total_bytes);
  const DeviceAddress* outputs = &buffers[plan_.input_sets() * kInputBuffers];
  const std::vector<Range> slabs = plan_.slabs();
  device_.uploader.expect(update_.a.bytes() + update_.b.bytes());
  std::size_t block_number = 0;
  std::size_t pass_number = 0;

  for (const Block& block : plan_.blocks()) {
    const Update whole_depth = update_.restricted_to(block);
    const std::vector<Step> steps = plan_.steps(block);
    const DeviceAddress output = outputs[block_number++ % plan_.output_buffers()];
    for (const Range slab : slabs) {
      if (passes_.size() == plan_.input_sets()) retire_oldest_pass();
      const DeviceAddress* inputs = &buffers[pass_number++ % plan_.input_sets() * kInputBuffers];
      Update part = whole_depth;
      part.a = part.a.col_block(slab);
      part.b = part.b.row_block(slab);
      Pass& pass = passes_.emplace_back(Pass{
          .part = part,
          .a = part.a.copy_at(inputs[kRawA]),
          .b = part.b.copy_at(inputs[kRawB]),
          .c = part.c.copy_at(output),
          .packed_a = inputs[kPackedA],
          .packed_b = inputs[kPackedB],
          .first_slab = slab.begin == 0,
          .last_slab = slab.end() == update_.depth(),
          .steps_to_launch = steps.size(),
          .products = {},
          .downloaded = {},
      });
      // A tile keeps its queue from slab to slab, which orders its sums.
      for (std::size_t i = 0; i < steps.size(); ++i) {
        upload(pass, steps[i], device_.compute_queues[i % device_.compute_queues.size()]);
      }
    }
  }
  device_.uploader.send_all();
  device_.downloader.finish();
}

void StreamedUpdate::upload(Pass& pass, const Step& step, const cl::CommandQueue& queue) {
  const auto then = [this, &pass, step, &queue](const cl::Event& uploaded) { launch(pass, step, queue, uploaded); };
  if (step.uploads_a) {
    device_.uploader.push(pass.part.a.row_block(step.panel), pass.a.row_block(step.panel), then);
  } else {
    device_.uploader.push(pass.part.b.col_block(step.panel), pass.b.col_block(step.panel), then);
  }
}

void StreamedUpdate::launch(Pass& pass, const Step& step, const cl::CommandQueue& queue,
                            const cl::Event& uploaded) {
  const Packing& packing = kernels_.variant().packing;
  const Index depth = pass.part.depth();
  const Block& tile = step.tile;
  // The tile starts where the new panel does, on one side, and at zero on the other.
  const DeviceAddress packed_a = pass.packed_a + packing.bytes_of_a(update_.precision(), tile.rows.begin, depth);
  const DeviceAddress packed_b = pass.packed_b + packing.bytes_of_b(update_.precision(), depth, tile.cols.begin);

  // Panels are packed in order, so this event also covers the earlier ones that the tile needs.
  const cl::Event packed =
      step.uploads_a ? kernels_.pack_a(device_.pack_queue, uploaded, pass.a.row_block(step.panel), packed_a)
                     : kernels_.pack_b(device_.pack_queue, uploaded, pass.b.col_block(step.panel), packed_b);
  --pass.steps_to_launch;
  if (tile.empty()) return;

  const cl::Event product =
      kernels_.multiply(queue, packed, {packed_a, packed_b, depth, pass.c.block(tile), !pass.first_slab});
  pass.products.push_back(product);
  if (!pass.last_slab) return;
  device_.downloader.push({product, pass.c.block(tile), pass.part.c.block(tile), update_.alpha, update_.beta});
  if (pass.steps_to_launch == 0) pass.downloaded = device_.downloader.fence();
}

// Waits until the pass's input set, and its output buffer if it ends a block, may be overwritten.
void StreamedUpdate::retire_oldest_pass() {
  Pass& pass = passes_.front();
  device_.uploader.send_until([&] { return pass.steps_to_launch == 0; });
  cl::Event::waitForEvents(pass.products);
  if (pass.last_slab) pass.downloaded.get();
  passes_.pop_front();
}

std::vector<Block> StreamedUpdate::untouched_output() const {
  std::vector<Block> untouched;
  Index to_skip = chunks_written();
  for (const Block& block : plan_.blocks()) {
    for (const Step& step : plan_.steps(block)) {
      if (step.tile.empty()) continue;
      const Block tile = step.tile.inside(block);
      if (to_skip <= 0) {
        untouched.push_back(tile);
        continue;
      }
      for (const Block& chunk : Downloader::chunks_of(update_.c.block(tile))) {
        if (to_skip-- <= 0) untouched.push_back(chunk.inside(tile));
      }
    }
  }
  return untouched;
}

}  // namespace blastoff
