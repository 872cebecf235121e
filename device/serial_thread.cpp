#include "device/serial_thread.h"

#include <pthread.h>

namespace blastoff {

void poll(const std::future<void>& done, const std::function<bool()>& may_go_on) {
  using namespace std::chrono;
  const auto end = steady_clock::now() + 3ms;
  while (may_go_on() && steady_clock::now() < end && done.wait_for(0s) != std::future_status::ready)
    std::this_thread::yield();
}

SerialThread::SerialThread(const char* name, std::function<void()> on_idle)
    : on_idle_(std::move(on_idle)), thread_([this] { serve(); }) {
  pthread_setname_np(thread_.native_handle(), name);
}

SerialThread::~SerialThread() {
  post([this] { stopping_ = true; });
  thread_.join();
}

std::future<void> SerialThread::post(std::function<void()> task) {
  std::unique_lock lock(mutex_);
  std::future<void> result = tasks_.emplace_back(std::move(task)).get_future();
  lock.unlock();
  posted_.notify_one();
  return result;
}

void SerialThread::serve() {
  const auto has_task = [this] { return !tasks_.empty(); };
  while (!stopping_) {
    std::unique_lock lock(mutex_);
    if (on_idle_ && !posted_.wait_for(lock, kIdleDelay, has_task)) {
      lock.unlock();
      on_idle_();
      lock.lock();
    }
    posted_.wait(lock, has_task);
    std::packaged_task<void()> task = std::move(tasks_.front());
    tasks_.pop_front();
    lock.unlock();
    task();
  }
}

}  // namespace blastoff
