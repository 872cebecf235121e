#include "prepare/helper_link.h"

#include <poll.h>
#include <unistd.h>
#include <filesystem>
#include <sstream>

#include "host/cpu_share.h"

namespace blastoff {
namespace {

// Other preloads stay, because a driver may need them.
std::string without_our_preloads(std::string variable) {
  constexpr std::string_view kName = "LD_PRELOAD=";
  if (!variable.starts_with(kName)) return variable;
  std::replace(variable.begin(), variable.end(), ':', ' ');
  std::istringstream libraries(variable.substr(kName.size()));
  variable = kName;
  for (std::string library; libraries >> library;) {
    if (!std::filesystem::path(library).filename().string().starts_with("libblastoff")) variable += " " + library;
  }
  return variable;
}

}  // namespace

HelperLink::HelperLink(const Settings& settings, const std::string& own_folder) : settings_(settings) {
  if (!settings.helper) return;
  std::error_code failure;
  const std::string directory = std::filesystem::current_path(failure);
  launch_ = {{own_folder + "/../bin/blastoff", "helper"}, {}, failure ? "/" : directory, -1};
  for (char** variable = environ; variable != nullptr && *variable != nullptr; ++variable)
    environment_.append(*variable).push_back('\0');
}

void HelperLink::send(const ErrandQueue& queue, const Errand& errand) const {
  if (!queue.add(errand))
    throw std::runtime_error("cannot write in the cache folder '" + settings_.cache_dir +
                             "'; set BLASTOFF_CACHE_DIR");
  try {
    start_unless_running(queue);
  } catch (const std::exception&) {
    queue.remove(errand);
    throw;
  }
}

bool HelperLink::start_unless_running(const ErrandQueue& queue) const {
  CacheLock lock = queue.lock();
  if (!lock.is_held()) return false;
  if (lock.descriptor() < 0) throw std::runtime_error("cannot make a lock in '" + settings_.cache_dir + "'");
  unlink(queue.failure().path().c_str());
  Launch launch = launch_;
  for (std::size_t start = 0; start < environment_.size(); start = environment_.find('\0', start) + 1)
    launch.environment.push_back(without_our_preloads(environment_.c_str() + start));
  launch.descriptor = lock.descriptor();
  launch.arguments.insert(launch.arguments.end(), {queue.name(), std::to_string(cpu_share(settings_.placement))});
  if (const int error = start_hidden_process(launch))
    throw std::system_error(error, std::generic_category(), "cannot start " + launch.arguments.front());
  lock.hand_over();
  return true;
}

HelperLink::Ending HelperLink::await(const ErrandQueue& queue, const Errand& errand) {
  constexpr int kPauseMilliseconds = 20;
  while (queue.has(errand) && !queue.lock().is_held()) {
    if (::poll(nullptr, 0, kPauseMilliseconds) < 0) return Ending::interrupted;
  }
  return Ending::over;
}

}  // namespace blastoff
