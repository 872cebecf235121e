#include "interpose/long_copy.h"

#include <cerrno>

#include "interpose/engine_loader.h"

namespace blastoff {
namespace {

// Copying this many elements takes several times as long as loading the engine. A thread forwards as many again
// whenever the engine has no use for its copies.
constexpr Index kElementsToForward = Index{1} << 22;
[[gnu::tls_model("initial-exec")]] constinit thread_local Index elements_left_to_forward = kElementsToForward;

// Whether the copy is what a StridedCopy promises. The limits keep every offset far from overflowing.
bool is_ordinary(const StridedCopy& copy) {
  constexpr Index kMostLength = Index{1} << 31;
  constexpr Index kMostIncrement = Index{1} << 27;
  if (copy.n < kLeastLongCopy || copy.n >= kMostLength || std::min(copy.incx, copy.incy) < 1 ||
      std::max(copy.incx, copy.incy) > kMostIncrement)
    return false;
  const auto span_of = [&](const std::byte* start, Index increment) {
    const Index bytes = ((copy.n - 1) * increment + 1) * element_bytes(copy.precision);
    return AddressRange{reinterpret_cast<std::uintptr_t>(start), static_cast<std::uintptr_t>(bytes)};
  };
  return !span_of(copy.x, copy.incx).contains(copy.y) && !span_of(copy.y, copy.incy).contains(copy.x);
}

}  // namespace

bool do_long_copy(const Binding& binding, Precision precision, const void* n, const void* x, const void* incx,
                  void* y, const void* incy) {
  // A library that lacks a GEMM, or whose integers have an unknown width, is only ever forwarded to.
  if (binding.target.gemm.address == nullptr) return false;
  const auto read = [&](const void* integer) -> Index {
    return binding.wide_caller ? *static_cast<const Index*>(integer) : *static_cast<const std::int32_t*>(integer);
  };
  const CopyRequest request{
      {precision, read(n), static_cast<const std::byte*>(x), read(incx), static_cast<std::byte*>(y), read(incy)},
      binding.target};
  if (!is_ordinary(request.copy)) return false;
  if (elements_left_to_forward > 0) {
    elements_left_to_forward -= request.copy.n;
    return false;
  }

  const int callers_errno = errno;
  const EngineApi* api = engine();
  if (api == nullptr || !api->copy(request)) elements_left_to_forward = kElementsToForward;
  errno = callers_errno;
  return api != nullptr;
}

}  // namespace blastoff
