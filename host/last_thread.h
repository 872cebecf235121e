#pragma once

#include <semaphore.h>
#include <sys/types.h>

#include <atomic>

namespace blastoff {

// Once its main thread has left through pthread_exit, a process ends with its last thread. Our threads and the
// driver's never end, and take no signal. So a watching thread calls exit, as the host's last thread would have
// done. There is one watch per process, and it is never destroyed.
class LastThreadWatch {
 public:
  LastThreadWatch() { sem_init(&main_thread_left_, 0, 0); }

  // Call this before making any other thread, because the process may run out of threads. Throws if it already has.
  void start();
  // May be called before or after `start`.
  void note_main_thread_left();

 private:
  void watch();

  sem_t main_thread_left_{};
  std::atomic<pid_t> left_in_process_{0};  // A forked child has a main thread of its own.
};

}  // namespace blastoff
