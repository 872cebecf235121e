#include "device/host_copy.h"

#include <cstring>

#ifdef __SSE2__
#include <emmintrin.h>
#endif

namespace blastoff {
namespace {

constexpr Index kCacheLine = 64;

#ifdef __SSE2__
// Streaming stores write whole cache lines without first reading them, which doubles the rate.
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
void merge_column(T alpha, T* staged, T beta, T* user, Index rows) {
  if (alpha != T{1}) {
    for (Index i = 0; i < rows; ++i) staged[i] = times(alpha, staged[i]);
  }
  if (beta == T{0}) {
    copy_past_cache(reinterpret_cast<std::byte*>(user), reinterpret_cast<std::byte*>(staged),
                    rows * Index{sizeof(T)});
  } else if (beta == T{1}) {
    for (Index i = 0; i < rows; ++i) user[i] += staged[i];
  } else {
    for (Index i = 0; i < rows; ++i) user[i] = staged[i] + times(beta, user[i]);
  }
}

}  // namespace

void gather(const HostMatrix& user, const HostMatrix& staged, Stores stores) {
  const Index column_bytes = user.rows * element_bytes(user.precision);
  for (Index col = 0; col < user.cols; ++col) {
    if (stores == Stores::past_cache) {
      copy_past_cache(staged.at(0, col), user.at(0, col), column_bytes);
    } else {
      std::memcpy(staged.at(0, col), user.at(0, col), static_cast<std::size_t>(column_bytes));
    }
  }
  publish_stores();
}

void merge(Scalar alpha, const HostMatrix& staged, Scalar beta, const HostMatrix& user) {
  with_element_type(user.precision, [&]<class T>(T) {
    for (Index col = 0; col < user.cols; ++col) {
      merge_column(scalar_as<T>(alpha), reinterpret_cast<T*>(staged.at(0, col)), scalar_as<T>(beta),
                   reinterpret_cast<T*>(user.at(0, col)), user.rows);
    }
  });
  publish_stores();
}

}  // namespace blastoff
