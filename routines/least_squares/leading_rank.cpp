#include "routines/least_squares/leading_rank.h"

#include <cmath>

namespace blastoff::least_squares {
namespace {

enum class Extreme { least, largest };

// A singular value of the leading block R, as the norm of R^H x for a unit vector x.
template <class T>
class ValueEstimate {
 public:
  ValueEstimate(Extreme extreme, T corner) : extreme_(extreme), value_(std::abs(corner)) {}

  double value() const { return value_; }

  // R grows by the column (w, gamma), and x becomes (s x, c). The best (s, c) is a left singular vector of the
  // triangle [value, alpha; 0, gamma], where alpha = x^H w.
  void add_column(const T* column) {
    const std::size_t size = x_.size();
    T dot = 0;
    for (std::size_t i = 0; i < size; ++i) dot += conjugate_of(x_[i]) * column[i];
    const double scale = std::max({value_, std::abs(Scalar(dot)), std::abs(Scalar(column[size]))});
    const Scalar alpha = Scalar(dot) / scale;
    const Scalar gamma = Scalar(column[size]) / scale;

    // The triangle times its adjoint is [top, beside; conj(beside), bottom].
    const double top = std::norm(value_ / scale) + std::norm(alpha);
    const double bottom = std::norm(gamma);
    const Scalar beside = alpha * std::conj(gamma);
    const double above_lesser = std::abs(top - bottom) / 2 + std::hypot((top - bottom) / 2, std::abs(beside));
    const double largest = std::sqrt(std::min(top, bottom) + above_lesser);
    const double length = std::hypot(above_lesser, std::abs(beside));
    Scalar sine = length == 0 ? 1 : (top >= bottom ? above_lesser : beside) / length;
    Scalar cosine = length == 0 ? 0 : (top >= bottom ? std::conj(beside) : above_lesser) / length;

    // The least value's vector is orthogonal to the largest's, and the product of the values is the determinant.
    if (extreme_ == Extreme::least) std::tie(sine, cosine) = std::pair(-std::conj(cosine), std::conj(sine));
    value_ = extreme_ == Extreme::least ? value_ * (std::abs(gamma) / largest) : scale * largest;
    for (T& element : x_) element *= scalar_as<T>(sine);
    x_.push_back(scalar_as<T>(cosine));
  }

 private:
  Extreme extreme_;
  double value_;
  std::vector<T> x_{T{1}};
};

}  // namespace

LeadingRank leading_rank(const HostMatrix& r, double cut_off) {
  return with_element_type(r.precision, [&]<class T>(T) {
    const auto column = [&](Index col) { return reinterpret_cast<const T*>(r.at(0, col)); };
    ValueEstimate<T> least(Extreme::least, *column(0));
    ValueEstimate<T> largest(Extreme::largest, *column(0));
    if (largest.value() == 0) return LeadingRank{};
    Index rank = 1;
    for (; rank < std::min(r.rows, r.cols) && least.value() > 0; ++rank) {
      least.add_column(column(rank));
      largest.add_column(column(rank));
      if (least.value() < cut_off * largest.value()) break;
    }
    return LeadingRank{rank, least.value() / largest.value()};
  });
}

}  // namespace blastoff::least_squares
