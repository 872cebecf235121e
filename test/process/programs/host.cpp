// Plays host programs. Usage: host SCENARIO [ARGUMENT...]. Exits with 0 if the scenario went as it would without
// blastoff.

#include <cblas.h>
#include <dlfcn.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <atomic>
#include <cfenv>
#include <csetjmp>
#include <csignal>
#include <cstdio>
#include <cstdlib>
#include <functional>
#include <map>
#include <string>
#include <thread>
#include <vector>

namespace {

using Arguments = std::vector<std::string>;

// C = 2 A B + 3 C in small integers. An element that was skipped or done twice is wrong.
bool product_is_right(int m, int n, int k) {
  const auto pattern = [](long rows, long cols, long row_period, long col_period) {
    std::vector<double> values(rows * cols);
    for (long i = 0; i < rows * cols; ++i)
      values[i] = static_cast<double>((i % rows % row_period + 1) * (i / rows % col_period + 1));
    return values;
  };
  const std::vector<double> a = pattern(m, k, 7, 1);
  const std::vector<double> b = pattern(k, n, 1, 5);
  std::vector<double> c = pattern(m, n, 7, 5);
  cblas_dgemm(CblasColMajor, CblasNoTrans, CblasNoTrans, m, n, k, 2, a.data(), m, b.data(), k, 3, c.data(), m);
  for (long i = 0; i < long{m} * n; ++i) {
    if (c[i] != static_cast<double>((2 * k + 3) * (i % m % 7 + 1) * (i / m % 5 + 1))) return false;
  }
  return true;
}

bool small_product_is_right() { return product_is_right(40, 30, 20); }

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

bool keeps_its_state(const Arguments&) {
  const auto handlers = [] {
    std::array<void (*)(int), 32> all{};
    for (int signal = 1; signal < 32; ++signal) {
      struct sigaction action {};
      sigaction(signal, nullptr, &action);
      all[signal] = action.sa_handler;
    }
    return all;
  };
  std::signal(SIGINT, [](int) {});
  const auto before = handlers();
  std::fesetround(FE_UPWARD);
  std::feclearexcept(FE_ALL_EXCEPT);
  errno = EDOM;
  const bool right = small_product_is_right();
  return right && errno == EDOM && std::fetestexcept(FE_ALL_EXCEPT) == 0 && std::fegetround() == FE_UPWARD &&
         handlers() == before && dlerror() == nullptr;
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

bool calls_at_exit(const Arguments&) {
  std::atexit([] {
    if (!small_product_is_right()) _exit(1);
  });
  return small_product_is_right();
}

bool changes_directory(const Arguments&) { return chdir("/") == 0 && small_product_is_right(); }

std::jmp_buf recovery;

// Prints which argument BLAS rejects.
bool survives_bad_arguments(const Arguments&) {
  static double value = 1;
  if (setjmp(recovery) == 0) {
    cblas_dgemm(CblasColMajor, CblasNoTrans, CblasNoTrans, 2000, 2000, 2000, 1, &value, 1, &value, 2000, 0, &value,
                2000);
    return false;
  }
  return value == 1 && small_product_is_right();
}

}  // namespace

// As R's does, this error handler never returns.
extern "C" void xerbla_(const char*, const int* position, int) {
  std::printf("%d\n", *position);
  std::longjmp(recovery, 1);
}

int main(int argc, char** argv) {
  const std::map<std::string, std::function<bool(const Arguments&)>> scenarios{
      {"products", products},
      {"forks", forks},
      {"threads", threads},
      {"keeps_its_state", keeps_its_state},
      {"idles", idles},
      {"calls_at_exit", calls_at_exit},
      {"changes_directory", changes_directory},
      {"survives_bad_arguments", survives_bad_arguments},
  };
  return scenarios.at(argv[1])({argv + 2, argv + argc}) ? EXIT_SUCCESS : EXIT_FAILURE;
}
