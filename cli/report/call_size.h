// One number for how large a call is: the size of the square call of its level that has the same work.
#pragma once

#include <string_view>

#include "core/operations.h"
#include "report/record.h"

namespace blastoff {

class SizeScale {
 public:
  explicit SizeScale(std::string_view routine);

  // Zero for a call with no work, or with invalid sizes.
  double size_of(const LoggedCall& call) const;
  std::string_view label() const;

 private:
  double estimated_work(const LoggedSizes& sizes) const;

  const Signature* signature_ = nullptr;  // Null for a routine of a later release.
  int dimensions_ = 3;
};

}  // namespace blastoff
