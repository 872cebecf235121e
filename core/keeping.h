// Input matrices that stay on the device between calls.
#pragma once

#include <array>
#include <optional>

#include "core/matrix.h"

namespace blastoff {

inline constexpr Index kLeastKeptBytes = Index{4} << 20;

// A structured matrix's copy is a whole square.
inline bool is_large_enough_to_keep(const HostMatrix& input) {
  return stored_elements(input.with_form(Form::general)) * static_cast<double>(element_bytes(input.precision)) >=
         kLeastKeptBytes;
}

// What a call is to do about a copy of one of its inputs on the device.
enum class Keeping : std::uint8_t {
  no,
  if_there,  // Use a copy that another call has left.
  hashed,    // Leave a copy, which a hash of the contents checks at each use.
  tracked,   // The same, but the kernel's write tracking checks it where that is sound.
};

constexpr bool leaves_a_copy(Keeping keeping) { return keeping > Keeping::if_there; }

// What keeping showed about the input.
struct Inspection {
  bool has_changed = false;
  bool is_untrackable = false;
  bool was_missing = false;  // There was no copy to reuse.
};

// A call has up to two inputs that may be kept.
template <class Each>
using ForEachInput = std::array<Each, 2>;

// The column-major view of the memory that an input is read from. A structured input is the triangle that is
// stored.
inline HostMatrix footprint_of(const HostMatrix& input) {
  HostMatrix stored = input.as_stored();
  stored.conjugated = false;
  return stored.is_structured() ? stored.with_form(Form::triangular, stored.lower)
                                : stored.with_form(Form::general);
}

// Where one footprint lies in another, if it has no element that the other lacks.
inline std::optional<Block> place_in(const HostMatrix& whole, const HostMatrix& part) {
  const Index offset = reinterpret_cast<Index>(part.origin) - reinterpret_cast<Index>(whole.origin);
  const Index element = element_bytes(whole.precision);
  if (part.precision != whole.precision || part.ld != whole.ld || whole.ld == 0 || offset < 0 ||
      offset % element != 0)
    return {};
  const Block place{{offset / element % whole.ld, part.rows}, {offset / element / whole.ld, part.cols}};
  if (place.rows.end() > whole.rows || place.cols.end() > whole.cols) return {};
  if (!whole.is_structured()) return place;
  const Index diagonal = whole.block(place).diagonal;
  if (part.is_structured() && part.lower == whole.lower && part.diagonal == diagonal) return place;
  const bool is_inside = whole.lower ? part.cols - 1 <= diagonal : 1 - part.rows >= diagonal;
  return is_inside ? std::optional(place) : std::nullopt;
}

inline bool is_same_footprint(const HostMatrix& a, const HostMatrix& b) {
  return a.origin == b.origin && place_in(a, b) && place_in(b, a);
}

}  // namespace blastoff
