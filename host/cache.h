// Files in the cache folder. A cache that is unset, unwritable or damaged only costs time.
#pragma once

#include <optional>
#include <string>

namespace blastoff {

std::string hash_of(std::string_view bytes);

class CacheFile {
 public:
  // `key` is everything that shapes the contents. With no folder, nothing is loaded or stored.
  CacheFile(const std::string& folder, std::string_view kind, std::string_view key, std::string_view extension);
  explicit CacheFile(std::string path) : path_(std::move(path)) {}

  const std::string& path() const { return path_; }

  // Binaries are code, so only a file that nobody else could have written is loaded.
  std::optional<std::string> load() const;
  // Returns whether the file was written.
  bool store(std::string_view contents) const;

 private:
  std::string path_;
};

// Keeps apart the processes of this machine that name the same lock.
class CacheLock {
 public:
  // Never waits. Without a usable cache there is nothing to share, and the lock counts as held.
  CacheLock(const std::string& folder, std::string_view kind, std::string_view key = {});
  CacheLock(const CacheLock&) = delete;
  CacheLock& operator=(const CacheLock&) = delete;
  ~CacheLock();

  bool is_held() const { return is_held_; }
  // Negative without a usable cache.
  int descriptor() const { return descriptor_; }
  // Another process has been given the descriptor, and holds the lock from now on.
  void hand_over() { is_held_ = false; }

 private:
  int descriptor_ = -1;
  bool is_held_ = true;
};

std::string host_name();

// Makes the folder if it is missing, for its owner alone. Returns whether files can be written there.
bool make_cache_folder(const std::string& folder);

}  // namespace blastoff
