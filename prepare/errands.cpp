#include "prepare/errands.h"

#include <unistd.h>
#include <filesystem>
#include <iomanip>
#include <sstream>

#include "policy/routine_names.h"
#include "prepare/profile_store.h"

namespace blastoff {
namespace {

std::string text_of(const Errand& errand) {
  std::ostringstream text;
  text.exceptions(std::ios::badbit);
  text << (errand.kind == Errand::Kind::compile ? "compile " : "measure ") << routine(errand.routine).name.data()
       << ' ' << errand.busy_share << ' ' << std::quoted(errand.blas) << ' ' << std::quoted(errand.lapack) << ' '
       << errand.threads << '\n';
  return text.str();
}

std::optional<Errand> errand_in(const std::string& text) {
  Errand errand;
  std::string kind;
  std::string name;
  std::istringstream words(text);
  words >> kind >> name >> errand.busy_share >> std::quoted(errand.blas) >> std::quoted(errand.lapack) >>
      errand.threads;
  const Routine* routine = find_routine(name);
  if (!words || routine == nullptr) return {};
  errand.kind = kind == "compile" ? Errand::Kind::compile : Errand::Kind::measure;
  errand.routine = routine->id;
  return errand;
}

}  // namespace

std::optional<Errand> most_urgent(const std::vector<Errand>& errands, Errand::Kind kind) {
  std::optional<Errand> found;
  for (const Errand& errand : errands) {
    if (errand.kind == kind && (!found || errand.busy_share > found->busy_share)) found = errand;
  }
  return found;
}

ErrandQueue ErrandQueue::of_process(const Settings& settings) {
  return {settings.cache_dir, hash_of(host_name() + device_key(settings))};
}

CacheFile ErrandQueue::file_of(const Errand& errand) const {
  return {folder_, "errand-" + name_, text_of(errand), "txt"};
}

bool ErrandQueue::add(const Errand& errand) const { return file_of(errand).store(text_of(errand)); }

bool ErrandQueue::has(const Errand& errand) const { return access(file_of(errand).path().c_str(), F_OK) == 0; }

void ErrandQueue::remove(const Errand& errand) const { unlink(file_of(errand).path().c_str()); }

// An errand names libraries to load, so it is trusted no more than a compiled kernel is.
std::vector<Errand> ErrandQueue::list() const {
  std::vector<Errand> errands;
  std::error_code ignored;
  for (const auto& entry : std::filesystem::directory_iterator(folder_, ignored)) {
    if (!entry.path().filename().string().starts_with("errand-" + name_)) continue;
    const std::optional<Errand> errand = errand_in(CacheFile(entry.path()).load().value_or(""));
    if (errand && std::filesystem::path(file_of(*errand).path()) == entry.path()) errands.push_back(*errand);
  }
  return errands;
}

}  // namespace blastoff
