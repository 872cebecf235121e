// The checks that both readers make of a field.
#pragma once

#include <stdexcept>

#include "log/schema.h"

namespace blastoff {

// A line that blastoff began to write, but that is not a sound record.
struct DamagedRecord : std::runtime_error {
  DamagedRecord(std::string_view subject, std::string_view fault)
      : std::runtime_error(std::string(subject).append(" ").append(fault)) {}
};

inline double in_range(std::string_view name, double value, Interval range) {
  if (value >= range.least && value <= range.most) return value;
  throw DamagedRecord(name, "is out of range");
}

inline bool flag_of_word(const Field& field, std::string_view word) {
  const auto [no, yes] = field.words;
  if (word != no && word != yes) throw DamagedRecord(field.name, std::string("is neither ") + no + " nor " + yes);
  return word == yes;
}

}  // namespace blastoff
