#include "device/staging_ring.h"

namespace blastoff {

StagingRing::StagingRing(const cl::Context& context, const cl::Device& device, CopyPool& pool)
    : pool_(pool), queue_(context, device), pinned_(context, CL_MEM_ALLOC_HOST_PTR, kSlots * kSlotBytes) {
  // OpenCL has no call that pins memory, but drivers pin such a buffer, and know its mapping in a transfer.
  auto* memory = static_cast<std::byte*>(
      queue_.enqueueMapBuffer(pinned_, CL_TRUE, CL_MAP_READ | CL_MAP_WRITE, 0, kSlots * kSlotBytes));
  for (Slot& slot : slots_) {
    slot.memory = memory;
    memory += kSlotBytes;
  }
}

StagingRing::Slot& StagingRing::acquire() {
  Slot& slot = slots_[turn_++ % kSlots];
  pool_.wait(slot.host_copy);
  if (slot.transfer) wait_for(*std::exchange(slot.transfer, {}));
  return slot;
}

template <class Linear, class Rectangular>
cl::Event StagingRing::transfer(const cl::CommandQueue& queue, const Slot& slot, const DeviceMatrix& matrix,
                                Linear linear, Rectangular rectangular) {
  const auto offset = static_cast<std::size_t>(matrix.origin.offset);
  const auto width = static_cast<std::size_t>(matrix.rows * element_bytes(matrix.precision));
  const auto pitch = static_cast<std::size_t>(matrix.ld * element_bytes(matrix.precision));
  const auto height = static_cast<std::size_t>(matrix.cols);
  cl::Event done;
  cl_int status = CL_SUCCESS;
  if (width == pitch || height == 1) {
    status =
        linear(queue(), matrix.origin.buffer, CL_FALSE, offset, width * height, slot.memory, 0, nullptr, &done());
  } else {
    const std::array<std::size_t, 3> device_origin{offset % pitch, offset / pitch, 0};
    const std::array<std::size_t, 3> host_origin{};
    const std::array<std::size_t, 3> region{width, height, 1};
    status = rectangular(queue(), matrix.origin.buffer, CL_FALSE, device_origin.data(), host_origin.data(),
                         region.data(), pitch, 0, width, 0, slot.memory, 0, nullptr, &done());
  }
  if (status != CL_SUCCESS) throw cl::Error(status, "a transfer");
  queue.flush();
  bytes_moved_ += matrix.bytes();
  return done;
}

void StagingRing::send(const cl::CommandQueue& queue, Slot& slot, const DeviceMatrix& matrix,
                       UncheckedCommands& unchecked) {
  slot.transfer = unchecked.add(transfer(queue, slot, matrix, clEnqueueWriteBuffer, clEnqueueWriteBufferRect));
}

void StagingRing::receive(const cl::CommandQueue& queue, Slot& slot, const DeviceMatrix& matrix) {
  slot.transfer = std::make_shared<const cl::Event>(
      transfer(queue, slot, matrix, clEnqueueReadBuffer, clEnqueueReadBufferRect));
}

void StagingRing::wait_for_host_copies() {
  for (const Slot& slot : slots_) pool_.wait(slot.host_copy);
}

void StagingRing::reset() noexcept {
  wait_for_host_copies();
  // Should this fail too, what still runs is ahead in the queue and uses device buffers that no later call gets.
  may_be_running_ = try_to_wait_for(queue_) != CL_SUCCESS;
  for (Slot& slot : slots_) slot.transfer.reset();
}

void StagingRing::finish_reset() {
  if (may_be_running_) wait_for(queue_);
  may_be_running_ = false;
}

}  // namespace blastoff
