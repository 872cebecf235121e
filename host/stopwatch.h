#pragma once

#include <chrono>
#include <ctime>
#include <thread>

namespace blastoff {

using Nanoseconds = std::chrono::nanoseconds;
using namespace std::chrono_literals;

// For code that may not touch the floating-point flags.
inline Nanoseconds steady_time() { return std::chrono::steady_clock::now().time_since_epoch(); }

inline double steady_seconds() { return std::chrono::duration<double>(steady_time()).count(); }

inline double unix_seconds() {
  return std::chrono::duration<double>(std::chrono::system_clock::now().time_since_epoch()).count();
}

inline double seconds_in(const timespec& time) {
  return static_cast<double>(time.tv_sec) + 1e-9 * static_cast<double>(time.tv_nsec);
}

inline void pause_for(double seconds) { std::this_thread::sleep_for(std::chrono::duration<double>(seconds)); }

class Stopwatch {
 public:
  double seconds() const { return steady_seconds() - start_; }

 private:
  double start_ = steady_seconds();
};

}  // namespace blastoff
