#include "steps/rearrangement.h"

#include <numeric>

namespace blastoff {

Permutation identity_permutation(Index size) {
  Permutation permutation(static_cast<std::size_t>(size));
  std::iota(permutation.begin(), permutation.end(), 0);
  return permutation;
}

Permutation inverse_of(const Permutation& permutation) {
  Permutation inverse(permutation.size());
  for (std::int32_t place = 0; place < std::ssize(permutation); ++place)
    inverse.data()[permutation.data()[place]] = place;
  return inverse;
}

Permutation reversal(Index size) {
  Permutation permutation = identity_permutation(size);
  std::ranges::reverse(permutation);
  return permutation;
}

DeviceAddress upload_words(Uploader& uploader, const std::vector<std::int32_t>& words, DeviceAddress buffer) {
  if (words.empty()) return {};
  uploader.push(words_at(buffer, std::ssize(words)), [kept = words](const Block& block, const HostMatrix& staged) {
    std::copy_n(kept.begin() + block.rows.begin, block.rows.size, as_words(staged));
  });
  return buffer;
}

}  // namespace blastoff
