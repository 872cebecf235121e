#include "report/call_size.h"

#include <algorithm>
#include <cmath>

#include "core/routines.h"

namespace blastoff {

SizeScale::SizeScale(std::string_view routine) {
  const auto* known =
      std::ranges::find_if(kRoutines, [&](const Routine& row) { return row.name.data() == routine; });
  if (known == kRoutines.end()) return;
  signature_ = &known->signature();
  const Level level = signature_->level;
  if (level == Level::two) dimensions_ = 2;
  if (level == Level::scalar || level == Level::one || level == Level::copy) dimensions_ = 1;
}

double SizeScale::size_of(const LoggedCall& call) const {
  return std::pow(call.work ? *call.work : estimated_work(call.sizes), 1.0 / dimensions_);
}

std::string_view SizeScale::label() const {
  if (dimensions_ == 1) return "elements";
  return dimensions_ == 2 ? "N of an N×N matrix with the same work" : "N of an N×N×N product with the same work";
}

double SizeScale::estimated_work(const LoggedSizes& sizes) const {
  using enum Parameter;
  if (std::ranges::any_of(sizes, [](const auto& size) { return size && *size < 0; })) return 0;
  const auto size = [&](Parameter name, double absent = 0) { return sizes[index_of(name)].value_or(absent); };
  const auto has = [&](Parameter name) { return signature_ != nullptr && signature_->parameters.contains(name); };
  const double cols = size(n);
  const double rows = size(m, cols);

  if (has(channels)) return size(channels) * size(height) * size(width) * size(kernel_h) * size(kernel_w);
  if (dimensions_ == 1) return size(m, 1) * cols;
  if (dimensions_ == 2) {
    if (has(kl)) return cols * std::min(rows, size(kl) + size(ku) + 1);
    if (has(k)) return cols * std::min(rows, size(k) * (has(beta) ? 2 : 1) + 1);
    return has(uplo) && !has(y) ? cols * (cols + 1) / 2 : rows * cols;
  }
  // The log does not say on which side the square matrix is, so its order is taken as between the two.
  if (has(side)) return rows * cols * std::sqrt(rows * cols) / (has(diag) ? 2 : 1);
  const bool is_rank_2k = has(uplo) && has(b) && !has(trans_b);
  if (has(uplo)) return cols * (cols + 1) * size(k) / (is_rank_2k ? 1 : 2);
  return rows * cols * size(k, std::min(rows, cols)) * size(count, 1);
}

}  // namespace blastoff
