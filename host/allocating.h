#pragma once

#include <atomic>
#include <new>

namespace blastoff {

// For work on the copy pool that allocates, since nothing may be thrown there.
class Allocating {
 public:
  template <class Work>
  void run(Work work) {
    try {
      work();
    } catch (const std::bad_alloc&) {
      has_failed_ = true;
    }
  }
  // Once all the work is over.
  void rethrow() const {
    if (has_failed_) throw std::bad_alloc();
  }

 private:
  std::atomic<bool> has_failed_{false};
};

}  // namespace blastoff
