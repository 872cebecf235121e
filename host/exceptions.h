#pragma once

#include <cxxabi.h>

namespace blastoff {

// Runs `work`, and returns false if it threw. The unwinding of a thread that is being ended goes on, because glibc
// aborts if the unwinding is stopped.
template <class Work>
bool attempt(const Work& work) {
  try {
    work();
    return true;
  } catch (const abi::__forced_unwind&) {
    throw;
  } catch (...) {
    return false;
  }
}

}  // namespace blastoff
