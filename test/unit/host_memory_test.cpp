#include <gtest/gtest.h>
#include <sys/mman.h>
#include <unistd.h>

#include <random>

#include "host/fresh_pages.h"
#include "host/host_copy.h"

namespace blastoff {
namespace {

// Small integers, so that every result is exact. Columns are shorter and longer than a run, and start anywhere in a
// line.
TEST(HostCopy, MergesTheStoredPartAndNothingElse) {
  using T = std::complex<float>;
  std::minstd_rand random(3);
  const auto below = [&](Index end) { return static_cast<Index>(random()) % end; };
  for (int trial = 0; trial < 300; ++trial) {
    const Index rows = 1 + below(trial % 2 == 0 ? 20 : 700);
    const Index cols = 1 + below(9);
    const Index ld = rows + below(2) * 5;
    const Index start = below(8);
    const Scalar alpha = std::array<Scalar, 3>{1, -2, {1, 3}}[random() % 3];
    const Scalar beta = std::array<Scalar, 4>{0, 0, 1, {2, -1}}[random() % 4];
    std::vector<T> staged(static_cast<std::size_t>(rows * cols));
    std::vector<T> user(static_cast<std::size_t>(start + ld * cols + 8));
    for (std::vector<T>* memory : {&staged, &user}) {
      for (T& element : *memory) element = {static_cast<float>(below(99)), static_cast<float>(below(99))};
    }
    HostMatrix to{reinterpret_cast<std::byte*>(user.data() + start), Precision::c, rows, cols, ld};
    to = to.with_form(below(2) == 0 ? Form::general : Form::symmetric, below(2) == 0);

    std::vector<T> expected = user;
    for (Index i = 0; i < rows * cols; ++i) {
      const Index row = i % rows;
      const Index col = i / rows;
      if (to.is_structured() && (to.lower ? row < col : row > col)) continue;
      T& element = expected.data()[start + row + col * ld];
      element = T(alpha) * staged.data()[i] + T(beta) * element;
    }
    merge(alpha, {reinterpret_cast<std::byte*>(staged.data()), Precision::c, rows, cols, rows}, beta, to);
    ASSERT_EQ(user, expected) << "trial " << trial;
  }
}

TEST(FreshPages, AreGotForTheOutputAloneAndKeepTheirValues) {
  constexpr int kPopulateForWriting = 23;
  const Index page = sysconf(_SC_PAGESIZE);
  constexpr Index kCols = 200;
  const auto bytes = static_cast<std::size_t>(8 * page * kCols);
  auto* memory =
      static_cast<std::byte*>(mmap(nullptr, bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0));
  madvise(memory, bytes, MADV_NOHUGEPAGE);
  if (madvise(memory, 1, kPopulateForWriting) != 0) GTEST_SKIP() << "this kernel cannot populate pages";
  *memory = std::byte{7};

  // Each column is 4 pages, and then 4 of padding.
  const HostMatrix output{memory, Precision::d, page / 2, kCols, page};
  for (const Block& span : page_table_spans(output)) get_pages(output.block(span));
  std::vector<unsigned char> resident(8 * kCols);
  ASSERT_EQ(mincore(memory, bytes, resident.data()), 0);
  for (std::size_t i = 0; i < resident.size(); ++i) ASSERT_EQ(resident[i] & 1, i % 8 < 4 ? 1 : 0) << "page " << i;
  EXPECT_EQ(*memory, std::byte{7});
  munmap(memory, bytes);
}

}  // namespace
}  // namespace blastoff
