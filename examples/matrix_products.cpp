// An ordinary BLAS program that knows nothing of blastoff. It multiplies square matrices of the sizes given and
// checks each result.

#include <cblas.h>

#include <algorithm>
#include <chrono>
#include <cmath>
#include <cstdio>
#include <cstdlib>
#include <random>
#include <vector>

namespace {

using Values = std::vector<double>;

Values random_values(std::size_t count) {
  static std::minstd_rand random;
  Values values(count);
  std::generate(values.begin(), values.end(), [] { return std::uniform_real_distribution(-1.0, 1.0)(random); });
  return values;
}

Values times(const Values& matrix, const Values& x) {
  Values y(x.size());
  for (std::size_t col = 0; col < x.size(); ++col) {
    for (std::size_t row = 0; row < x.size(); ++row) y[row] += matrix[row + col * x.size()] * x[col];
  }
  return y;
}

bool multiply_and_check(int n) {
  const auto size = static_cast<std::size_t>(n);
  const Values a = random_values(size * size);
  const Values b = random_values(size * size);
  Values c(size * size);

  const auto start = std::chrono::steady_clock::now();
  cblas_dgemm(CblasColMajor, CblasNoTrans, CblasNoTrans, n, n, n, 1, a.data(), n, b.data(), n, 0, c.data(), n);
  const std::chrono::duration<double, std::milli> time = std::chrono::steady_clock::now() - start;

  // C x must equal A (B x) for a random x.
  const Values x = random_values(size);
  const Values got = times(c, x);
  const Values expected = times(a, times(b, x));
  const bool right = std::equal(got.begin(), got.end(), expected.begin(), [n](double left, double right_side) {
    return std::abs(left - right_side) < 1e-13 * n;
  });
  std::printf("n = %5d  %10.3f ms  %s\n", n, time.count(), right ? "correct" : "WRONG");
  std::fflush(stdout);
  return right;
}

}  // namespace

int main(int argc, char** argv) {
  bool all_right = true;
  for (int i = 1; i < argc; ++i) all_right &= multiply_and_check(std::max(1, std::atoi(argv[i])));
  return all_right ? EXIT_SUCCESS : EXIT_FAILURE;
}
