// All of level 3 is an update, a batch of updates, or a triangular solve.
#pragma once

#include <optional>
#include <variant>

#include "core/matrix.h"

namespace blastoff {

// alpha * A * B
struct Term {
  Scalar alpha;
  HostMatrix a;
  HostMatrix b;

  Term transpose() const { return {alpha, b.transpose(), a.transpose()}; }
  Term restricted_to(const Block& part) const { return {alpha, a.row_block(part.rows), b.col_block(part.cols)}; }
};

// C = alpha * A * B + beta * C, without reading C if beta is zero. At most one of the three is structured. If A or
// B is triangular, the other is C itself and beta is zero.
struct Update : Term {
  Scalar beta;
  HostMatrix c;
  std::optional<Term> second{};  // Rank-2k updates add the (conjugate) transpose of the first term.

  Precision precision() const { return c.precision; }
  Index depth() const { return a.cols; }
  bool has_product() const { return c.rows > 0 && c.cols > 0 && depth() > 0 && alpha != 0.0; }
  bool is_triangular() const { return a.is_triangular() || b.is_triangular(); }
  bool is_general() const { return !a.is_structured() && !b.is_structured() && !c.is_structured() && !second; }

  double work() const {
    if (!has_product()) return 0;
    const auto terms = static_cast<double>(depth());
    return stored_elements(c) * (is_triangular() ? (terms + 1) / 2 : terms) * (second ? 2 : 1);
  }

  Update transpose() const {
    return {Term::transpose(), beta, c.transpose(), second ? std::optional(second->transpose()) : std::nullopt};
  }
  Update with_column_major_output() const { return c.transposed ? transpose() : *this; }
  // The update that gives one block of C.
  Update restricted_to(const Block& part) const {
    return {Term::restricted_to(part), beta, c.block(part),
            second ? std::optional(second->restricted_to(part)) : std::nullopt};
  }
};

// B = alpha * inverse(A) * B, for a triangular A. A solve from the right is the transpose of this.
struct Solve {
  Scalar alpha;
  HostMatrix a;
  HostMatrix b;

  Index order() const { return a.rows; }
  // The triangular product that has the same work and transfers.
  Update as_product() const { return {{alpha, a, b}, 0, b}; }
  double work() const { return as_product().work(); }
  // Substitution goes down a lower triangle and up an upper one. This gives the rows that `steps` of it solve.
  Range rows_at(Range steps) const { return a.lower ? steps : Range{order() - steps.end(), steps.size}; }
  Range rows_after(Range rows) const {
    return a.lower ? Range::between(rows.end(), order()) : Range{0, rows.begin};
  }
  Range rows_before(Range rows) const {
    return a.lower ? Range{0, rows.begin} : Range::between(rows.end(), order());
  }
};

// Where one operand of each product of a batch is: in a list of pointers, or else at a constant distance.
struct Origins {
  std::byte* const* list = nullptr;
  Index stride_bytes = 0;

  HostMatrix of(HostMatrix first, Index product) const {
    first.origin = list != nullptr ? list[product] : first.origin + product * stride_bytes;
    return first;
  }
};

// General updates that differ only in where their operands are.
struct Batch {
  Update pattern;  // Its origins count only where there is no list.
  Range products;
  Origins a;
  Origins b;
  Origins c;

  double work() const { return pattern.work() * static_cast<double>(products.size); }
  Update at(Index product) const {
    return {{pattern.alpha, a.of(pattern.a, product), b.of(pattern.b, product)},
            pattern.beta,
            c.of(pattern.c, product)};
  }
};

using Batches = std::vector<Batch>;
using Level3Task = std::variant<Update, Solve, Batches>;

}  // namespace blastoff
