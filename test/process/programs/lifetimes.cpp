// Plays programs that fork and exit at awkward moments. Usage: lifetimes SCENARIO [NUMBER]. Exits with 0 if every
// product was right. One that hangs is ended by an alarm.

#include <dlfcn.h>
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <pthread.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <atomic>
#include <cerrno>
#include <csignal>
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

// The worker looks as much like a driver's thread as a program's can.
void leave_a_worker(int before_any_call) {
  std::atexit([] { std::puts("exit handlers ran"); });
  if (before_any_call == 0) multiply();
  std::thread([main_thread = pthread_self()] {
    sigset_t all_but_alarm;
    sigfillset(&all_but_alarm);
    sigdelset(&all_but_alarm, SIGALRM);
    pthread_sigmask(SIG_BLOCK, &all_but_alarm, nullptr);
    pthread_join(main_thread, nullptr);
    usleep(400'000);  // Gives the process time to end too soon.
    multiply();
  }).detach();
  pthread_exit(nullptr);
}

// As under gVisor.
void refuse_io_priorities() {
  std::array<sock_filter, 5> filter{{BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(seccomp_data, nr)),
                                     BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, SYS_ioprio_get, 2, 0),
                                     BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, SYS_ioprio_set, 1, 0),
                                     BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW),
                                     BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ERRNO | ENOSYS)}};
  const sock_fprog program{filter.size(), filter.data()};
  prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0);
  prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER, &program);
  if (syscall(SYS_ioprio_get, 1, 0) != -1) _exit(3);
}

const std::map<std::string, void (*)(int)> kScenarios{
    // The first fork comes so many microseconds after another thread's first call, and they go on past its
    // start-up.
    {"forks_throughout",
     [](int delay) {
       multiply_for_ever();
       usleep(delay);
       for (int forks = 0; forks < 10 || products_done < 10; ++forks) run_child(fork, true);
       run_child(fork, true);  // This one is sure to come after start-up.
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
    {"a_worker_exits_after_microseconds",
     [](int delay) {
       std::thread([delay] {
         usleep(delay);
         std::exit(0);
       }).detach();
       for (;;) multiply();
     }},
    {"reaps_children",
     [](int) {
       std::signal(SIGCHLD, [](int) { _exit(waitpid(-1, nullptr, WNOHANG) > 0 ? 4 : 5); });
       multiply();
     }},
    // With 1, the call at exit is the first.
    {"calls_at_exit",
     [](int only_then) {
       static const MultipliesWhenDestroyed object;
       std::atexit(multiply);
       if (only_then == 0) multiply();
     }},
    // With 1, the main thread has gone before the first call.
    {"main_thread_leaves", leave_a_worker},
    {"main_thread_leaves_in_a_sandbox",
     [](int before_any_call) {
       refuse_io_priorities();
       leave_a_worker(before_any_call);
     }},
    // The child's only thread ends by returning.
    {"a_worker_forks",
     [](int) {
       int status = 1;
       std::thread([&status] {
         const pid_t child = fork();
         if (child == 0) return multiply();
         waitpid(child, &status, 0);
       }).join();
       std::exit(status == 0 ? 0 : 2);
     }},
};

}  // namespace

int main(int argc, char** argv) {
  alarm(kPatienceSeconds);
  kScenarios.at(argv[1])(argc > 2 ? std::stoi(argv[2]) : 0);
}
