// Makes many small calls of every level and precision, and checks each. Usage: endurance WARM_UP_CALLS CALLS.
// Prints what the process holds after the warm-up and at the end, as two lines of JSON.

#include <cblas.h>
#include <malloc.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <complex>
#include <cstdio>
#include <filesystem>
#include <fstream>
#include <random>
#include <tuple>
#include <vector>

namespace {

std::minstd_rand random_numbers;  // Every run makes the same calls.

int draw(int least, int most) { return std::uniform_int_distribution(least, most)(random_numbers); }

template <class T>
constexpr bool kIsComplex = std::is_class_v<T>;

// Holds small integers, so that every result is exact.
template <class T>
struct Matrix {
  int rows;
  int cols;
  std::vector<T> values = std::vector<T>(static_cast<std::size_t>(rows) * cols);

  static Matrix random(int rows, int cols) {
    Matrix matrix{rows, cols};
    for (T& value : matrix.values) {
      value = static_cast<T>(draw(-3, 3));
      if constexpr (kIsComplex<T>) value.imag(draw(-3, 3));
    }
    return matrix;
  }

  T* data() { return values.data(); }
  T& operator()(int row, int col) { return values[row + col * rows]; }
  bool operator==(const Matrix&) const = default;
};

template <class T>
Matrix<T> plus_product(Matrix<T> c, Matrix<T> a, Matrix<T> b) {
  for (int col = 0; col < c.cols; ++col) {
    for (int inner = 0; inner < a.cols; ++inner) {
      for (int row = 0; row < c.rows; ++row) c(row, col) += a(row, inner) * b(inner, col);
    }
  }
  return c;
}

// The routine for T, out of those for s, d, c and z.
template <class T, class... Routines>
auto pick(Routines... routines) {
  return std::get<2 * kIsComplex<T> + (sizeof(std::real(T{})) == sizeof(double))>(std::tuple(routines...));
}

// One, as CBLAS takes it.
template <class T>
auto one() {
  static const T value = 1;
  if constexpr (kIsComplex<T>) {
    return &value;
  } else {
    return value;
  }
}

// Each makes one call, for C += A B or a special case of it, and returns whether the result was right.
template <class T>
struct Calls {
  using M = Matrix<T>;

  static bool axpy(int m, int, int) {
    M x = M::random(m, 1), y = M::random(m, 1), alpha = M{1, 1, {T{1}}};
    const M expected = plus_product(y, x, alpha);
    pick<T>(cblas_saxpy, cblas_daxpy, cblas_caxpy, cblas_zaxpy)(m, one<T>(), x.data(), 1, y.data(), 1);
    return y == expected;
  }

  static bool dot(int, int, int k) {
    M x = M::random(1, k), y = M::random(k, 1), sum{1, 1};
    const M expected = plus_product(sum, x, y);
    const auto routine = pick<T>(cblas_sdot, cblas_ddot, cblas_cdotu_sub, cblas_zdotu_sub);
    if constexpr (kIsComplex<T>) {
      routine(k, x.data(), 1, y.data(), 1, sum.data());
    } else {
      sum(0, 0) = routine(k, x.data(), 1, y.data(), 1);
    }
    return sum == expected;
  }

  static bool gemv(int m, int, int k) {
    M a = M::random(m, k), x = M::random(k, 1), y = M::random(m, 1);
    const M expected = plus_product(y, a, x);
    pick<T>(cblas_sgemv, cblas_dgemv, cblas_cgemv, cblas_zgemv)(CblasColMajor, CblasNoTrans, m, k, one<T>(),
                                                                a.data(), m, x.data(), 1, one<T>(), y.data(), 1);
    return y == expected;
  }

  static bool ger(int m, int n, int) {
    M x = M::random(m, 1), y = M::random(1, n), a = M::random(m, n);
    const M expected = plus_product(a, x, y);
    pick<T>(cblas_sger, cblas_dger, cblas_cgeru, cblas_zgeru)(CblasColMajor, m, n, one<T>(), x.data(), 1, y.data(),
                                                              1, a.data(), m);
    return a == expected;
  }

  static bool gemm(int m, int n, int k) {
    M a = M::random(m, k), b = M::random(k, n), c = M::random(m, n);
    const M expected = plus_product(c, a, b);
    pick<T>(cblas_sgemm, cblas_dgemm, cblas_cgemm, cblas_zgemm)(CblasColMajor, CblasNoTrans, CblasNoTrans, m, n, k,
                                                                one<T>(), a.data(), m, b.data(), k, one<T>(),
                                                                c.data(), m);
    return c == expected;
  }

  static bool trsm(int m, int n, int) {
    M a = M::random(m, m);
    for (int col = 0; col < m; ++col) std::fill_n(&a(0, col), col + 1, T{0});
    const M x = M::random(m, n);
    M b = plus_product(x, a, x);  // The diagonal is taken as ones.
    pick<T>(cblas_strsm, cblas_dtrsm, cblas_ctrsm, cblas_ztrsm)(
        CblasColMajor, CblasLeft, CblasLower, CblasNoTrans, CblasUnit, m, n, one<T>(), a.data(), m, b.data(), m);
    return b == x;
  }

  static constexpr std::array kAll{axpy, dot, gemv, ger, gemm, trsm};
};

constexpr std::array kCalls{Calls<float>::kAll, Calls<double>::kAll, Calls<std::complex<float>>::kAll,
                            Calls<std::complex<double>>::kAll};

bool calls_are_right(long count) {
  constexpr int kLargest = 20;
  for (long call = 0; call < count; ++call) {
    const auto& routines = kCalls[call % kCalls.size()];
    const std::size_t routine = call / kCalls.size() % routines.size();
    const int m = draw(1, kLargest), n = draw(1, kLargest), k = draw(1, kLargest);
    if (routines[routine](m, n, k)) continue;
    std::fprintf(stderr, "call %ld is wrong: routine %zu, m=%d n=%d k=%d\n", call, routine, m, n, k);
    return false;
  }
  return true;
}

long entries_in(const char* folder) { return std::distance(std::filesystem::directory_iterator(folder), {}); }

void print_holdings() {
  long pages = 0;
  long resident_pages = 0;
  std::ifstream("/proc/self/statm") >> pages >> resident_pages;
  std::ifstream maps("/proc/self/maps");
  const long mappings = std::count(std::istreambuf_iterator(maps), {}, '\n');
  std::printf(R"({"resident_bytes": %ld, "heap_bytes": %zu, "mappings": %ld, "descriptors": %ld, "threads": %ld})"
              "\n",
              resident_pages * getpagesize(), mallinfo2().uordblks, mappings, entries_in("/proc/self/fd"),
              entries_in("/proc/self/task"));
}

}  // namespace

int main(int argc, char** argv) {
  for (int phase = 1; phase < argc; ++phase) {
    if (!calls_are_right(std::atol(argv[phase]))) return EXIT_FAILURE;
    print_holdings();
  }
  return EXIT_SUCCESS;
}
