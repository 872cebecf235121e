#include "interpose/surroundings.h"

#include <dlfcn.h>
#include <unistd.h>

#include <atomic>
#include <string_view>

namespace blastoff {
namespace {

constexpr std::string_view kEmbeddedPolicy =
#include "policy.toml.inc"
    ;
constexpr std::string_view kShippedPolicy = kEmbeddedPolicy.substr(kEmbeddedPolicy.find('\n') + 1);

// Null on failure. The origin is absolute even if LD_PRELOAD was not, so this still works after the program has
// changed directory.
char* find_real_file() {
  Dl_info shim;
  void* handle = nullptr;
  const auto path = heap_path();
  if (!path || dladdr1(reinterpret_cast<void*>(&find_real_file), &shim, &handle, RTLD_DL_LINKMAP) == 0)
    return nullptr;
  if (dlinfo(handle, RTLD_DI_ORIGIN, path->data()) != 0) return nullptr;
  const std::size_t length = std::strlen(path->data());
  std::snprintf(path->data() + length, path->size() - length, "/%s", basename(shim.dli_fname));
  return realpath(path->data(), nullptr);
}

bool holds_shipped_policy(const char* path) {
  std::FILE* file = std::fopen(path, "re");
  if (file == nullptr) return false;
  const char* expected = kShippedPolicy.begin();
  while (expected != kShippedPolicy.end() && getc_unlocked(file) == *expected) ++expected;
  const bool same = expected == kShippedPolicy.end() && getc_unlocked(file) == EOF;
  std::fclose(file);
  return same;
}

bool has_own_policy() {
  const auto path = heap_path();
  const PolicySource source = path ? find_policy(*path, secure_getenv, shim_folder()) : PolicySource::none;
  return source == PolicySource::user || (source == PolicySource::installed && !holds_shipped_policy(path->data()));
}

}  // namespace

// Threads that race here and below find the same.
const char* shim_folder() {
  static constinit std::atomic<char*> folder{nullptr};
  if (folder == nullptr) {
    char* file = find_real_file();
    if (file == nullptr) return "";
    *std::strrchr(file, '/') = '\0';
    if (char* none = nullptr; !folder.compare_exchange_strong(none, file)) std::free(file);
  }
  return folder;
}

bool user_set_something() {
  for (char** variable = environ; variable != nullptr && *variable != nullptr; ++variable) {
    if (std::string_view(*variable).starts_with("BLASTOFF_")) return true;
  }
  enum Answer { unknown, no, yes };
  static constinit std::atomic<Answer> own_policy{unknown};
  if (own_policy == unknown) own_policy = has_own_policy() ? yes : no;
  return own_policy == yes;
}

bool parent_has_shim() {
  std::array<char, 32> path{};
  std::snprintf(path.data(), path.size(), "/proc/%d/maps", getppid());
  std::FILE* maps = std::fopen(path.data(), "re");
  if (maps == nullptr) return false;
  bool found = false;
  for (std::array<char, 512> line{}; !found && std::fgets(line.data(), line.size(), maps) != nullptr;) {
    found = std::strstr(line.data(), "/libblastoff.so") != nullptr;
  }
  std::fclose(maps);
  return found;
}

}  // namespace blastoff
