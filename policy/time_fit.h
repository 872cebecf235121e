#pragma once

#include <array>
#include <cstring>
#include <vector>

#include "policy/workload.h"

namespace blastoff {

// Time as a sum of terms, such as bytes and multiply-adds, with fitted weights. What the sum misses, such as a
// library that uses one thread for narrow shapes, is made up from its errors on the most similar samples.
class TimeFit {
 public:
  static constexpr std::size_t kTerms = 15;
  using Terms = std::array<double, kTerms>;

  // A model names its terms, and their weights, in a struct of doubles.
  template <class Named>
  static Terms terms_of(const Named& named) {
    static_assert(sizeof named <= sizeof(Terms));
    Terms terms{};
    std::memcpy(terms.data(), &named, sizeof named);
    return terms;
  }

  struct Sample {
    Workload workload;
    Terms terms;
    double seconds;
  };

  explicit TimeFit(const Terms& weights) : weights_(weights) {}
  explicit TimeFit(const std::vector<Sample>& samples);

  double sum(const Terms& terms) const;
  // A factor for the sum.
  double correction(const Workload& workload) const;

  // Calls within a distance of about one say much about each other.
  using Position = std::array<float, 6>;
  static Position position_of(const Workload& workload);
  static float squared_distance(const Position& a, const Position& b);

 private:
  struct Error {
    Position position;
    float logarithm;
  };
  static float mean_error(const std::vector<Error>& errors, const Position& here, const Error* left_out);

  Terms weights_{};
  std::array<std::vector<Error>, kFamilies> errors_;
};

}  // namespace blastoff
