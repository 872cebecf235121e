// Plays programs that transpose with Fortran's ?copy, as NumPy does. It is linked with slow_copy.cpp.
// Usage: copies SCENARIO [PREFIX SUFFIX]. Exits with 0 if all was right. One that hangs is ended by an alarm.

#include <dlfcn.h>
#include <pthread.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <atomic>
#include <cerrno>
#include <cfenv>
#include <csignal>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <fstream>
#include <map>
#include <random>
#include <string>
#include <thread>
#include <vector>

extern "C" long forwarded_copies();

namespace {

constexpr unsigned kPatienceSeconds = 120;
const long kPageBytes = sysconf(_SC_PAGESIZE);

const char* prefix = "";
const char* suffix = "";
std::atomic<long> copies_made{0};

// The copies that did not reach the CPU BLAS.
long team_copies() { return copies_made - forwarded_copies(); }

void require(bool condition, const char* what) {
  if (condition) return;
  std::fprintf(stderr, "not so: %s\n", what);
  _exit(1);
}

class Routine {
 public:
  explicit Routine(char precision)
      : element_bytes(std::map<char, long>{{'s', 4}, {'d', 8}, {'c', 8}, {'z', 16}}.at(precision)),
        function_(reinterpret_cast<Function*>(
            dlsym(RTLD_DEFAULT, (std::string(prefix) + precision + "copy_" + suffix).c_str()))) {}

  // What follows a narrow integer in memory must not be taken for its upper half.
  void operator()(long n, const char* x, long incx, char* y, long incy) const {
    using Integer = BLAS_INT;
    const std::array<Integer, 6> integers{static_cast<Integer>(n),    -7, static_cast<Integer>(incx), -7,
                                          static_cast<Integer>(incy), -7};
    ++copies_made;
    function_(&integers[0], x, &integers[2], y, &integers[4]);
  }

  // The same, as BLAS defines it for positive increments.
  void by_definition(long n, const char* x, long incx, char* y, long incy) const {
    for (long i = 0; i < n; ++i)
      std::memcpy(y + i * incy * element_bytes, x + i * incx * element_bytes, element_bytes);
  }

  const long element_bytes;

