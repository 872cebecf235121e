// Where the policy file is. The shim looks for the file too, to know whether the user has set anything.
#pragma once

#include <sys/stat.h>

#include <array>
#include <climits>
#include <cstdio>
#include <cstring>

namespace blastoff {

using Path = std::array<char, PATH_MAX>;

// Relative to the folder of the libraries or of the command.
inline constexpr const char* kDataFolder = "../share/blastoff";

// Leaves `path` empty if there is no home. The XDG specification says to ignore relative paths.
template <class Environment>
void user_folder(Path& path, const Environment& environment, const char* xdg_variable, const char* below_home) {
  const char* xdg = environment(xdg_variable);
  const char* home = environment("HOME");
  path[0] = '\0';
  if (xdg != nullptr && xdg[0] == '/') {
    std::snprintf(path.data(), path.size(), "%s/blastoff", xdg);
  } else if (home != nullptr && home[0] == '/') {
    std::snprintf(path.data(), path.size(), "%s/%s/blastoff", home, below_home);
  }
}

enum class PolicySource { none, user, installed };

// Finds the user's file, or else the installed file. The working directory is never searched.
template <class Environment>
PolicySource find_policy(Path& path, const Environment& environment, const char* own_folder) {
  const auto exists_in_folder = [&] {
    const std::size_t length = std::strlen(path.data());
    std::snprintf(path.data() + length, path.size() - length, "/policy.toml");
    struct stat status{};
    return length > 0 && lstat(path.data(), &status) == 0;
  };
  user_folder(path, environment, "XDG_CONFIG_HOME", ".config");
  if (exists_in_folder()) return PolicySource::user;
  std::snprintf(path.data(), path.size(), "%s/%s", own_folder, kDataFolder);
  return own_folder[0] == '/' && exists_in_folder() ? PolicySource::installed : PolicySource::none;
}

}  // namespace blastoff
