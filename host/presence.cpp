#include "host/presence.h"

#include <fcntl.h>
#include <pthread.h>
#include <sys/stat.h>
#include <unistd.h>

namespace blastoff {
namespace {

constexpr const char* kFolder = "/proc";
constexpr off_t kPids = off_t{1} << 22;  // The kernel's limit.

Presence* the_presence = nullptr;

// Each key has a run of bytes, one for each pid. Multiplying by the golden ratio mixes the key's bits.
off_t first_byte_of(std::size_t key) { return static_cast<off_t>(key * 0x9e3779b97f4a7c15 >> 24) * kPids; }

struct flock lock_on(short type, off_t begin, off_t end) {
  struct flock lock{};
  lock.l_type = type;
  lock.l_start = begin;
  lock.l_len = end - begin;
  return lock;
}

void set_lock(int descriptor, short type, off_t byte) {
  struct flock lock = lock_on(type, byte, byte + 1);
  fcntl(descriptor, F_OFD_SETLK, &lock);
}

// The kernel names any one lock in a range, so the rest is searched on both sides of it.
Index count_others(int descriptor, off_t begin, off_t end) {
  struct flock lock = lock_on(F_WRLCK, begin, end);
  if (begin >= end || fcntl(descriptor, F_OFD_GETLK, &lock) != 0 || lock.l_type == F_UNLCK || lock.l_len != 1)
    return 0;
  return 1 + count_others(descriptor, begin, lock.l_start) + count_others(descriptor, lock.l_start + 1, end);
}

}  // namespace

Presence::Presence(const std::string& scope) : scope_(std::hash<std::string>{}(scope)) {
  struct stat status{};
  stat(kFolder, &status);
  device_ = status.st_dev;
  inode_ = status.st_ino;
  the_presence = this;
  // The locks belong to the descriptor, so a child that kept it would keep its parent present.
  pthread_atfork(nullptr, nullptr, [] {
    if (const int inherited = the_presence->descriptor_.exchange(-1); the_presence->is_ours(inherited))
      close(inherited);
  });
}

bool Presence::is_ours(int descriptor) const {
  struct stat status{};
  return descriptor >= 0 && fstat(descriptor, &status) == 0 && status.st_dev == device_ && status.st_ino == inode_;
}

// The program may have closed the descriptor, and used its number again.
int Presence::descriptor() {
  int known = descriptor_;
  if (is_ours(known)) return known;
  const int opened = open(kFolder, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
  if (opened < 0 || descriptor_.compare_exchange_strong(known, opened)) return opened;
  close(opened);
  return known;
}

Index Presence::count_siblings() {
  const int folder = descriptor();
  const auto family = static_cast<std::size_t>(getppid() * kPids + getpgrp());
  const off_t first = first_byte_of(scope_ + family);
  set_lock(folder, F_RDLCK, first + getpid());
  return 1 + count_others(folder, first, first + kPids);
}

void Presence::mark_device_in_use(bool is_in_use) {
  set_lock(descriptor(), is_in_use ? F_RDLCK : F_UNLCK, first_byte_of(scope_));
}

bool Presence::is_device_in_use_elsewhere() {
  const off_t byte = first_byte_of(scope_);
  return count_others(descriptor(), byte, byte + 1) > 0;
}

}  // namespace blastoff