 private:
  using Function = void(const BLAS_INT*, const char*, const BLAS_INT*, char*, const BLAS_INT*);
  Function* function_;
};

char* map_pages(long bytes, int protection) {
  void* pages = mmap(nullptr, bytes, protection, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  require(pages != MAP_FAILED, "there is memory");
  return static_cast<char*>(pages);
}

// Random bits, which include signalling NaNs, up to a guard page. They are never unmapped.
char* random_bytes(long bytes, unsigned seed) {
  const long mapped = (bytes / kPageBytes + 1) * kPageBytes;
  char* pages = map_pages(mapped + kPageBytes, PROT_READ | PROT_WRITE);
  mprotect(pages + mapped, kPageBytes, PROT_NONE);
  std::mt19937_64 random(seed);
  for (long i = 0; i < mapped / 8; ++i) reinterpret_cast<std::uint64_t*>(pages)[i] = random();
  return pages + mapped - bytes;
}

// A series of copies that each start `x_next` and `y_next` elements after the one before.
class Series {
 public:
  struct Shape {
    long n, incx, x_next, incy, y_next;
  };
  static constexpr long kCopies = 60;

  Series(char precision, const Shape& shape)
      : copy_(precision),
        shape_(shape),
        x_(random_bytes(bytes_for(shape.incx, shape.x_next), 1)),
        y_(random_bytes(bytes_for(shape.incy, shape.y_next), 2)),
        before_(y_, y_ + bytes_for(shape.incy, shape.y_next)),
        expected_(before_) {
    for (long i = 0; i < kCopies; ++i)
      copy_.by_definition(shape.n, x_of(i), shape.incx, expected_.data() + y_offset(i), shape.incy);
  }

  // Each copy's last element is checked at once, and every byte of the output and its gaps at the end.
  void run() {
    std::memcpy(y_, before_.data(), before_.size());
    for (long i = 0; i < kCopies; ++i) {
      copy_(shape_.n, x_of(i), shape_.incx, y_ + y_offset(i), shape_.incy);
      const long last = y_offset(i) + (shape_.n - 1) * shape_.incy * copy_.element_bytes;
      require(std::memcmp(y_ + last, expected_.data() + last, copy_.element_bytes) == 0, "the copy is complete");
    }
    require(std::memcmp(y_, expected_.data(), expected_.size()) == 0, "the output is right");
  }

  // A busy machine may keep the team out for a while.
  void run_until_the_team_has_copied() {
    for (const long before = team_copies(); team_copies() == before;) run();
  }

 private:
  long bytes_for(long increment, long next) const {
    return ((shape_.n - 1) * increment + (kCopies - 1) * next + 1) * copy_.element_bytes;
  }
  const char* x_of(long i) const { return x_ + i * shape_.x_next * copy_.element_bytes; }
  long y_offset(long i) const { return i * shape_.y_next * copy_.element_bytes; }

  Routine copy_;
  Shape shape_;
  const char* x_;
  char* y_;
  std::vector<char> before_;
  std::vector<char> expected_;
};

constexpr Series::Shape kGather{1237, 61, 1, 1, 1240};
constexpr Series::Shape kScatter{1024, 1, 1024, 128, 1};
constexpr Series::Shape kBothStrided{1501, 2, 3003, 63, 1};

// A thread's first 2^22 elements are always forwarded, and so is the first call of each name.
void warm_up() {
  constexpr long kLength = 1 << 21;
  static char* const zeros = map_pages(12 * kLength, PROT_READ | PROT_WRITE);
  const Routine scopy('s');
  for (int i = 0; i < 3; ++i) scopy(kLength, zeros, 2, zeros + 8 * kLength, 1);
}

void transposes() {
  for (const char precision : {'s', 'd', 'c', 'z'}) {
    for (const Series::Shape& shape : {kGather, kScatter, kBothStrided})
      Series(precision, shape).run_until_the_team_has_copied();
  }
  std::string maps;
  std::getline(std::ifstream("/proc/self/maps"), maps, '\0');
  require(maps.find("libpocl") == std::string::npos, "no driver is loaded");
}

void reports_the_route() {
  Series series('d', kGather);
  for (int round = 0; round < 12 && team_copies() == 0; ++round) series.run();
  std::puts(team_copies() > 0 ? "team" : "forwarded");
}

// Prints a checksum, to be compared with the CPU BLAS's own.
void makes_unusual_copies() {
  struct Case {
    long n, x, incx, y, incy;
    unsigned pause_microseconds = 0;
  };
  constexpr long kElements = 20'000;
  const Routine dcopy('d');
  char* array = random_bytes(8 * kElements, 3);
  for (const Case& each : std::vector<Case>{{2000, 0, -3, 9000, 1},
                                            {2000, 0, 1, 9000, -2},
                                            {2000, 0, 0, 9000, 3},
                                            {2000, 0, 3, 9000, 0},
                                            {2000, 0, 3, 5997, 1},  // These overlap in one element.
                                            {2000, 3998, 1, 0, 2},
                                            {2000, 0, 3, 1, 3},  // These interleave.
                                            {2000, 0, 1, 9000, 1},
                                            {1023, 0, 3, 9000, 1},
                                            {0, 0, 3, 9000, 1},
                                            {-2000, 0, 3, 9000, 1},
                                            {2000, 0, 3, 9000, 1, 100}}) {
    for (long i = 0; i < 40; ++i) {
      dcopy(each.n, array + 8 * (each.x + i), each.incx, array + 8 * (each.y + i), each.incy);
      if (each.pause_microseconds > 0) usleep(each.pause_microseconds);
    }
    std::printf("%zx\n", std::hash<std::string_view>()({array, 8 * kElements}));
  }
  require(team_copies() == 0, "every copy was forwarded");
}

// The output's pages appear only as this program's handler unprotects them. The caller is held in its first fault
// until a worker has faulted too, and that worker then stalls in the middle of its part.
void writes_fresh_pages() {
  constexpr long kLength = 2048;
  static const long step = 4 * kPageBytes;
  static char* const y = map_pages(kLength * step, PROT_NONE);
  static std::atomic<bool> worker_has_faulted{false};
  struct sigaction action{};
  action.sa_flags = SA_SIGINFO;
  action.sa_sigaction = [](int, siginfo_t* fault, void*) {
    const long offset = static_cast<char*>(fault->si_addr) - y;
    require(offset >= 0 && offset < kLength * step && offset % step == 0, "only the output is touched");
    if (gettid() != getpid() && !worker_has_faulted.exchange(true)) {
      sigset_t blocked;
      pthread_sigmask(SIG_BLOCK, nullptr, &blocked);
      require(sigismember(&blocked, SIGINT) == 1 && sigismember(&blocked, SIGALRM) == 1, "workers take no signal");
      usleep(100'000);
    }
    while (!worker_has_faulted) usleep(100);
    mprotect(fault->si_addr, kPageBytes, PROT_READ | PROT_WRITE);
  };
  sigaction(SIGSEGV, &action, nullptr);

  const char* x = random_bytes(4 * kLength, 4);
  Routine('s')(kLength, x, 1, y, step / 4);
  std::signal(SIGSEGV, SIG_DFL);
  for (long i = 0; i < kLength; ++i) require(std::memcmp(y + i * step, x + 4 * i, 4) == 0, "the output is right");
}

void keeps_the_callers_state() {
  Series series('z', kGather);
  std::feclearexcept(FE_ALL_EXCEPT);
  errno = EDOM;
  series.run_until_the_team_has_copied();
  require(errno == EDOM && std::fetestexcept(FE_ALL_EXCEPT) == 0, "errno and the flags are untouched");
}

void copy_for_ever() {
  std::thread([] {
    warm_up();
    for (Series series('d', kScatter);;) series.run();
  }).detach();
}

void copies_on_many_threads() {
  std::vector<std::thread> threads;
  for (const char precision : {'s', 'd', 'c', 'z'}) {
    threads.emplace_back([precision] {
      warm_up();
      Series series(precision, kGather);
      for (int round = 0; round < 8; ++round) series.run();
    });
  }
  for (std::thread& thread : threads) thread.join();
  Series('d', kGather).run_until_the_team_has_copied();
}

void forks() {
  Series series('d', kGather);
  series.run_until_the_team_has_copied();
  copy_for_ever();
  for (int i = 0; i < 6; ++i) {
    const pid_t child = fork();
    if (child == 0) {
      alarm(kPatienceSeconds);
      const long before = team_copies();
      series.run();
      require(team_copies() == before, "a child forwards");
      _exit(0);
    }
    int status = 1;
    waitpid(child, &status, 0);
    require(status == 0, "the child ended well");
  }
}

void exits_during_a_copy() {
  std::atexit([] { Series('s', kGather).run(); });
  copy_for_ever();
  while (team_copies() < 10) usleep(200);
}

void main_thread_leaves() {
  std::atexit([] { std::puts("exit handlers ran"); });
  Series('d', kGather).run_until_the_team_has_copied();
  // OpenBLAS's own threads would keep the process alive.
  reinterpret_cast<int (*)()>(dlsym(RTLD_DEFAULT, "blas_thread_shutdown_"))();
  pthread_exit(nullptr);
}

const std::map<std::string, void (*)()> kScenarios{
    {"transposes", transposes},
    {"reports_the_route", reports_the_route},
    {"makes_unusual_copies", makes_unusual_copies},
    {"writes_fresh_pages", writes_fresh_pages},
    {"keeps_the_callers_state", keeps_the_callers_state},
    {"copies_on_many_threads", copies_on_many_threads},
    {"forks", forks},
    {"exits_during_a_copy", exits_during_a_copy},
    {"main_thread_leaves", main_thread_leaves},
};

}  // namespace

int main(int argc, char** argv) {
  alarm(kPatienceSeconds);
  if (argc > 3) {
    prefix = argv[2];
    suffix = argv[3];
  }
  warm_up();
  kScenarios.at(argv[1])();
}
