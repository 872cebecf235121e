// The store behind SpareMemory. The linker sends the engine's calls of malloc and free here, including the calls in
// its static libstdc++. The host and the drivers call libc as ever.

#include "host/spare_allocator.h"

#include <array>
#include <atomic>
#include <bit>
#include <cstddef>
#include <cstdint>
#include <mutex>
#include <new>

#include "host/spare_memory.h"

extern "C" void* __real_malloc(std::size_t bytes);
extern "C" void __real_free(void* memory);

namespace blastoff {
namespace {

// Several times what the largest shipped profile takes to parse. Until malloc fails, no page of it is touched.
constexpr std::size_t kStoreBytes = std::size_t{4} << 20;

// A header starts each block, whose size is 2^exponent.
struct alignas(std::max_align_t) Header {
  Header* next_free;
  std::size_t exponent;
};

alignas(Header) std::array<std::byte, kStoreBytes> store;
std::atomic<bool> engine_is_loaded{false};
std::mutex store_mutex;
std::size_t bytes_used = 0;
std::array<Header*, std::bit_width(kStoreBytes) + 1> free_blocks{};  // By exponent.

void* take_from_store(std::size_t bytes) {
  if (bytes > kStoreBytes) return nullptr;
  const std::size_t exponent = std::bit_width(bytes + sizeof(Header));
  const std::size_t block_bytes = std::size_t{1} << exponent;
  const std::lock_guard lock(store_mutex);
  if (Header* block = free_blocks[exponent]) {
    free_blocks[exponent] = block->next_free;
    return block + 1;
  }
  if (block_bytes > kStoreBytes - bytes_used) return nullptr;
  auto* block = new (&store[bytes_used]) Header{nullptr, exponent};
  bytes_used += block_bytes;
  return block + 1;
}

bool is_in_store(const void* memory) {
  return reinterpret_cast<std::uintptr_t>(memory) - reinterpret_cast<std::uintptr_t>(store.data()) < kStoreBytes;
}

void return_to_store(void* memory) {
  Header* block = static_cast<Header*>(memory) - 1;
  const std::lock_guard lock(store_mutex);
  block->next_free = free_blocks[block->exponent];
  free_blocks[block->exponent] = block;
}

}  // namespace

void note_engine_is_loaded() { engine_is_loaded = true; }

extern "C" void* __wrap_malloc(std::size_t bytes) {
  void* memory = __real_malloc(bytes);
  if (memory != nullptr) return memory;
  return !engine_is_loaded || SpareMemory::is_allowed_on_this_thread() ? take_from_store(bytes) : nullptr;
}

extern "C" void __wrap_free(void* memory) { is_in_store(memory) ? return_to_store(memory) : __real_free(memory); }

}  // namespace blastoff
