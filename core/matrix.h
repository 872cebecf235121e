#pragma once

#include <cstddef>
#include <utility>

#include "core/range.h"

namespace blastoff {

// All but the first keep only one triangle in memory. In an output, that is the triangle to write.
enum class Form : std::uint8_t { general, symmetric, hermitian, triangular, unit_triangular };

// A view of column-major storage. Row-major layouts and BLAS's transpose flags are transforms of the view; `rows`
// and `cols` are those of the matrix that the view presents. Adding to an `Address` advances it by bytes.
template <class Address>
struct Matrix {
  Address origin{};
  Precision precision{};
  Index rows = 0;
  Index cols = 0;
  Index ld = 0;
  bool transposed = false;
  bool conjugated = false;
  Form form = Form::general;
  bool lower = false;  // Which triangle of this view is stored.
  Index diagonal = 0;  // The value of col - row on the diagonal, which a block may have anywhere.

  Index row_stride() const { return transposed ? ld : 1; }
  Index col_stride() const { return transposed ? 1 : ld; }
  Index bytes() const { return rows * cols * element_bytes(precision); }
  Address at(Index row, Index col) const {
    return origin + (row * row_stride() + col * col_stride()) * element_bytes(precision);
  }

  Matrix transpose() const {
    Matrix result = *this;
    std::swap(result.rows, result.cols);
    result.transposed = !transposed;
    result.lower = !lower;
    result.diagonal = -diagonal;
    return result;
  }
  Matrix conjugate() const {
    Matrix result = *this;
    result.conjugated = !conjugated && is_complex(precision);
    return result;
  }
  Matrix adjoint() const { return transpose().conjugate(); }
  // The same memory, read as another form.
  Matrix with_form(Form other, bool other_is_lower = false) const {
    Matrix result = *this;
    result.form = other;
    result.lower = other_is_lower;
    return result;
  }
  // The two triangles of LU's factors, and of QR's.
  Matrix unit_lower() const { return with_form(Form::unit_triangular, true); }
  Matrix upper() const { return with_form(Form::triangular, false); }
  // For a structured matrix. Of a Hermitian one's upper triangle, or its factor, this is that of the conjugate.
  Matrix as_lower() const { return lower ? *this : transpose(); }
  // The view whose columns are contiguous.
  Matrix as_stored() const { return transposed ? transpose() : *this; }

  Matrix block(const Block& part) const {
    Matrix result = *this;
    result.origin = at(part.rows.begin, part.cols.begin);
    result.rows = part.rows.size;
    result.cols = part.cols.size;
    result.diagonal += part.rows.begin - part.cols.begin;
    return result;
  }
  Matrix row_block(Range part) const { return block({part, {0, cols}}); }
  Matrix col_block(Range part) const { return block({{0, rows}, part}); }
  Matrix square(Range part) const { return block({part, part}); }
  // The diagonal of a column-major square, as a general matrix of one row.
  Matrix diagonal_as_row() const { return {origin, precision, 1, cols, ld + 1}; }

  bool is_structured() const { return form != Form::general; }
  bool is_triangular() const { return form >= Form::triangular; }
  bool crosses_diagonal() const { return is_structured() && -rows < diagonal && diagonal < cols; }
  bool is_diagonal_block() const { return rows == cols && diagonal == 0; }

  // The smallest block that holds every stored element.
  Block stored_part() const {
    if (!is_structured()) return {{0, rows}, {0, cols}};
    if (lower)
      return {Range::between(std::max<Index>(0, -diagonal), rows),
              Range::between(0, std::min(cols, rows + diagonal))};
    return {Range::between(0, std::min(rows, cols - diagonal)), Range::between(std::max<Index>(0, diagonal), cols)};
  }

  // A block that is wholly on one side of the diagonal, as a general matrix. Of the side that is not stored, only
  // symmetric and Hermitian matrices have one.
  Matrix as_general() const {
    Matrix result = *this;
    result.form = Form::general;
    if (!is_structured() || !stored_part().empty()) return result;
    result.origin = at(-diagonal, diagonal);
    result.transposed = !transposed;
    return form == Form::hermitian ? result.conjugate() : result;
  }

  // The same view of a gapless copy at another address.
  template <class Other>
  Matrix<Other> copy_at(Other address) const {
    return {address,    precision,  rows, cols,  transposed ? cols : rows,
            transposed, conjugated, form, lower, diagonal};
  }
};

using HostMatrix = Matrix<std::byte*>;

// As a double, because the sizes of a call that is only priced may be absurd.
inline double stored_elements(const HostMatrix& matrix) {
  const auto cols = static_cast<double>(matrix.cols);
  return static_cast<double>(matrix.rows) * (matrix.is_structured() ? (cols + 1) / 2 : cols);
}

// Covers the stored part of a column-major matrix, in storage order, with blocks of at most `max_bytes` that are as
// contiguous as can be.
template <class Address>
std::vector<Block> split_by_bytes(const Matrix<Address>& matrix, Index max_bytes) {
  const Index max_elements = max_bytes / element_bytes(matrix.precision);
  const Index height = even_part(matrix.rows, max_elements);
  const Index width = even_part(matrix.cols, max_elements / height);
  // A block on the diagonal carries a triangle of its own width that is not needed.
  const Index width_on_diagonal = std::min(width, std::max<Index>(128, matrix.rows / 16));
  std::vector<Block> blocks;
  for (Range cols; cols.end() < matrix.cols;) {
    cols = {cols.end(), std::min(width, matrix.cols - cols.end())};
    if (matrix.col_block(cols).crosses_diagonal()) cols.size = std::min(cols.size, width_on_diagonal);
    for (const Range rows : split(matrix.rows, height)) {
      const Block stored = matrix.block({rows, cols}).stored_part().inside({rows, cols});
      if (!stored.empty()) blocks.push_back(stored);
    }
  }
  return blocks;
}

}  // namespace blastoff
