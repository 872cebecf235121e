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

  const std::string& path() const { return path_; }

  // Binaries are code, so only a file that nobody else could have written is loaded.
  std::optional<std::string> load() const;
  // Returns whether the file was written.
  bool store(std::string_view contents) const;

 private:
  std::string path_;
};

// Makes the folder if it is missing, for its owner alone. Returns whether files can be written there.
bool make_cache_folder(const std::string& folder);

}  // namespace blastoff
