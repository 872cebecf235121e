// Products that the test programs can check exactly.
#pragma once

#include <cblas.h>

#include <vector>

// C = 2 A B + 3 C in small integers. An element that was skipped or done twice is wrong.
inline bool product_is_right(int m, int n, int k) {
  const auto pattern = [](long rows, long cols, long row_period, long col_period) {
    std::vector<double> values(rows * cols);
    for (long i = 0; i < rows * cols; ++i)
      values[i] = static_cast<double>((i % rows % row_period + 1) * (i / rows % col_period + 1));
    return values;
  };
  const std::vector<double> a = pattern(m, k, 7, 1);
  const std::vector<double> b = pattern(k, n, 1, 5);
  std::vector<double> c = pattern(m, n, 7, 5);
  cblas_dgemm(CblasColMajor, CblasNoTrans, CblasNoTrans, m, n, k, 2, a.data(), m, b.data(), k, 3, c.data(), m);
  for (long i = 0; i < long{m} * n; ++i) {
    if (c[i] != static_cast<double>((2 * k + 3) * (i % m % 7 + 1) * (i / m % 5 + 1))) return false;
  }
  return true;
}

inline bool small_product_is_right() { return product_is_right(40, 30, 20); }
