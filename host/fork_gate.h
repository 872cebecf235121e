#pragma once

#include <sys/syscall.h>
#include <unistd.h>

#include <atomic>
#include <cerrno>
#include <ctime>

namespace blastoff {

// Keeps `fork` apart from work that would leave the child a lock held, or a list half changed, inside libc. Unlike
// a lock, the gate cannot deadlock: either side gives up waiting in the end. The gate's owner passes on
// pthread_atfork's three events.
class ForkGate {
 public:
  class Passage {
   public:
    explicit Passage(ForkGate& gate) : gate_(gate) {
      ++gate.inside_;
      for (int waits = 0; gate.forks_ > 0 && waits < kMostWaits; ++waits) {
        --gate.inside_;
        wait();
        ++gate.inside_;
      }
    }
    Passage(const Passage&) = delete;
    Passage& operator=(const Passage&) = delete;
    ~Passage() { --gate_.inside_; }

   private:
    ForkGate& gate_;
  };

  void before_fork(bool may_wait = true) {
    ++forks_;
    for (int waits = 0; may_wait && inside_ > 0 && waits < kMostWaits; ++waits) wait();
  }
  void in_parent() { --forks_; }
  void in_child() {
    forks_ = 0;
    inside_ = 0;
  }

 private:
  static constexpr int kMostWaits = 20'000;  // Five seconds or more.

  // The bare system call, unlike nanosleep, is no cancellation point.
  static void wait() {
    const int callers_errno = errno;
    const timespec pause{0, 250'000};
    syscall(SYS_nanosleep, &pause, nullptr);
    errno = callers_errno;
  }

  std::atomic<int> inside_{0};
  std::atomic<int> forks_{0};
};

}  // namespace blastoff
