#include "core/host_copy.h"

#include <cstring>

#ifdef __SSE2__
#include <emmintrin.h>
#endif

namespace blastoff {
namespace {

constexpr Index kCacheLine = 64;

#ifdef __SSE2__
// Streaming stores write whole cache lines without first reading them, which doubles the rate. They also leave
// nothing in a core's private cache, from which a device reads at half the link's speed.
void copy_past_cache(std::byte* to, const std::byte* from, Index bytes) {
  const Index head = std::min(bytes, static_cast<Index>(-reinterpret_cast<std::uintptr_t>(to) % kCacheLine));
  const Index tail = head + (bytes - head) / kCacheLine * kCacheLine;
  std::memcpy(to, from, static_cast<std::size_t>(head));
  for (Index i = head; i < tail; i += sizeof(__m128i)) {
    _mm_stream_si128(reinterpret_cast<__m128i*>(to + i),
                     _mm_loadu_si128(reinterpret_cast<const __m128i*>(from + i)));
  }
  std::memcpy(to + tail, from + tail, static_cast<std::size_t>(bytes - tail));
}
void publish_stores() { _mm_sfence(); }
#else
void copy_past_cache(std::byte* to, const std::byte* from, Index bytes) {
  std::memcpy(to, from, static_cast<std::size_t>(bytes));
}
void publish_stores() {}
#endif

// Like Fortran's product. std::complex's recovers infinities from NaN, which is slow and not what BLAS gives.
template <class T>
T times(T x, T y) {
  if constexpr (is_complex_type<T>) {
    return {x.real() * y.real() - x.imag() * y.imag(), x.real() * y.imag() + x.imag() * y.real()};
  } else {
    return x * y;
  }
}

template <class T>
void scale_column(T factor, T* column, Index rows) {
  for (Index i = 0; i < rows; ++i) column[i] = times(factor, column[i]);
}

template <class T>
void add_scaled_column(const T* staged, T beta, T* user, Index rows) {
  for (Index i = 0; i < rows; ++i) user[i] = staged[i] + times(beta, user[i]);
}

// Calls visitor(factor, count of T) with the T that multiplies `elements` elements by `factor`. A real factor
// treats complex numbers as pairs of reals, so that NaN in one part does not reach the other.
template <class Visitor>
void with_factor(Precision precision, Scalar factor, Index elements, Visitor visitor) {
  const bool as_reals = factor.imag() == 0;
  with_element_type(as_reals ? real_part(precision) : precision, [&]<class T>(T) {
    visitor(scalar_as<T>(factor), as_reals ? elements * reals_per_element(precision) : elements);
  });
}

}  // namespace

void scale(Scalar factor, const HostMatrix& matrix) {
  if (factor == 1.0) return;
  with_factor(matrix.precision, factor, matrix.rows, [&]<class T>(T typed, Index count) {
    for (Index col = 0; col < matrix.cols; ++col)
      scale_column(typed, reinterpret_cast<T*>(matrix.at(0, col)), count);
  });
}

void store_reals(const double* elements, const HostMatrix& column) {
  if (is_double(column.precision)) {
    std::copy_n(elements, column.rows, reinterpret_cast<double*>(column.origin));
  } else {
    std::copy_n(elements, column.rows, reinterpret_cast<float*>(column.origin));
  }
}

void gather(Scalar factor, const HostMatrix& user, const HostMatrix& staged) {
  const Index column_bytes = user.rows * element_bytes(user.precision);
  for (Index col = 0; col < user.cols; ++col) {
    if (factor == 1.0) {
      copy_past_cache(staged.at(0, col), user.at(0, col), column_bytes);
    } else {
      std::memcpy(staged.at(0, col), user.at(0, col), static_cast<std::size_t>(column_bytes));
      scale(factor, staged.col_block({col, 1}));
    }
  }
  publish_stores();
}

void merge(Scalar alpha, const HostMatrix& staged, Scalar beta, const HostMatrix& user) {
  const Index element = element_bytes(user.precision);
  scale(alpha, staged);
  for (Index col = 0; col < user.cols; ++col) {
    const Range rows = user.col_block({col, 1}).stored_part().rows;
    std::byte* to = user.at(rows.begin, col);
    const std::byte* from = staged.at(rows.begin, col);
    if (beta == 0.0) {
      copy_past_cache(to, from, rows.size * element);
    } else {
      with_factor(user.precision, beta, rows.size, [&]<class T>(T typed, Index count) {
        add_scaled_column(reinterpret_cast<const T*>(from), typed, reinterpret_cast<T*>(to), count);
      });
    }
    const Index row = col - user.diagonal;
    if (user.form == Form::hermitian && is_complex(user.precision) && row >= 0 && row < user.rows) {
      std::memset(user.at(row, col) + element / 2, 0, static_cast<std::size_t>(element / 2));
    }
  }
  publish_stores();
}

}  // namespace blastoff
