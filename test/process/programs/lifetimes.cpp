// Plays programs that fork and exit at awkward moments. Usage: lifetimes SCENARIO [NUMBER]. Exits with 0 if every
// product was right. One that hangs is ended by an alarm.

#include <dlfcn.h>
#include <pthread.h>
#include <sys/wait.h>
#include <unistd.h>

#include <atomic>
#include <cstdio>
#include <cstdlib>
#include <map>
#include <string>
#include <thread>

#include "products.h"

namespace {

constexpr unsigned kPatienceSeconds = 120;

std::atomic<int> products_done{0};

void multiply() {
  if (!product_is_right(90, 80, 70)) _exit(1);
  ++products_done;
}

void multiply_for_ever() {
  std::thread([] {
    for (;;) multiply();
  }).detach();
}

void wait_for_products(int count) {
  while (products_done < count) usleep(200);
}

// A new routine and a new library both need the dynamic linker, whose locks another thread may have held.
void run_child(pid_t (*make_child)(), bool is_full_fork) {
  const pid_t child = make_child();
  if (child == 0) {
    alarm(kPatienceSeconds);
    multiply();
    if (!is_full_fork) _exit(0);
    const float value = -3;
    std::exit(cblas_sasum(1, &value, 1) == 3 && dlopen("libresolv.so.2", RTLD_NOW) != nullptr ? 0 : 1);
  }
  int status = 1;
  waitpid(child, &status, 0);
  if (status != 0) _exit(2);
}

struct MultipliesWhenDestroyed {
  ~MultipliesWhenDestroyed() { multiply(); }
};

const std::map<std::string, void (*)(int)> kScenarios{
    // The first fork comes so many microseconds after another thread's first call, and they go on past its
    // start-up.
    {"forks_throughout",
     [](int delay) {
       multiply_for_ever();
       usleep(delay);
       for (int forks = 0; forks < 10 || products_done < 10; ++forks) run_child(fork, true);
     }},
    {"forks_without_handlers",
     [](int) {
       multiply();
       usleep(100'000);
       run_child(_Fork, false);
     }},
    {"exits_after_microseconds",
     [](int delay) {
       multiply_for_ever();
       usleep(delay);
     }},
    {"exits_during_a_call",
     [](int) {
       for (int i = 0; i < 4; ++i) multiply_for_ever();
       wait_for_products(20);
     }},
    {"a_worker_exits_during_a_call",
     [](int) {
       std::thread([] {
         wait_for_products(20);
         std::exit(0);
       }).detach();
       for (;;) multiply();
     }},
    // With 1, the call at exit is the first.
    {"calls_at_exit",
     [](int only_then) {
       static const MultipliesWhenDestroyed object;
       std::atexit(multiply);
       if (only_then == 0) multiply();
     }},
    // With 1, the main thread has gone before the first call.
    {"main_thread_leaves",
     [](int before_any_call) {
       std::atexit([] { std::puts("exit handlers ran"); });
       if (before_any_call == 0) multiply();
       std::thread([] {
         usleep(400'000);
         multiply();
       }).detach();
       pthread_exit(nullptr);
     }},
};

}  // namespace

int main(int argc, char** argv) {
  alarm(kPatienceSeconds);
  kScenarios.at(argv[1])(argc > 2 ? std::stoi(argv[2]) : 0);
}
