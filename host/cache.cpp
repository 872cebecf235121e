#include "host/cache.h"

#include <fcntl.h>
#include <fmt/format.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <sys/utsname.h>
#include <unistd.h>

#include <filesystem>

#include "host/files.h"
#include "host/spare_memory.h"

namespace blastoff {
namespace {

namespace fs = std::filesystem;

constexpr off_t kMostCachedBytes = off_t{64} << 20;

}  // namespace

std::string hash_of(std::string_view bytes) { return std::to_string(std::hash<std::string_view>{}(bytes)); }

CacheFile::CacheFile(const std::string& folder, std::string_view kind, std::string_view key,
                     std::string_view extension)
    : path_(folder.empty() ? "" : fmt::format("{}/{}-{}.{}", folder, kind, hash_of(key), extension)) {}

std::optional<std::string> CacheFile::load() const {
  const int file = open(path_.c_str(), O_RDONLY | O_CLOEXEC | O_NOFOLLOW | O_NONBLOCK);
  if (file < 0) return {};
  struct stat status{};
  const bool trusted = fstat(file, &status) == 0 && S_ISREG(status.st_mode) && status.st_uid == geteuid() &&
                       (status.st_mode & (S_IWGRP | S_IWOTH)) == 0 && status.st_size <= kMostCachedBytes;
  std::string contents(trusted ? static_cast<std::size_t>(status.st_size) : 0, '\0');
  const bool complete = trusted && read(file, contents.data(), contents.size()) == status.st_size;
  close(file);
  return complete ? std::optional(std::move(contents)) : std::nullopt;
}

bool CacheFile::store(std::string_view contents) const {
  return make_cache_folder(fs::path(path_).parent_path()) && replace_file(path_, contents);
}

CacheLock::CacheLock(const std::string& folder, std::string_view kind, std::string_view key) {
  if (!make_cache_folder(folder)) return;
  const CacheFile file(folder, kind, host_name().append(key), "lock");
  descriptor_ = open(file.path().c_str(), O_RDWR | O_CREAT | O_CLOEXEC | O_NOFOLLOW, S_IRUSR | S_IWUSR);
  is_held_ = descriptor_ < 0 || flock(descriptor_, LOCK_EX | LOCK_NB) == 0 || errno != EWOULDBLOCK;
}

// Closing would not be enough if a forked child has the descriptor too.
CacheLock::~CacheLock() {
  if (descriptor_ < 0) return;
  if (is_held_) flock(descriptor_, LOCK_UN);
  close(descriptor_);
}

std::string host_name() {
  utsname system{};
  uname(&system);
  return system.nodename;
}

bool make_cache_folder(const std::string& folder) {
  const SpareMemory spare;
  if (folder.empty()) return false;
  std::error_code ignored;
  const fs::path path = (fs::path(folder) / "").parent_path();  // Without a final slash.
  fs::create_directories(path.parent_path(), ignored);
  mkdir(path.c_str(), S_IRWXU);
  return fs::is_directory(path, ignored) && access(path.c_str(), W_OK | X_OK) == 0;
}

}  // namespace blastoff
