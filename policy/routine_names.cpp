#include "policy/routine_names.h"

#include <fnmatch.h>

#include "core/text.h"
#include "policy/setting_table.h"

namespace blastoff {
namespace {

std::string bare_name(std::string_view name) {
  std::string bare = lower_case(name);
  if (bare.starts_with("cblas_")) bare.erase(0, 6);
  if (bare.ends_with('_')) bare.pop_back();
  return bare;
}

template <class Predicate>
RoutineSet routines_where(Predicate wanted) {
  RoutineSet set;
  for (const Routine& routine : kRoutines) set[index_of(routine.id)] = wanted(routine);
  return set;
}

}  // namespace

std::vector<std::string> routine_names() {
  std::vector<std::string> names;
  names.reserve(kRoutines.size());
  for (const Routine& routine : kRoutines) names.emplace_back(routine.name.data());
  return names;
}

const Routine* find_routine(std::string_view name) {
  const std::string bare = bare_name(name);
  const auto* found = std::ranges::find_if(kRoutines, [&](const Routine& row) { return bare == row.name.data(); });
  return found != kRoutines.end() ? found : nullptr;
}

RoutineSet routines_named(std::string_view pattern) {
  const std::string bare = bare_name(pattern);
  for (const std::string& glob : {bare, "[sdcz]" + bare}) {
    const RoutineSet set =
        routines_where([&](const Routine& row) { return fnmatch(glob.c_str(), row.name.data(), 0) == 0; });
    if (set.any()) return set;
  }
  throw BadValue("a BLAS or LAPACK routine, or a pattern that matches one; the nearest is '" +
                 nearest(bare, routine_names()) + "'");
}

RoutineSet routines_of_level(std::string_view level) {
  const std::size_t wanted = read_word(level, {"1", "2", "3", "lapack"});
  return routines_where([&](const Routine& row) {
    const Level own = row.signature().level;
    return wanted == (own <= Level::one ? 0 : own == Level::three ? 2 : own == Level::lapack ? 3 : 1);
  });
}

RoutineSet routines_of_precision(std::string_view precision) {
  const std::size_t wanted = read_word(precision, {"s", "d", "c", "z", "single", "double", "real", "complex"});
  return routines_where([&](const Routine& row) {
    return wanted == static_cast<std::size_t>(row.precision) || wanted == (is_double(row.precision) ? 5 : 4) ||
           wanted == (is_complex(row.precision) ? 7 : 6);
  });
}

}  // namespace blastoff
