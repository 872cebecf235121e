#include "host/write_tracker.h"

#include <fcntl.h>
#include <linux/userfaultfd.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>
#include <cinttypes>
#include <fstream>

#include "host/fresh_pages.h"
#include "host/unseen_writers.h"

namespace blastoff {
namespace {

// From linux/userfaultfd.h and linux/fs.h of 6.7, which are newer than many systems' headers.
constexpr std::uint64_t kProtectUnpopulated = 1 << 13;
constexpr std::uint64_t kProtectAsynchronously = 1 << 15;
constexpr std::uint64_t kIsWatched = 1 << 0;  // PAGE_IS_WPALLOWED
constexpr std::uint64_t kIsWritten = 1 << 1;
constexpr std::uint64_t kIsOfFile = 1 << 2;
constexpr std::uint64_t kIsPresent = 1 << 3;

struct PageRegion {
  std::uint64_t start = 0;
  std::uint64_t end = 0;
  std::uint64_t categories = 0;
};

struct PageScan {
  std::uint64_t size = sizeof(PageScan);
  std::uint64_t flags = 0;
  std::uint64_t start = 0;
  std::uint64_t end = 0;
  std::uint64_t walk_end = 0;
  std::uint64_t vec = 0;
  std::uint64_t vec_len = 1;
  std::uint64_t max_pages = 0;
  std::uint64_t category_inverted = 0;
  std::uint64_t category_mask = 0;
  std::uint64_t category_anyof_mask = 0;
  std::uint64_t return_mask = 0;
};
constexpr auto kPagemapScan = _IOWR('f', 16, PageScan);

std::uintptr_t end_of(AddressRange range) { return range.begin + range.size; }

ino_t inode_of(int descriptor) {
  struct stat status{};
  return fstat(descriptor, &status) == 0 ? status.st_ino : 0;
}

// The program may have closed a descriptor, and used its number again.
bool is_still(int descriptor, ino_t inode) {
  return descriptor >= 0 && inode != 0 && inode_of(descriptor) == inode;
}

}  // namespace

bool WriteTracker::start() {
  if (is_still(faults_, faults_inode_) && is_still(page_map_, page_map_inode_)) return true;
  if (faults_ >= 0) return false;  // The program has closed one of them.
  faults_ = static_cast<int>(syscall(SYS_userfaultfd, O_CLOEXEC | O_NONBLOCK | UFFD_USER_MODE_ONLY));
  page_map_ = open("/proc/self/pagemap", O_RDONLY | O_CLOEXEC);
  faults_inode_ = inode_of(faults_);
  page_map_inode_ = inode_of(page_map_);
  uffdio_api api{.api = UFFD_API, .features = kProtectAsynchronously | kProtectUnpopulated, .ioctls = 0};
  if (faults_ >= 0 && page_map_ >= 0 && ioctl(faults_, UFFDIO_API, &api) == 0) return true;
  stop();
  return false;
}

void WriteTracker::stop() {
  if (is_still(faults_, faults_inode_)) close(faults_);
  if (is_still(page_map_, page_map_inode_)) close(page_map_);
  faults_ = page_map_ = -1;
}

// A line is "begin-end permissions offset device inode name", in order of address.
std::vector<AddressRange> WriteTracker::mappings_of(AddressRange pages) {
  std::vector<AddressRange> mappings;
  std::uintptr_t next = pages.begin;
  std::ifstream maps("/proc/self/maps");
  for (std::string line; next < end_of(pages) && std::getline(maps, line);) {
    std::uintptr_t begin = 0;
    std::uintptr_t end = 0;
    char sharing = 0;
    std::uintmax_t inode = 0;
    // NOLINTNEXTLINE(cert-err34-c): the kernel writes these numbers.
    if (std::sscanf(line.c_str(), "%" SCNxPTR "-%" SCNxPTR " %*3c%c %*s %*s %ju", &begin, &end, &sharing, &inode) !=
        4)
      return {};
    if (end <= next) continue;
    if (begin > next || sharing != 'p' || inode != 0) return {};
    mappings.push_back({begin, end - begin});
    next = end;
  }
  return next >= end_of(pages) ? mappings : std::vector<AddressRange>{};
}

// Whole mappings are registered, because a part would split its mapping, and mremap fails across a split.
bool WriteTracker::watch_and_protect(AddressRange pages, const std::vector<AddressRange>& mappings) {
  if (mappings.empty() || !start()) return false;
  for (const AddressRange mapping : mappings) {
    uffdio_register request{.range = {mapping.begin, mapping.size}, .mode = UFFDIO_REGISTER_MODE_WP, .ioctls = 0};
    if (ioctl(faults_, UFFDIO_REGISTER, &request) != 0) return false;
  }
  uffdio_writeprotect request{.range = {pages.begin, pages.size}, .mode = UFFDIO_WRITEPROTECT_MODE_WP};
  return ioctl(faults_, UFFDIO_WRITEPROTECT, &request) == 0;
}

// The first look for writers leaves their memory alone, and the second sees one that has pinned pages meanwhile.
bool WriteTracker::protect(AddressRange pages, const std::vector<AddressRange>& mappings) {
  if (!start() || unseen_writer() != nullptr) return false;
  if (watch_and_protect(pages, mappings) && unseen_writer() == nullptr) return true;
  unprotect(pages);
  return false;
}

void WriteTracker::unprotect(AddressRange pages) const {
  uffdio_writeprotect request{.range = {pages.begin, pages.size}, .mode = 0};
  if (is_still(faults_, faults_inode_)) ioctl(faults_, UFFDIO_WRITEPROTECT, &request);
}

// This asks for the pages that qualify, and trusts only an answer that covers them all. A list of the others would
// leave out holes, and on some kernels pages that were dropped.
bool WriteTracker::all_have(AddressRange pages, std::uint64_t wanted, std::uint64_t unwanted) const {
  PageRegion region;
  PageScan scan{.start = pages.begin,
                .end = end_of(pages),
                .vec = reinterpret_cast<std::uintptr_t>(&region),
                .category_inverted = unwanted,
                .category_mask = wanted | unwanted,
                .return_mask = wanted};
  return ioctl(page_map_, kPagemapScan, &scan) == 1 && region.start == scan.start && region.end == scan.end;
}

bool WriteTracker::is_watched(AddressRange mapping) const {
  return all_have({mapping.begin, page_bytes()}, kIsWatched, 0);
}

// A program that has closed our userfaultfd may be protecting the same pages with its own.
bool WriteTracker::is_unwritten(AddressRange pages) const {
  return is_still(faults_, faults_inode_) && all_have(pages, kIsWatched | kIsPresent, kIsWritten | kIsOfFile);
}

const char* WriteTracker::obstacle() {
  if (const char* writer = unseen_writer()) return writer;
  WriteTracker tracker;
  if (!tracker.start()) return "the kernel is older than 6.7, or a sandbox forbids userfaultfd";
  const std::uintptr_t page = page_bytes();
  void* memory = mmap(nullptr, 2 * page, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_POPULATE, -1, 0);
  const AddressRange both{reinterpret_cast<std::uintptr_t>(memory), 2 * page};
  const AddressRange first{both.begin, page};
  const AddressRange second{both.begin + page, page};
  bool works = memory != MAP_FAILED && tracker.watch_and_protect(both, {both}) && tracker.is_unwritten(both);
  if (works) *static_cast<volatile char*>(memory) = 1;
  works = works && !tracker.is_unwritten(first) && tracker.is_unwritten(second) &&
          madvise(static_cast<char*>(memory) + page, page, MADV_DONTNEED) == 0 && !tracker.is_unwritten(second);
  if (memory != MAP_FAILED) munmap(memory, 2 * page);
  return works ? nullptr : "the kernel's write tracking failed its test";
}

}  // namespace blastoff
