#include "gpu_kernels/known_answer.h"

#include <stdexcept>

#include "gpu_kernels/test_bench.h"

namespace blastoff {
namespace {

using Elements = std::function<Scalar(Index row, Index col)>;

constexpr Index kOrder = 2 * kStrip + 3;

// Their products and sums are exact in any order.
Elements small_integers(Precision precision, Index seed, Index largest_part = 4) {
  return [=](Index row, Index col) {
    const Index mixed = (row * 7919 + col * 104729 + seed) * (row + 3 * col + 1) % 1009;
    const auto part = [=](Index number) {
      return static_cast<double>(number % (2 * largest_part + 1) - largest_part);
    };
    return Scalar(part(mixed), is_complex(precision) ? part(mixed * 31 / 9) : 0);
  };
}

Elements product(const Elements& left, const Elements& right, Index depth) {
  return [=](Index row, Index col) {
    Scalar sum = 0;
    for (Index i = 0; i < depth; ++i) sum += left(row, i) * right(i, col);
    return sum;
  };
}

Elements adjoint(const Elements& matrix) {
  return [=](Index row, Index col) { return std::conj(matrix(col, row)); };
}

Elements stored_in(std::vector<Scalar> values, Index rows) {
  return [values = std::move(values), rows](Index row, Index col) { return values.data()[row + col * rows]; };
}

// Its diagonal is the largest in each column, and dividing by it is exact.
Elements lower_factor(Precision precision) {
  return [below = small_integers(precision, 0)](Index row, Index col) {
    return row > col ? below(row, col) / 16.0 : row == col ? 1 : 0;
  };
}

// Compares the lower triangles, or everything.
void require_equal(const Elements& got, const Elements& expected, Index rows, Index cols, bool lower_only = false,
                   double tolerance = 0) {
  for (Index col = 0; col < cols; ++col) {
    for (Index row = lower_only ? col : 0; row < rows; ++row) {
      if (!(std::abs(got(row, col) - expected(row, col)) <= tolerance))
        throw std::runtime_error("it got a known answer wrong");
    }
  }
}

}  // namespace

// C += conj(A) * B, a little over one tile each way and deep enough for the stages to wrap round. The complex
// product runs all the code that the real one does. For a variant that splits its operands, some numbers need every
// part, and the first step is too sparse to be split.
void check_known_answer(const Device& device, GemmKernels& kernels) {
  const Precision precision = is_double(kernels.variant().real_type) ? Precision::z : Precision::c;
  const Packing& packing = kernels.packing();
  const Index m = packing.tile / 2 + 3;
  const Index n = packing.tile + 5;
  const Index k = 3 * packing.step + 1;
  // At one depth, an operand has 19 bits and the other is small enough for the sum to stay exact.
  const auto operand = [&](Index seed, Index wide_at, Index narrow_at) -> Elements {
    return [=, usual = small_integers(precision, seed, 300), narrow = small_integers(precision, seed)](
               Index row, Index depth) {
      if (depth < packing.step / 2 && row != depth) return Scalar(0);
      return depth == narrow_at ? narrow(row, depth) : usual(row, depth) * (depth == wide_at ? 1747.0 : 1.0);
    };
  };
  const Elements a = operand(1, packing.step, 2 * packing.step);
  const Elements b = adjoint(operand(2, 2 * packing.step, packing.step));
  const Elements c = small_integers(precision, 3);

  TestBench bench(device);
  const DeviceMatrix result = bench.matrix(precision, m, n, c);
  const DeviceAddress packed_a = bench.zeros(packing.bytes_of_a(precision, m, k));
  const DeviceAddress packed_b = bench.zeros(packing.bytes_of_b(precision, k, n));
  kernels.pack_a(bench.stream(), bench.matrix(precision, m, k, a).conjugate(), packed_a);
  kernels.pack_b(bench.stream(), bench.matrix(precision, k, n, b), packed_b);
  kernels.multiply(bench.stream(), {packed_a, packed_b, k, result, Accumulate::add});

  std::vector<Scalar> expected;
  for (Index i = 0; i < m * n; ++i) expected.push_back(c(i % m, i / m));
  for (Index l = 0; l < k; ++l) {
    std::vector<Scalar> column;
    for (Index i = 0; i < m; ++i) column.push_back(std::conj(a(i, l)));
    for (Index j = 0; j < n; ++j) {
      const Scalar factor = b(l, j);
      for (Index i = 0; i < m; ++i) expected.data()[i + j * m] += column.data()[i] * factor;
    }
  }
  require_equal(stored_in(bench.read(result), m), stored_in(expected, m), m, n);
}

// The solve must undo the product.
void check_known_answer(const Device& device, TriangleKernel& kernel, Precision precision) {
  const Elements given = small_integers(precision, 1);
  TestBench bench(device);
  const DeviceMatrix a =
      bench.matrix(precision, kOrder, kOrder, lower_factor(precision)).with_form(Form::triangular, true);
  const DeviceMatrix b = bench.matrix(precision, kOrder, kOrder, given);
  const DeviceMatrix x = b.copy_at(bench.zeros(b.bytes()));
  kernel.multiply(bench.stream(), a, b, x);
  require_equal(stored_in(bench.read(x), kOrder), product(lower_factor(precision), given, kOrder), kOrder, kOrder);
  kernel.solve(bench.stream(), a, x, x);
  require_equal(stored_in(bench.read(x), kOrder), given, kOrder, kOrder);
}

// L L^H upside down, so that every pivot comes from the far end.
void check_known_answer(const Device& device, LuKernels& kernels, Precision precision, Index rows) {
  const Elements lower = lower_factor(precision);
  const Elements whole = product(lower, adjoint(lower), kOrder);
  TestBench bench(device);
  const DeviceMatrix a =
      bench.matrix(precision, rows, kOrder, [&](Index row, Index col) { return whole(rows - 1 - row, col); });
  kernels.factor_panel(bench.stream(), a, {0, kOrder}, bench.zeros(kOrder * 4), bench.zeros(kernels.mail_bytes()));
  const Elements factors = stored_in(bench.read(a), rows);
  require_equal(factors, lower, kOrder, kOrder, true);
  require_equal(adjoint(factors), lower, kOrder, kOrder, true);
}

void check_known_answer(const Device& device, CholeskyKernel& kernel, Precision precision) {
  const Elements lower = lower_factor(precision);
  TestBench bench(device);
  const DeviceMatrix a = bench.matrix(precision, kOrder, kOrder, product(lower, adjoint(lower), kOrder));
  kernel.factor_block(bench.stream(), a);
  require_equal(stored_in(bench.read(a), kOrder), lower, kOrder, kOrder, true, 1e-4);
}

// R^H R = A^H A
void check_known_answer(const Device& device, QrKernels& kernels, Precision precision) {
  constexpr Index kRows = 4 * kOrder;
  const Elements given = small_integers(precision, 0);
  TestBench bench(device);
  const DeviceMatrix a = bench.matrix(precision, kRows, kOrder, given);
  const Index element = element_bytes(precision);
  kernels.factor_panel(bench.stream(), a, {0, kOrder}, bench.zeros(kOrder * element),
                       bench.zeros(kStrip * kStrip * element));
  const Elements factors = stored_in(bench.read(a), kRows);
  const Elements r = [&](Index row, Index col) { return row <= col ? factors(row, col) : 0; };
  require_equal(product(adjoint(r), r, kOrder), product(adjoint(given), given, kRows), kOrder, kOrder, true, 0.05);
}

// A tridiagonal form has the trace and the Frobenius norm of its matrix.
void check_known_answer(const Device& device, ReductionKernels& kernels, Precision precision) {
  const Elements lower = lower_factor(precision);
  const Elements given = product(lower, adjoint(lower), kOrder);
  TestBench bench(device);
  const auto zeros = [&](Index rows, Index cols) {
    return bench.matrix(precision, rows, cols, [](Index, Index) { return 0; });
  };
  const DeviceMatrix m = zeros(kOrder, kOrder);
  const DeviceMatrix p = zeros(kOrder, 2 * kOrder);
  const DeviceMatrix q = zeros(kOrder, 2 * kOrder);
  const DeviceMatrix notes = zeros(3 * kOrder, 6);
  const auto note = [&](Index number) { return notes.block({{0, kOrder}, {number, 1}}); };
  kernels.copy(bench.stream(), bench.matrix(precision, kOrder, kOrder, given).with_form(Form::hermitian, true), m);
  kernels.start(bench.stream(), m, 1, note(0), note(5));
  for (Index j = 0; j + 1 < kOrder; ++j) {
    kernels.step(bench.stream(), {m, m.origin, p.origin, q.origin, 2 * j, j, j + 1, note(j % 2), note(1 - j % 2),
                                  note(2), note(3), note(4), note(5)});
  }

  const Elements found = stored_in(bench.read(notes), notes.rows);
  const Elements square = product(given, given, kOrder);
  std::array<Scalar, 2> errors{};
  for (Index i = 0; i < kOrder; ++i) {
    const Scalar diagonal = found(i, 5);
    errors[0] += diagonal - given(i, i);
    errors[1] += std::norm(diagonal) + 2 * std::norm(found(i, 3)) - square(i, i);
  }
  require_equal([&](Index row, Index) { return errors.data()[row]; }, [](Index, Index) { return 0; }, 2, 1, false,
                0.01);
}

}  // namespace blastoff
