#pragma once

namespace blastoff {

// Marks where the engine itself calls the CPU BLAS. What that calls in turn, through the shim, is not the user's.
class InsideEngine {
 public:
  InsideEngine() { is_inside_ = true; }
  InsideEngine(const InsideEngine&) = delete;
  InsideEngine& operator=(const InsideEngine&) = delete;
  ~InsideEngine() { is_inside_ = false; }

  static bool is_this_thread() { return is_inside_; }

 private:
  static inline constinit thread_local bool is_inside_ = false;
};

}  // namespace blastoff
