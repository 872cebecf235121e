#include "gpu_kernels/known_answer.h"

#include <stdexcept>

namespace blastoff {

TestMatrix::TestMatrix(Index row_count, Index col_count, const std::function<Scalar(Index, Index)>& element)
    : rows(row_count), cols(col_count) {
  for (Index i = 0; i < rows * cols; ++i) elements.push_back(element(i % rows, i / rows));
}

TestMatrix TestMatrix::operator*(const TestMatrix& right) const {
  return TestMatrix(rows, right.cols, [&](Index row, Index col) {
    Scalar sum = 0;
    for (Index i = 0; i < cols; ++i) sum += (*this)(row, i) * right(i, col);
    return sum;
  });
}

TestMatrix TestMatrix::adjoint() const {
  return {cols, rows, [this](Index row, Index col) { return std::conj((*this)(col, row)); }};
}

TestMatrix TestMatrix::lower_triangle() const {
  return {rows, cols, [this](Index row, Index col) { return row >= col ? (*this)(row, col) : 0; }};
}

void require_equal(Scalar got, Scalar expected, double tolerance) {
  if (!(std::abs(got - expected) <= tolerance)) throw std::runtime_error("it got a known answer wrong");
}

void require_equal(const TestMatrix& got, const TestMatrix& expected, double tolerance) {
  for (Index col = 0; col < expected.cols; ++col) {
    for (Index row = 0; row < expected.rows; ++row) require_equal(got(row, col), expected(row, col), tolerance);
  }
}

// A driver may crash if the program exits while a kernel runs.
TestBench::~TestBench() {
  if (std::uncaught_exceptions() > 0) try_to_wait_for(device_.compute_queues.front());
}

TestMatrix TestBench::small_integers(Index rows, Index cols, Index seed, Index largest_part) const {
  const auto part = [=](Index hash) { return static_cast<double>(hash % (2 * largest_part + 1) - largest_part); };
  return TestMatrix(rows, cols, [&](Index row, Index col) {
    const Index hash = (row * 7919 + col * 104729 + seed) * (row + 3 * col + 1) % 1009;
    return Scalar(part(hash), is_complex(precision_) ? part(hash * 31 / 9) : 0);
  });
}

TestMatrix TestBench::lower_factor(Index rows) const {
  const TestMatrix below = small_integers(rows, kTestOrder, 0).lower_triangle();
  return {rows, kTestOrder, [&](Index row, Index col) { return row == col ? 1 : below(row, col) / 16.0; }};
}

DeviceAddress TestBench::copy_of(void* memory, Index bytes) {
  return {buffers_.emplace_back(device_.context, CL_MEM_COPY_HOST_PTR, static_cast<std::size_t>(bytes), memory)()};
}

DeviceAddress TestBench::zeros(Index bytes) {
  std::vector<std::byte> memory(static_cast<std::size_t>(bytes));
  return copy_of(memory.data(), bytes);
}

DeviceMatrix TestBench::zeros(Index rows, Index cols) {
  return {zeros(rows * cols * element_bytes(precision_)), precision_, rows, cols, rows};
}

DeviceMatrix TestBench::upload(const TestMatrix& matrix) {
  DeviceMatrix result{{}, precision_, matrix.rows, matrix.cols, matrix.rows};
  result.origin = with_element_type(precision_, [&]<class T>(T) {
    std::vector<T> memory(matrix.elements.size());
    std::ranges::transform(matrix.elements, memory.begin(), scalar_as<T>);
    return copy_of(memory.data(), result.bytes());
  });
  return result;
}

TestMatrix TestBench::download(const DeviceMatrix& gapless) {
  std::vector<std::byte> memory(static_cast<std::size_t>(gapless.bytes()));
  cl::Event done;
  stream().queue.enqueueReadBuffer(cl::Buffer(gapless.origin.buffer, true), CL_TRUE, 0, memory.size(),
                                   memory.data(), nullptr, &done);
  unchecked_.add(done);
  for (const Command& command : unchecked_.take()) is_complete(*command);
  const HostMatrix host = gapless.copy_at(memory.data());
  return {host.rows, host.cols, [&](Index row, Index col) { return load_scalar(precision_, host.at(row, col)); }};
}

}  // namespace blastoff
