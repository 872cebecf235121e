#pragma once

#include <type_traits>

#include "interpose/binding.h"

namespace blastoff {

// One call on the slow path: the first from its library, or one that passed the gate.
class Interception {
 public:
  // Offers the call to the engine, and runs it here if that declines and no CPU BLAS has the routine.
  Interception(Symbol symbol, BindingList& bindings, const void* caller, const void* const* arguments);

  // Where to forward the original arguments. Null if the call is done.
  void* forward_to() const { return forward_to_; }
  const Returned& returned() const { return reply_.returned; }
  void report_forwarded() const;

 private:
  Request request_;
  Reply reply_;
  const EngineApi* engine_ = nullptr;
  void* forward_to_ = nullptr;
};

// A BLAS error handler may longjmp (R) or throw (Octave) out of the forwarded call.
static_assert(std::is_trivially_destructible_v<Interception>);

}  // namespace blastoff
