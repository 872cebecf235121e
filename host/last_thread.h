#pragma once

#include <semaphore.h>
#include <sys/types.h>

#include <atomic>

namespace blastoff {

// Once its main thread has left through pthread_exit, a process ends with its last thread. Ours and the driver's
// never end, and take no signal. So one more thread does what the host's last would have done. There is one watch
// per process, and it is never destroyed.
class LastThreadWatch {
 public:
  LastThreadWatch() { sem_init(&main_thread_left_, 0, 0); }

  // Comes before any other thread of ours, because later there may be none to be had. Throws if there is none now.
  void start();
  // Before or after `start`.
  void note_main_thread_left();

 private:
  void watch();

  sem_t main_thread_left_{};
  std::atomic<pid_t> left_in_process_{0};  // A forked child has a main thread of its own.
};

}  // namespace blastoff
