// Plays host programs. Usage: host SCENARIO [ARGUMENT...]. Exits with 0 if the scenario went as it would without
// blastoff.

#include <cblas.h>
#include <dlfcn.h>
#include <fcntl.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <atomic>
#include <cfenv>
#include <clocale>
#include <csetjmp>
#include <csignal>
#include <cstdio>
#include <cstdlib>
#include <cwchar>
#include <filesystem>
#include <functional>
#include <map>
#include <random>
#include <sstream>
#include <string>
#include <thread>
#include <vector>

#include "products.h"

namespace {

using Arguments = std::vector<std::string>;

// M N K [REPEATS]. Prints the peak memory in MiB.
bool products(const Arguments& arguments) {
  bool right = true;
  for (int i = arguments.size() > 3 ? std::stoi(arguments[3]) : 1; i > 0; --i) {
    right &= product_is_right(std::stoi(arguments[0]), std::stoi(arguments[1]), std::stoi(arguments[2]));
  }
  rusage usage{};
  getrusage(RUSAGE_SELF, &usage);
  std::printf("%ld\n", usage.ru_maxrss / 1024);
  return right;
}

bool forks(const Arguments&) {
  const auto child_is_right = [] {
    const pid_t child = fork();
    if (child == 0) std::exit(small_product_is_right() ? 0 : 1);
    int status = 1;
    waitpid(child, &status, 0);
    return status == 0;
  };
  return child_is_right() && small_product_is_right() && child_is_right() && small_product_is_right();
}

bool threads(const Arguments&) {
  std::atomic<bool> right{true};
  std::vector<std::jthread> callers;
  for (int size = 30; size < 38; ++size) {
    callers.emplace_back([&right, size] {
      for (int i = 0; i < 5; ++i) {
        if (!product_is_right(size, size + i, 9)) right = false;
      }
    });
  }
  callers.clear();
  return right;
}

// 32 threads multiply random matrices at once. Prints a digest of each one's bits.
bool crowd(const Arguments&) {
  std::array<std::size_t, 32> digests{};
  std::atomic<bool> right{true};
  std::vector<std::jthread> callers;
  callers.reserve(digests.size());
  for (std::size_t& digest : digests) {
    callers.emplace_back([&, n = 100 + 5 * static_cast<int>(callers.size())] {
      std::minstd_rand random(n);
      std::vector<double> a(static_cast<std::size_t>(n) * n);
      std::vector<double> c(a.size());
      for (double& value : a) value = std::uniform_real_distribution<>(-1, 1)(random);
      for (int i = 0; i < 3; ++i) {
        cblas_dgemm(CblasColMajor, CblasNoTrans, CblasTrans, n, n, n, 1, a.data(), n, a.data(), n, 0.5, c.data(),
                    n);
        if (!product_is_right(n, n + i, 33)) right = false;
      }
      digest = std::hash<std::string_view>{}({reinterpret_cast<const char*>(c.data()), c.size() * sizeof(double)});
    });
  }
  callers.clear();
  for (const std::size_t digest : digests) std::printf("%zx\n", digest);
  return right;
}

// All that a library might disturb, as text.
std::string process_state() {
  std::ostringstream state;
  sigset_t mask;
  pthread_sigmask(SIG_BLOCK, nullptr, &mask);
  for (int signal = 1; signal < NSIG; ++signal) {
    struct sigaction action{};
    if (sigaction(signal, nullptr, &action) != 0) continue;
    const int flags = action.sa_handler == SIG_DFL || action.sa_handler == SIG_IGN ? 0 : action.sa_flags;
    state << "signal " << signal << ' ' << reinterpret_cast<void*>(action.sa_handler) << ' ' << flags << ' '
          << sigismember(&mask, signal) << '\n';
  }
  for (char** variable = environ; *variable != nullptr; ++variable) state << *variable << '\n';
  stack_t alternate{};
  sigaltstack(nullptr, &alternate);
  cpu_set_t cpus;
  sched_getaffinity(0, sizeof cpus, &cpus);
  const mode_t creation_mask = umask(0);
  umask(creation_mask);
  state << alternate.ss_sp << ' ' << CPU_COUNT(&cpus) << ' ' << creation_mask << ' '
        << std::setlocale(LC_ALL, nullptr) << ' ' << std::filesystem::current_path() << ' ' << std::fwide(stdout, 0)
        << std::fwide(stderr, 0) << '\n';
  return state.str();
}

// [SIZE]. Prints what has changed.
bool keeps_its_state(const Arguments& arguments) {
  const int size = arguments.empty() ? 40 : std::stoi(arguments[0]);
  std::signal(SIGINT, [](int) {});
  sigset_t blocked;
  sigemptyset(&blocked);
  sigaddset(&blocked, SIGUSR2);
  sigprocmask(SIG_BLOCK, &blocked, nullptr);
  const std::string before = process_state();
  if (arguments.empty()) std::fesetround(FE_UPWARD);
  std::feclearexcept(FE_ALL_EXCEPT);
  std::feraiseexcept(FE_DIVBYZERO);
  feenableexcept(FE_INVALID | FE_OVERFLOW | FE_UNDERFLOW);
  errno = EDOM;
  const bool right = product_is_right(size, size, size);
  const bool same = errno == EDOM && std::fetestexcept(FE_ALL_EXCEPT) == FE_DIVBYZERO &&
                    (fegetexcept() & FE_INVALID) != 0 &&
                    std::fegetround() == (arguments.empty() ? FE_UPWARD : FE_TONEAREST) && dlerror() == nullptr;
  const std::string after = process_state();
  std::istringstream lines(after);
  for (std::string line; std::getline(lines, line);) {
    if (before.find(line + '\n') == std::string::npos) std::puts(line.c_str());
  }
  return right && same && after == before;
}

bool rounds_upwards(const Arguments&) { return std::fesetround(FE_UPWARD) == 0 && product_is_right(400, 400, 400); }

// A signal that the host blocks and waits for must not go to another thread, and one that it handles must not
// disturb a call.
bool takes_signals(const Arguments&) {
  static std::atomic<int> alarms{0};
  struct sigaction on_alarm{};
  on_alarm.sa_handler = [](int) { ++alarms; };
  sigaction(SIGALRM, &on_alarm, nullptr);
  ualarm(500, 500);
  bool right = true;
  for (int i = 0; i < 20 || alarms == 0; ++i) right &= product_is_right(150, 140, 130);
  ualarm(0, 0);

  sigset_t awaited;
  sigemptyset(&awaited);
  sigaddset(&awaited, SIGTERM);
  sigprocmask(SIG_BLOCK, &awaited, nullptr);
  kill(getpid(), SIGTERM);
  usleep(100'000);
  return right && sigwaitinfo(&awaited, nullptr) == SIGTERM;
}

// KIB SIZE
bool small_stack(const Arguments& arguments) {
  static int size = std::stoi(arguments[1]);
  pthread_attr_t attributes;
  pthread_attr_init(&attributes);
  pthread_attr_setstacksize(&attributes, std::max<std::size_t>(PTHREAD_STACK_MIN, std::stoul(arguments[0]) << 10));
  pthread_t thread{};
  void* right = nullptr;
  pthread_create(
      &thread, &attributes, [](void*) -> void* { return product_is_right(size, size, size) ? &size : nullptr; },
      nullptr);
  pthread_join(thread, &right);
  return right != nullptr;
}

// FILE. As a daemon does, it closes every descriptor and opens files of its own under the same numbers.
bool reuses_descriptors(const Arguments& arguments) {
  const bool right = small_product_is_right();
  closefrom(3);
  for (int i = 0; i < 8; ++i) open(arguments[0].c_str(), O_WRONLY | O_CREAT, 0600);
  return right && small_product_is_right() && std::filesystem::file_size(arguments[0]) == 0;
}

// Prints the CPU time, in ms, that the process uses while it sleeps after a call.
bool idles(const Arguments&) {
  const bool right = small_product_is_right();
  usleep(500'000);
  const std::clock_t before = std::clock();
  usleep(1'000'000);
  std::printf("%ld\n", (std::clock() - before) * 1000 / CLOCKS_PER_SEC);
  return right && small_product_is_right();
}

bool changes_directory(const Arguments&) { return chdir("/") == 0 && small_product_is_right(); }

std::jmp_buf recovery;
bool handler_throws = false;

// [throw]. Prints which argument BLAS rejects.
bool survives_bad_arguments(const Arguments& arguments) {
  static double value = 1;
  handler_throws = !arguments.empty();
  try {
    if (setjmp(recovery) == 0) {
      cblas_dgemm(CblasColMajor, CblasNoTrans, CblasNoTrans, 2000, 2000, 2000, 1, &value, 1, &value, 2000, 0,
                  &value, 2000);
      return false;
    }
  } catch (const std::invalid_argument&) {
    std::puts("caught");
  }
  return value == 1 && small_product_is_right();
}

}  // namespace

// This error handler never returns: R's jumps, and Octave's throws.
extern "C" void xerbla_(const char*, const int* position, int) {
  std::printf("%d\n", *position);
  if (handler_throws) throw std::invalid_argument("a bad argument");
  std::longjmp(recovery, 1);
}

int main(int argc, char** argv) {
  const std::map<std::string, std::function<bool(const Arguments&)>> scenarios{
      {"products", products},
      {"forks", forks},
      {"threads", threads},
      {"keeps_its_state", keeps_its_state},
      {"crowd", crowd},
      {"rounds_upwards", rounds_upwards},
      {"takes_signals", takes_signals},
      {"small_stack", small_stack},
      {"reuses_descriptors", reuses_descriptors},
      {"idles", idles},
      {"changes_directory", changes_directory},
      {"survives_bad_arguments", survives_bad_arguments},
  };
  return scenarios.at(argv[1])({argv + 2, argv + argc}) ? EXIT_SUCCESS : EXIT_FAILURE;
}
