#pragma once

#include <sys/mman.h>
#include <unistd.h>

#include <algorithm>
#include <complex>
#include <cstdint>
#include <limits>
#include <memory>
#include <span>

using Int = std::int64_t;

template <class T>
using RealOf = decltype(std::abs(T{}));
template <class T>
constexpr bool kIsComplex = !std::is_same_v<T, RealOf<T>>;

template <class T, class Real>
T make_element(Real real, [[maybe_unused]] Real imaginary) {
  if constexpr (kIsComplex<T>) {
    return {static_cast<RealOf<T>>(real), static_cast<RealOf<T>>(imaginary)};
  } else {
    return static_cast<T>(real);
  }
}

template <class T>
T not_a_number() {
  return make_element<T>(std::numeric_limits<double>::quiet_NaN(), std::numeric_limits<double>::quiet_NaN());
}

// A matrix as BLAS stores it. Its last element is the last mapped byte, and everything around its elements is NaN
// until it is written.
template <class T>
class GuardedMatrix {
 public:
  GuardedMatrix(Int rows, Int cols, bool row_major, Int padding)
      : rows_(rows), cols_(cols), row_major_(row_major), ld_(std::max<Int>(1, row_major ? cols : rows) + padding) {
    const Int extent = rows > 0 && cols > 0 ? offset(rows - 1, cols - 1) + 1 : 0;
    const Int page = getpagesize();
    const Int usable = (extent * Int{sizeof(T)} / page + 2) * page;
    const auto mapped = static_cast<std::size_t>(usable + page);
    void* memory = mmap(nullptr, mapped, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    mapping_.reset(memory, [mapped](void* address) { munmap(address, mapped); });
    mprotect(static_cast<char*>(memory) + usable, page, PROT_NONE);
    storage_ = {static_cast<T*>(memory), usable / sizeof(T)};
    std::fill(storage_.begin(), storage_.end(), not_a_number<T>());
    data_ = storage_.last(extent).data();
  }

  Int rows() const { return rows_; }
  Int cols() const { return cols_; }
  Int ld() const { return ld_; }
  T* data() const { return data_; }
  T& operator()(Int row, Int col) const { return data_[offset(row, col)]; }

  template <class Generator>
  void fill(Generator element) const {
    for (Int col = 0; col < cols_; ++col) {
      for (Int row = 0; row < rows_; ++row) (*this)(row, col) = element(row, col);
    }
  }

  void make_read_only() const { mprotect(storage_.data(), storage_.size_bytes(), PROT_READ); }

  // Spoils the elements.
  bool surroundings_are_intact() const {
    const T guard = not_a_number<T>();
    fill([&](Int, Int) { return guard; });
    const auto is_guard = [&](const T& value) {
      return std::ranges::equal(std::as_bytes(std::span(&value, 1)), std::as_bytes(std::span(&guard, 1)));
    };
    return std::all_of(storage_.begin(), storage_.end(), is_guard);
  }

 private:
  Int offset(Int row, Int col) const { return row_major_ ? row * ld_ + col : row + col * ld_; }

  Int rows_;
  Int cols_;
  bool row_major_;
  Int ld_;
  std::shared_ptr<void> mapping_;
  std::span<T> storage_;
  T* data_ = nullptr;
};
