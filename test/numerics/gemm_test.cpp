#include <gtest/gtest.h>
#include <rapidcheck.h>

#include "gemm_problem.h"

namespace {

template <class T>
class Gemm : public testing::Test {
 protected:
  const T alpha_ = make_element<T>(0.7, -0.9);
  const T beta_ = make_element<T>(1.3, -1.1);
};
using ElementTypes = testing::Types<float, double, std::complex<float>, std::complex<double>>;
TYPED_TEST_SUITE(Gemm, ElementTypes, );

TYPED_TEST(Gemm, EverySpellingLayoutAndTranspose) {
  for (const Spelling spelling : kSpellings) {
    for (const bool row_major : {false, spelling.is_cblas()}) {
      for (const char trans_a : {'N', 'T', 'c'}) {
        for (const char trans_b : {'n', 't', 'C'}) {
          EXPECT_TRUE(GemmProblem<TypeParam>({7, 5, 9, trans_a, trans_b, row_major, 2, spelling})
                          .check(this->alpha_, this->beta_));
        }
      }
    }
  }
}

TYPED_TEST(Gemm, RandomCalls) {
  using rc::gen::element;
  // Sizes gather at the edges of steps, tiles and panels.
  const auto size = rc::gen::resize(100, rc::gen::oneOf(rc::gen::inRange<Int>(1, 40), rc::gen::inRange<Int>(1, 200),
                                                        element<Int>(63, 64, 65, 127, 128, 129, 257, 333)));
  const auto scalars = {TypeParam{1}, TypeParam{-1}, this->alpha_, TypeParam{0}};
  EXPECT_TRUE(rc::check([&] {
    const Spelling spelling =
        kSpellings[*rc::gen::resize(100, rc::gen::inRange<std::size_t>(0, kSpellings.size()))];
    const GemmShape shape{*size,
                          *size,
                          *size,
                          *element('N', 'T', 'C'),
                          *element('N', 'T', 'C'),
                          *element(false, spelling.is_cblas()),
                          *element<Int>(0, 1, 13),
                          spelling};
    const auto result = GemmProblem<TypeParam>(shape).check(scalars.begin()[*element(0, 1, 2)],
                                                            scalars.begin()[*element(0, 1, 2, 3)]);
    if (!result) RC_FAIL(result.message());
  }));
}

TYPED_TEST(Gemm, SeveralPanelsEachWay) {
  EXPECT_TRUE(GemmProblem<TypeParam>({801, 643, 21, 'N', 'N', false, 3}).check(this->alpha_, this->beta_));
  EXPECT_TRUE(GemmProblem<TypeParam>({530, 1100, 17, 'C', 'T', true, 0}).check(1, 0));
}

TYPED_TEST(Gemm, TallFlatAndDeep) {
  EXPECT_TRUE(GemmProblem<TypeParam>({20011, 1, 3}).check(this->alpha_, this->beta_));
  EXPECT_TRUE(GemmProblem<TypeParam>({1, 20011, 2, 'T', 'T'}).check(this->alpha_, this->beta_));
  EXPECT_TRUE(GemmProblem<TypeParam>({3, 2, 20011, 'T', 'N'}).check(this->alpha_, this->beta_));
}

TYPED_TEST(Gemm, BetaZeroDoesNotReadC) {
  const GemmProblem<TypeParam> problem({150, 140, 30});
  problem.c().fill([](Int, Int) { return not_a_number<TypeParam>(); });
  EXPECT_TRUE(problem.check(this->alpha_, 0));
}

TYPED_TEST(Gemm, CallsWithoutAProductScaleCOnTheCpu) {
  // Large enough to pass by OpenBLAS's small-matrix kernels, which do read A.
  const GemmProblem<TypeParam> problem({150, 140, 130});
  problem.a().fill([](Int, Int) { return not_a_number<TypeParam>(); });
  EXPECT_TRUE(problem.check(0, 2, "cpu"));
  EXPECT_TRUE(GemmProblem<TypeParam>({5, 4, 0}).check(1, 2, "cpu"));
  EXPECT_TRUE(GemmProblem<TypeParam>({0, 4, 3}).check(1, 2, "cpu"));
}

TYPED_TEST(Gemm, InfinitiesAndNanReachOnlyTheirRowsAndColumns) {
  const GemmProblem<TypeParam> problem({140, 135, 19});
  problem.a()(3, 18) = std::numeric_limits<RealOf<TypeParam>>::infinity();
  problem.a()(139, 0) = not_a_number<TypeParam>();
  problem.b()(5, 134) = -std::numeric_limits<RealOf<TypeParam>>::infinity();
  problem.b()(18, 7) = 0;
  EXPECT_TRUE(problem.check(1, 0));
}

TYPED_TEST(Gemm, RowsScaledOverTheWholeExponentRange) {
  using Limits = std::numeric_limits<RealOf<TypeParam>>;
  constexpr Int kRows = 200;
  constexpr int kLowest = Limits::min_exponent - Limits::digits + 4;  // Well into the subnormals.
  constexpr int kHighest = Limits::max_exponent - 8;
  const GemmProblem<TypeParam> problem({kRows, 9, 20});
  problem.a().fill([&](Int row, Int col) {
    const auto exponent = static_cast<int>(kLowest + row * (kHighest - kLowest) / (kRows - 1));
    return problem.a()(row, col) * std::ldexp(RealOf<TypeParam>{1}, exponent);
  });
  EXPECT_TRUE(problem.check(1, 0));
}

TYPED_TEST(Gemm, KeepsEveryBitOfItsInputs) {
  // A product of depth 1 has one rounding, so TF32 or any other shortened operand fails this.
  EXPECT_TRUE(GemmProblem<TypeParam>({130, 130, 1}).check(1, 0));
}

}  // namespace
