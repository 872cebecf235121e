#include "device_memory.h"

#include <cstdlib>
#include <map>
#include <mutex>

namespace {

struct Buffer {
  std::size_t bytes;
  int references;
};

std::mutex mutex;
// Never destroyed, because calls may come during exit.
auto& buffers = *new std::map<cl_mem, Buffer>;

}  // namespace

void count_buffer(cl_mem buffer, std::size_t bytes) {
  const std::lock_guard lock(mutex);
  buffers[buffer] = {bytes, 1};
}

void count_reference(cl_mem buffer, int change) {
  const std::lock_guard lock(mutex);
  const auto found = buffers.find(buffer);
  if (found == buffers.end()) return;
  found->second.references += change;
  if (found->second.references == 0) buffers.erase(found);
}

bool has_room_for(std::size_t bytes) {
  static const char* const free_bytes = std::getenv("FREE_BYTES");
  if (free_bytes == nullptr) return true;
  const std::lock_guard lock(mutex);
  for (const auto& [handle, buffer] : buffers) bytes += buffer.bytes;
  return bytes <= std::strtoull(free_bytes, nullptr, 10);
}
