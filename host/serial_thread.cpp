#include "host/serial_thread.h"

#include <pthread.h>

#include <utility>

namespace blastoff {

void poll(const std::future<void>& done, const std::function<bool()>& may_go_on) {
  using namespace std::chrono;
  const auto end = steady_clock::now() + 3ms;
  while (may_go_on() && steady_clock::now() < end && done.wait_for(0s) != std::future_status::ready)
    std::this_thread::yield();
}

SerialThread::SerialThread(const char* name, std::function<bool()> on_idle)
    : on_idle_(std::move(on_idle)), thread_([this] { serve(); }) {
  pthread_setname_np(thread_.native_handle(), name);
}

SerialThread::~SerialThread() {
  std::unique_lock lock(mutex_);
  stopping_ = true;
  lock.unlock();
  posted_.notify_one();
  thread_.join();
}

std::future<void> SerialThread::post(std::function<void()> task) {
  std::unique_lock lock(mutex_);
  std::future<void> result = tasks_.emplace_back(std::move(task)).get_future();
  ++posted_count_;
  lock.unlock();
  posted_.notify_one();
  return result;
}

void SerialThread::wait_for_posted() {
  std::unique_lock lock(mutex_);
  finished_.wait(lock, [this, count = posted_count_.load()] { return finished_count_ >= count; });
}

bool SerialThread::wait_for_posted(std::chrono::milliseconds patience) {
  std::unique_lock lock(mutex_);
  return finished_.wait_for(lock, patience,
                            [this, count = posted_count_.load()] { return finished_count_ >= count; });
}

void SerialThread::serve() {
  const auto is_needed = [this] { return !tasks_.empty() || stopping_; };
  std::unique_lock lock(mutex_);
  while (true) {
    if (std::exchange(expects_another_, false)) {
      lock.unlock();
      const auto end = std::chrono::steady_clock::now() + std::chrono::microseconds(400);
      while (posted_count_ == finished_count_ && std::chrono::steady_clock::now() < end) std::this_thread::yield();
      while (!lock.try_lock()) std::this_thread::yield();
    }
    for (bool is_due = static_cast<bool>(on_idle_); is_due && !posted_.wait_for(lock, kIdleDelay, is_needed);) {
      lock.unlock();
      is_due = on_idle_();
      lock.lock();
    }
    posted_.wait(lock, is_needed);
    if (tasks_.empty()) return;
    std::packaged_task<void()> task = std::move(tasks_.front());
    tasks_.pop_front();
    lock.unlock();
    task();
    task = {};  // The task's captures are released outside the lock, and before it counts as finished.
    lock.lock();
    ++finished_count_;
    finished_.notify_all();
  }
}

}  // namespace blastoff
