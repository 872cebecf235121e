#include "host/content_hash.h"

#include <sys/auxv.h>
#include <sys/uio.h>
#include <unistd.h>
#include <xxhash.h>
#include <array>
#include <climits>
#include <cstring>
#include <memory>

namespace blastoff {
namespace {

// The kernel gives each process 16 random bytes. The C library's secrets come from them, so they are not used bare.
std::uint64_t seed() { return XXH3_64bits(reinterpret_cast<const void*>(getauxval(AT_RANDOM)), 16); }

}  // namespace

Hash hash_of_block(const HostMatrix& block) {
  const auto column_bytes = static_cast<std::size_t>(block.rows * element_bytes(block.precision));
  XXH3_state_t state;
  XXH3_INITSTATE(&state);
  XXH3_128bits_reset_withSeed(&state, seed());
  if (block.ld == block.rows) {
    XXH3_128bits_update(&state, block.origin, static_cast<std::size_t>(block.bytes()));
  } else {
    for (Index col = 0; col < block.cols; ++col) XXH3_128bits_update(&state, block.at(0, col), column_bytes);
  }
  const XXH128_hash_t hash = XXH3_128bits_digest(&state);
  return {hash.low64, hash.high64};
}

// The kernel makes the copy, and returns an error where a load would fault.
std::optional<Hash> hash_if_mapped(const HostMatrix& block) {
  const std::unique_ptr<std::byte[]> memory(new (std::nothrow) std::byte[static_cast<std::size_t>(block.bytes())]);
  if (!memory) return {};
  const HostMatrix copy = block.copy_at(memory.get());
  const auto column_bytes = static_cast<std::size_t>(block.rows * element_bytes(block.precision));
  std::array<iovec, 256> columns{};
  for (Index col = 0; col < block.cols;) {
    iovec to{copy.at(0, col), 0};
    std::size_t count = 0;
    for (; count < columns.size() && col < block.cols; ++count) columns[count] = {block.at(0, col++), column_bytes};
    to.iov_len = count * column_bytes;
    if (process_vm_readv(getpid(), &to, 1, columns.data(), count, 0) != static_cast<ssize_t>(to.iov_len)) return {};
  }
  return hash_of_block(copy);
}

std::uint64_t sample_of(const HostMatrix& footprint) {
  constexpr int kElements = 32;
  constexpr std::uint64_t kMultiplier = 6364136223846793005;  // Knuth's, for a linear congruential generator.
  std::uint64_t position = 1;
  const auto below = [&position](Index count) {
    position = position * kMultiplier + 1;
    return static_cast<Index>(((position >> 32) * static_cast<std::uint64_t>(std::min<Index>(count, UINT_MAX))) >>
                              32);
  };
  std::uint64_t sample = 0;
  for (int i = 0; i < kElements; ++i) {
    Index row = below(footprint.rows);
    Index col = i % 8 == 0 && row < footprint.cols ? row : below(footprint.cols);
    if (footprint.is_structured() && (row < col) == footprint.lower) std::swap(row, col);
    std::uint64_t bits = 0;
    std::memcpy(&bits, footprint.at(row, col), footprint.precision == Precision::s ? 4 : 8);
    sample = (sample ^ bits) * kMultiplier + (bits >> 32);
  }
  return sample;
}

}  // namespace blastoff
