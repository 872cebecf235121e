#include "host/host_copy.h"

#include <array>
#include <cstring>

#ifdef __SSE2__
#include <emmintrin.h>
#endif

namespace blastoff {
namespace {

constexpr Index kCacheLine = 64;
constexpr Index kRunBytes = 2048;
// The hardware stops prefetching at the end of each page and column, so our own makes a copy a third faster.
constexpr Index kPrefetchBytes = 4096;

// An address that is being read, and the distance from it to the bytes to prefetch.
struct Source {
  const std::byte* at;
  Index ahead;

  void prefetch(Index offset) const { __builtin_prefetch(at + offset + ahead, 0, 2); }
  void prefetch_all(Index bytes) const {
    for (Index offset = 0; offset < bytes; offset += kCacheLine) prefetch(offset);
  }
};

Index past_line_start(const std::byte* address) {
  return static_cast<Index>(reinterpret_cast<std::uintptr_t>(address) % kCacheLine);
}

#ifdef __SSE2__
// Streaming stores write whole cache lines without first reading them, which doubles the rate. They also leave
// nothing in a core's private cache, from which a device reads at half the link's speed.
void copy_past_cache(std::byte* to, Source from, Index bytes) {
  const Index head = std::min(bytes, (kCacheLine - past_line_start(to)) % kCacheLine);
  const Index tail = head + (bytes - head) / kCacheLine * kCacheLine;
  if (head > 0) std::memcpy(to, from.at, static_cast<std::size_t>(head));
  for (Index line = head; line < tail; line += kCacheLine) {
    from.prefetch(line);
    for (Index i = 0; i < kCacheLine / Index{sizeof(__m128i)}; ++i) {
      _mm_stream_si128(reinterpret_cast<__m128i*>(to + line) + i,
                       _mm_loadu_si128(reinterpret_cast<const __m128i*>(from.at + line) + i));
    }
  }
  if (tail < bytes) std::memcpy(to + tail, from.at + tail, static_cast<std::size_t>(bytes - tail));
}
void publish_stores() { _mm_sfence(); }
// Moves a line to the shared cache. Processors that lack the instruction ignore it.
void demote(const std::byte* line) { asm volatile("cldemote %0" : : "m"(*line)); }
#else
void copy_past_cache(std::byte* to, Source from, Index bytes) {
  from.prefetch_all(bytes);
  std::memcpy(to, from.at, static_cast<std::size_t>(bytes));
}
void publish_stores() {}
void demote(const std::byte* /*line*/) {}
#endif

// Multiplies as Fortran does. std::complex recovers infinities from NaN, which is slow and not what BLAS gives.
template <class T>
T times(T x, T y) {
  if constexpr (is_complex_type<T>) {
    return {x.real() * y.real() - x.imag() * y.imag(), x.real() * y.imag() + x.imag() * y.real()};
  } else {
    return x * y;
  }
}

// Calls visitor(factor, count of T) with the T that multiplies `bytes` of elements by `factor`. A real factor
// treats complex numbers as pairs of reals, so that NaN in one part does not reach the other.
template <class Visitor>
void with_factor(Precision precision, Scalar factor, Index bytes, Visitor visitor) {
  with_element_type(factor.imag() == 0 ? real_part(precision) : precision,
                    [&]<class T>(T) { visitor(scalar_as<T>(factor), bytes / Index{sizeof(T)}); });
}

// to = factor * from
void scale_run(Precision precision, Scalar factor, const std::byte* from, std::byte* to, Index bytes) {
  with_factor(precision, factor, bytes, [=]<class T>(T typed, Index count) {
    for (Index i = 0; i < count; ++i)
      reinterpret_cast<T*>(to)[i] = times(typed, reinterpret_cast<const T*>(from)[i]);
  });
}

// to = from + beta * to
void add_to_scaled_run(Precision precision, const std::byte* from, Scalar beta, std::byte* to, Index bytes) {
  with_factor(precision, beta, bytes, [=]<class T>(T typed, Index count) {
    T* sums = reinterpret_cast<T*>(to);
    for (Index i = 0; i < count; ++i) sums[i] = reinterpret_cast<const T*>(from)[i] + times(typed, sums[i]);
  });
}

HostMatrix as_one_column(HostMatrix matrix) {
  matrix.rows *= matrix.cols;
  matrix.cols = 1;
  matrix.ld = matrix.rows;
  return matrix;
}

Source source_in(const HostMatrix& matrix, Index row, Index col) {
  const Index element = element_bytes(matrix.precision);
  const Index gaps = (row * element + kPrefetchBytes) / (matrix.rows * element);
  return {matrix.at(row, col), kPrefetchBytes + gaps * (matrix.ld - matrix.rows) * element};
}

// to = alpha * from + beta * to, in the stored part of `to`. The work goes in runs that stay in the nearest cache,
// and that end with a cache line of `to`.
void combine(Scalar alpha, HostMatrix from, Scalar beta, HostMatrix to) {
  if (from.ld == from.rows && to.ld == to.rows && !to.is_structured()) {
    from = as_one_column(from);
    to = as_one_column(to);
  }
  const Index element = element_bytes(to.precision);
  alignas(kCacheLine) std::array<std::byte, kRunBytes> scaled;
  for (Index col = 0; col < to.cols; ++col) {
    const Range rows = to.col_block({col, 1}).stored_part().rows;
    for (Index row = rows.begin, count = 0; row < rows.end(); row += count) {
      count = std::min(rows.end() - row, (kRunBytes - past_line_start(to.at(row, col))) / element);
      const Index bytes = count * element;
      Source source = source_in(from, row, col);
      if (alpha != 1.0 || beta != 0.0) source.prefetch_all(bytes);
      if (alpha != 1.0) {
        scale_run(to.precision, alpha, source.at, scaled.data(), bytes);
        source = {scaled.data(), 0};
      }
      if (beta == 0.0) {
        copy_past_cache(to.at(row, col), source, bytes);
      } else {
        source_in(to, row, col).prefetch_all(bytes);
        add_to_scaled_run(to.precision, source.at, beta, to.at(row, col), bytes);
      }
    }
  }
  publish_stores();
}

// The hardware does not prefetch across pages. But where the step is a multiple of 2 KiB, all the elements compete
// for one or two sets of the nearest cache, and a prefetched line only evicts another that is yet to be used.
template <std::size_t Bytes>
void copy_elements(StridedCopy copy) {
  constexpr Index kElementsAhead = 16;
  constexpr Index kConflictingStep = 2048;
  const Index x_step = copy.incx * Index{Bytes};
  const Index y_step = copy.incy * Index{Bytes};
  const Index prefetching_end = std::max(x_step, y_step) % kConflictingStep != 0 ? copy.n - kElementsAhead : 0;
  const std::byte* ahead = x_step > y_step ? copy.x : copy.y;
  Index i = 0;
  for (; i < prefetching_end; ++i) {
    __builtin_prefetch(ahead + (i + kElementsAhead) * std::max(x_step, y_step));
    std::memcpy(copy.y + i * y_step, copy.x + i * x_step, Bytes);
  }
  for (; i < copy.n; ++i) std::memcpy(copy.y + i * y_step, copy.x + i * x_step, Bytes);
}

}  // namespace

void copy_strided(const StridedCopy& copy) {
  with_element_type(copy.precision, [&]<class T>(T) { copy_elements<sizeof(T)>(copy); });
}

void scale(Scalar factor, const HostMatrix& matrix) {
  if (factor == 1.0) return;
  for (Index col = 0; col < matrix.cols; ++col) {
    std::byte* column = matrix.at(0, col);
    scale_run(matrix.precision, factor, column, column, matrix.rows * element_bytes(matrix.precision));
  }
}

void store_reals(const double* elements, const HostMatrix& column) {
  if (is_double(column.precision)) {
    std::copy_n(elements, column.rows, reinterpret_cast<double*>(column.origin));
  } else {
    std::copy_n(elements, column.rows, reinterpret_cast<float*>(column.origin));
  }
}

void gather(Scalar factor, const HostMatrix& user, const HostMatrix& staged) {
  combine(factor, user, 0, staged.with_form(Form::general));
}

void leave_to_device(const HostMatrix& staged) {
  const std::byte* end = staged.at(staged.rows, staged.cols - 1);
  for (const std::byte* line = staged.origin; line < end; line += kCacheLine) demote(line);
}

void merge(Scalar alpha, const HostMatrix& staged, Scalar beta, const HostMatrix& user) {
  combine(alpha, staged, beta, user);
  if (user.form != Form::hermitian || !is_complex(user.precision)) return;
  const Index part_bytes = element_bytes(real_part(user.precision));
  for (Index col = 0; col < user.cols; ++col) {
    const Index row = col - user.diagonal;
    if (row >= 0 && row < user.rows)
      std::memset(user.at(row, col) + part_bytes, 0, static_cast<std::size_t>(part_bytes));
  }
}

}  // namespace blastoff
