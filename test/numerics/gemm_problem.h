#pragma once

#include <gtest/gtest.h>

#include <random>

#include "blas_caller.h"
#include "offload_log.h"
#include "reference.h"

struct GemmShape {
  Int m;
  Int n;
  Int k;
  char trans_a = 'N';
  char trans_b = 'N';
  bool row_major = false;
  Int padding = 0;
  Spelling spelling = kSpellings[0];
};

// Random operands, which a test may change before it calls `check`.
template <class T>
class GemmProblem {
 public:
  explicit GemmProblem(const GemmShape& shape)
      : shape_(shape),
        a_(stored(shape.trans_a, shape.m, shape.k)),
        b_(stored(shape.trans_b, shape.k, shape.n)),
        c_(stored('N', shape.m, shape.n)) {
    std::minstd_rand random(static_cast<unsigned>(shape.m * 31 + shape.n * 7 + shape.k));
    std::uniform_real_distribution<double> uniform(-1, 1);
    for (const auto* matrix : {&a_, &b_, &c_}) {
      matrix->fill([&](Int, Int) { return make_element<T>(uniform(random), uniform(random)); });
    }
  }

  const GuardedMatrix<T>& a() const { return a_; }
  const GuardedMatrix<T>& b() const { return b_; }
  const GuardedMatrix<T>& c() const { return c_; }

  // Makes the call, and checks its route, every element of C and the memory around C.
  testing::AssertionResult check(T alpha, T beta, const std::string& route = "gpu") const {
    const std::vector<ExactSum<T>> expected = reference(alpha, beta);
    const std::string name = symbol_name<T>(shape_.spelling, "gemm");
    a_.make_read_only();
    b_.make_read_only();
    call_blas(name, shape_.spelling, shape_.row_major, transpose_flag(shape_.trans_a),
              transpose_flag(shape_.trans_b), shape_.m, shape_.n, shape_.k, alpha, a_.data(), a_.ld(), b_.data(),
              b_.ld(), beta, c_.data(), c_.ld());

    auto failure = testing::AssertionFailure()
                   << name << ' ' << shape_.trans_a << shape_.trans_b << ' ' << shape_.m << 'x' << shape_.n << 'x'
                   << shape_.k << (shape_.row_major ? " row-major: " : ": ");
    const LoggedCall logged = take_logged_call();
    if (logged.route != route || logged.symbol != name)
      return failure << logged.symbol << " ran on the " << logged.route << ": " << logged.reason;
    auto sum = expected.begin();
    for (Int j = 0; j < shape_.n; ++j) {
      for (Int i = 0; i < shape_.m; ++i, ++sum) {
        if (!sum->admits(c_(i, j)))
          return failure << "C(" << i << ", " << j << ") is " << c_(i, j) << ", not " << sum->value();
      }
    }
    if (!c_.surroundings_are_intact()) return failure << "memory around C was written";
    return testing::AssertionSuccess();
  }

 private:
  GuardedMatrix<T> stored(char flag, Int rows, Int cols) const {
    if (std::toupper(flag) != 'N') std::swap(rows, cols);
    return {rows, cols, shape_.row_major, shape_.padding};
  }

  static T op(char flag, const GuardedMatrix<T>& matrix, Int row, Int col) {
    if (flag == 'N' || flag == 'n') return matrix(row, col);
    return flag == 'C' || flag == 'c' ? conjugate(matrix(col, row)) : matrix(col, row);
  }

  std::vector<ExactSum<T>> reference(T alpha, T beta) const {
    std::vector<ExactSum<T>> sums;
    for (Int j = 0; j < shape_.n; ++j) {
      for (Int i = 0; i < shape_.m; ++i) {
        ExactSum<T> sum;
        for (Int l = 0; l < shape_.k && alpha != T{0}; ++l) {
          sum.add_product(op(shape_.trans_a, a_, i, l), op(shape_.trans_b, b_, l, j));
        }
        sum.scale(alpha);
        if (beta != T{0}) sum.add_product(beta, c_(i, j));
        sums.push_back(sum);
      }
    }
    return sums;
  }

  GemmShape shape_;
  GuardedMatrix<T> a_;
  GuardedMatrix<T> b_;
  GuardedMatrix<T> c_;
};
