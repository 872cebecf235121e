#include "policy/time_fit.h"

#include <cmath>
#include <numeric>

namespace blastoff {
namespace {

using Terms = TimeFit::Terms;
constexpr std::size_t kTerms = TimeFit::kTerms;

constexpr int kReweightings = 5;
constexpr int kSweeps = 400;
// The weight of "no error" in the average, which is all that is left far from every sample.
constexpr float kPriorWeight = 0.3F;
constexpr float kLargestLoneError = 0.4F;  // As a logarithm.
constexpr double kLargestCorrection = 3;

double dot(const Terms& a, const Terms& b) { return std::inner_product(a.begin(), a.end(), b.begin(), 0.0); }

// Solves the normal equations of least squares by coordinate descent. A negative weight would extrapolate to a
// negative time.
Terms solve_non_negative(const std::array<Terms, kTerms>& matrix, const Terms& right_side) {
  Terms weights{};
  for (int sweep = 0; sweep < kSweeps; ++sweep) {
    for (std::size_t i = 0; i < kTerms; ++i) {
      if (matrix[i][i] == 0) continue;
      weights[i] = std::max(0.0, weights[i] + (right_side[i] - dot(matrix[i], weights)) / matrix[i][i]);
    }
  }
  return weights;
}

}  // namespace

// It is relative errors that matter. Dividing by the geometric mean of the measured and the fitted time treats too
// high and too low alike, and a sample that a busy machine has spoilt cannot pull far.
TimeFit::TimeFit(const std::vector<Sample>& samples) {
  for (int round = 0; round < kReweightings; ++round) {
    std::array<Terms, kTerms> matrix{};
    Terms right_side{};
    for (const auto& [workload, terms, seconds] : samples) {
      const double fitted = round == 0 ? seconds : std::max(sum(terms), seconds / 100);
      const double weight = 1 / (seconds * fitted);
      for (std::size_t i = 0; i < kTerms; ++i) {
        right_side[i] += weight * terms[i] * seconds;
        for (std::size_t j = 0; j < kTerms; ++j) matrix[i][j] += weight * terms[i] * terms[j];
      }
    }
    weights_ = solve_non_negative(matrix, right_side);
  }
  for (const auto& [workload, terms, seconds] : samples) {
    const double ratio = std::clamp(seconds / sum(terms), 1 / kLargestCorrection, kLargestCorrection);
    errors_[static_cast<std::size_t>(workload.family)].push_back(
        {position_of(workload), static_cast<float>(std::log(ratio))});
  }
  // A busy machine only ever adds time. So a sample counts as much slower only if its neighbours agree.
  for (std::vector<Error>& family : errors_) {
    const std::vector<Error> raw = family;
    for (std::size_t i = 0; i < raw.size(); ++i) {
      family[i].logarithm =
          std::min(raw[i].logarithm, mean_error(raw, raw[i].position, &raw[i]) + kLargestLoneError);
    }
  }
}

double TimeFit::sum(const Terms& terms) const { return dot(weights_, terms); }

TimeFit::Position TimeFit::position_of(const Workload& workload) {
  const auto log = [](double size) { return std::log(static_cast<float>(size)); };
  return {log(workload.rows),
          log(workload.cols),
          log(workload.depth),
          workload.square_on_right ? 1.5F : 0,
          is_complex(workload.precision) ? 1.0F : 0,
          is_double(workload.precision) ? 0.5F : 0};
}

float TimeFit::squared_distance(const Position& a, const Position& b) {
  float sum = 0;
  for (std::size_t i = 0; i < a.size(); ++i) sum += (a[i] - b[i]) * (a[i] - b[i]);
  return sum;
}

double TimeFit::correction(const Workload& workload) const {
  return std::exp(mean_error(errors_[static_cast<std::size_t>(workload.family)], position_of(workload), nullptr));
}

float TimeFit::mean_error(const std::vector<Error>& errors, const Position& here, const Error* left_out) {
  float weights = kPriorWeight;
  float logarithm = 0;
  for (const Error& error : errors) {
    if (&error == left_out) continue;
    // Close to a Gaussian, and several times cheaper.
    const float root = std::max(0.0F, 1 - squared_distance(here, error.position) / 10);
    const float weight = root * root * root * root;
    weights += weight;
    logarithm += weight * error.logarithm;
  }
  return logarithm / weights;
}

}  // namespace blastoff
