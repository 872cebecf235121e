#pragma once

#include <atomic>
#include <chrono>
#include <condition_variable>
#include <deque>
#include <functional>
#include <future>
#include <mutex>
#include <thread>

namespace blastoff {

// Waits without sleeping, for a few milliseconds at most and while `may_go_on()`. A thread that sleeps takes long
// to wake, and may wake on a CPU that is taken.
void poll(const std::future<void>& done, const std::function<bool()>& may_go_on = [] { return true; });

// A thread that runs tasks in the order in which they were posted, and sleeps when it has none.
class SerialThread {
 public:
  static constexpr std::chrono::seconds kIdleDelay{1};

  // `on_idle` runs on the thread once no task has come for kIdleDelay, and again at that interval for as long
  // as it returns true. It must not throw.
  explicit SerialThread(const char* name, std::function<bool()> on_idle = {});
  SerialThread(const SerialThread&) = delete;
  SerialThread& operator=(const SerialThread&) = delete;
  ~SerialThread();

  // The future rethrows what the task threw.
  std::future<void> post(std::function<void()> task);
  // From a task: the next is likely to follow sooner than a sleeping thread would wake.
  void expect_another() { expects_another_ = true; }
  // Returns once the tasks posted so far are over. Unlike `post`, waiting allocates no memory.
  void wait_for_posted();
  // The same, but gives up after that long, and returns whether they are.
  bool wait_for_posted(std::chrono::milliseconds patience);

 private:
  void serve();

  std::function<bool()> on_idle_;
  std::mutex mutex_;
  std::condition_variable posted_;
  std::condition_variable finished_;
  std::deque<std::packaged_task<void()>> tasks_;
  std::atomic<std::size_t> posted_count_{0};
  std::size_t finished_count_ = 0;
  bool expects_another_ = false;
  bool stopping_ = false;
  std::thread thread_;
};

}  // namespace blastoff
