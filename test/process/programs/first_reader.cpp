// Shows which library does a call's arithmetic: an operand is made unreadable, and the fault names its reader.

#include <dlfcn.h>
#include <execinfo.h>
#include <sys/mman.h>

#include <array>
#include <atomic>
#include <csignal>
#include <cstring>
#include <span>

namespace {

void* pages = nullptr;
std::size_t bytes = 0;
struct sigaction previous{};
std::atomic<const char*> reader{""};

// The first frame is this handler. The C library has the signal's frame, and may be copying for its caller.
void note_reader(int) {
  std::array<void*, 8> frames{};
  const int count = backtrace(frames.data(), frames.size());
  for (void* frame : std::span(frames).subspan(1, count - 1)) {
    Dl_info info;
    if (dladdr(frame, &info) == 0 || std::strstr(info.dli_fname, "/libc.so") != nullptr) continue;
    if (std::strchr(info.dli_fname, '/') == nullptr) continue;  // The kernel's vDSO has no path.
    reader = info.dli_fname;
    break;
  }
  mprotect(pages, bytes, PROT_READ);
}

}  // namespace

// Returns a copy of the operand, to be passed in its place.
extern "C" void* watch(const void* operand, std::size_t size) {
  backtrace(&pages, 1);  // The first use loads a library, which a handler must not do.
  bytes = size;
  pages = mmap(nullptr, bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  std::memcpy(pages, operand, bytes);
  mprotect(pages, bytes, PROT_NONE);
  reader = "";
  struct sigaction action{};
  action.sa_handler = note_reader;
  sigaction(SIGSEGV, &action, &previous);
  return pages;
}

// Returns the path of the library that read the copy. Empty if none did.
extern "C" const char* stop_watching() {
  sigaction(SIGSEGV, &previous, nullptr);
  munmap(pages, bytes);
  return reader;
}
