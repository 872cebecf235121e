#include "prepare/trial_timer.h"

#include <cstring>
#include <map>
#include <random>

#include "cpu_fallback/cpu_routine.h"
#include "host/stopwatch.h"

namespace blastoff {
namespace {

constexpr Index kPatternBytes = 64 << 10;
// A unit triangle of such small entries is near the identity. So calls in place can be repeated without reaching
// infinities or subnormals, whose speed differs.
constexpr double kInputScale = 0x1p-14;

template <class Real>
void fill(std::byte* array, Range bytes, double scale) {
  std::minstd_rand random;  // Trials must be repeatable.
  std::vector<Real> pattern(kPatternBytes / sizeof(Real));
  for (Real& value : pattern) value = static_cast<Real>(scale * std::uniform_real_distribution<>(-1, 1)(random));
  for (Index at = bytes.begin; at < bytes.end(); at += kPatternBytes)
    std::memcpy(array + at, pattern.data(), kPatternBytes);
}

bool run_if_found(const CpuFunction& function, const Call& call) {
  if (function.address != nullptr) call_on_cpu(function, call);
  return function.address != nullptr;
}

std::unique_ptr<std::byte[]> uninitialized(Index bytes) {
  return std::make_unique_for_overwrite<std::byte[]>(static_cast<std::size_t>(bytes));
}

// An array that is neither a matrix nor a workspace holds at most a complex number for each row or column, and
// starts as zeros.
std::vector<std::unique_ptr<std::byte[]>> give_own_arrays(Arguments& call, Index longest) {
  std::vector<std::unique_ptr<std::byte[]>> arrays;
  const Index vector_bytes = (longest + 1) * Index{sizeof(Scalar)};
  // Of the routines that take no `lwork`, gecon needs the most.
  const Index workspace_length = std::max(call[parameter::lwork], 4 * longest);
  for (std::size_t position = 0; position < call.parameters().size(); ++position) {
    const Parameter& parameter = call.parameters()[position];
    if (!parameter.is_array()) continue;
    const Index workspace_bytes =
        parameter.kind == Kind::workspace ? workspace_length * element_bytes(call.precision()) : 0;
    arrays.push_back(
        uninitialized(std::max<Index>({vector_bytes, workspace_bytes, std::llround(call.matrix_bytes(position))})));
    std::fill_n(arrays.back().get(), vector_bytes, std::byte{});
    call.set_address(parameter, arrays.back().get());
  }
  return arrays;
}

}  // namespace

Runner cpu_runner(const CpuLibrary& library) {
  const bool wide = library.find(RoutineId::dgemm).wide_integers;
  const auto run = [&library, wide, functions = std::map<RoutineId, CpuFunction>{}](const Call& call) mutable {
    const auto [entry, is_new] = functions.try_emplace(call.routine().id);
    if (is_new) entry->second = library.find(call.routine().id);
    return (entry->second.wide_integers == wide || !call.routine().is_lapack()) &&
           run_if_found(entry->second, call);
  };
  return {run, wide};
}

Runner cpu_runner(const CpuFunction& function) {
  return {std::bind_front(run_if_found, function), function.wide_integers};
}

void set_matrices(Call& call, const void* a, const void* b, void* output) {
  call.set_address(parameter::a, a);
  call.set_address(parameter::b, b);
  call.set_address(parameters_of_kind(call.routine(), Kind::array).back(), output);
}

TrialTimer::TrialTimer(Index array_bytes) : array_bytes_(round_up(array_bytes, kPatternBytes)) {}

void TrialTimer::use_shared_arrays(Call& call, Index bytes) {
  const bool doubles = is_double(call.precision());
  auto& [arrays, filled_bytes] = shared_[doubles ? 1 : 0];
  const Range bare = Range::between(filled_bytes, round_up(bytes, kPatternBytes));
  for (Memory& array : arrays) {
    if (!array) array = uninitialized(array_bytes_);
    if (bare.size > 0)
      (doubles ? fill<double> : fill<float>)(array.get(), bare, &array == &arrays.back() ? 1 : kInputScale);
  }
  filled_bytes = bare.end();
  set_matrices(call, arrays[0].get(), arrays[1].get(), arrays[2].get());
  call.set(parameter::diag, kUnit);
}

std::optional<double> TrialTimer::time(const Trial& trial, const Runner& runner, int runs, double enough_seconds) {
  Arguments call = arguments_of(trial, runner.wide_integers);
  std::vector<Memory> own_arrays;
  if (call.routine().is_lapack()) {
    own_arrays = give_own_arrays(call, std::ranges::max(trial.sizes));
  } else {
    use_shared_arrays(call, std::llround(largest_matrix_bytes(trial)));
  }

  double shortest = std::numeric_limits<double>::infinity();
  for (int run = 0; run < runs && (run == 0 || shortest <= enough_seconds); ++run) {
    make_job(call)->fill_trial();  // LAPACK destroys its input.
    const Stopwatch stopwatch;
    if (!runner.run(call)) return {};
    shortest = std::min(shortest, stopwatch.seconds());
  }
  return shortest;
}

}  // namespace blastoff
