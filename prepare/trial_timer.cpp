#include "prepare/trial_timer.h"

#include <cstring>
#include <map>
#include <random>

#include "cpu_fallback/cpu_routine.h"
#include "host/stopwatch.h"
#include "prepare/lapack_problem.h"

namespace blastoff {
namespace {

constexpr Index kPatternBytes = 64 << 10;
// A unit triangle of such small entries is near the identity. So calls in place can be repeated without reaching
// infinities or subnormals, whose speed differs.
constexpr double kInputScale = 0x1p-14;

template <class Real>
void fill(std::byte* array, Range bytes, double scale) {
  std::minstd_rand random;  // NOLINT(cert-msc51-cpp): trials must be repeatable.
  std::vector<Real> pattern(kPatternBytes / sizeof(Real));
  for (Real& value : pattern) value = static_cast<Real>(scale * std::uniform_real_distribution<>(-1, 1)(random));
  for (Index at = bytes.begin; at < bytes.end(); at += kPatternBytes)
    std::memcpy(array + at, pattern.data(), kPatternBytes);
}

bool run_trial(const CpuFunction& function, Call call) {
  if (function.address == nullptr) return false;
  std::vector<std::int32_t> narrow_pivots;
  if (call.has(Parameter::ipiv) && !function.wide_integers) {
    const auto* pivots = reinterpret_cast<const Index*>(call.address(Parameter::ipiv));
    narrow_pivots.assign(pivots, pivots + call[Parameter::n]);
    call.set_address(Parameter::ipiv, narrow_pivots.data());
  }
  call_on_cpu(function, call);
  return true;
}

}  // namespace

// Not gemmt: some releases of OpenBLAS reject valid arguments to it, or crash.
bool can_be_timed(const Routine& routine) {
  return routine.can_repay_copies() && routine.operation != Operation::gemmt &&
         !routine.signature().parameters.contains(Parameter::count);
}

Runner cpu_runner(const CpuLibrary& library) {
  return [&library, functions = std::map<RoutineId, CpuFunction>{}](const Call& call) mutable {
    const auto [entry, is_new] = functions.try_emplace(call.routine().id);
    if (is_new) entry->second = library.find(call.routine().id);
    return run_trial(entry->second, call);
  };
}

Runner cpu_runner(const CpuFunction& function) { return std::bind_front(run_trial, function); }

TrialTimer::TrialTimer(Index array_bytes) : array_bytes_(round_up(array_bytes, kPatternBytes)) {}

Index TrialTimer::array_bytes(const Trial& trial) {
  const Task task = to_job(trial.call()).task;
  if (const auto* lapack = std::get_if<Factorization>(&task)) return std::max(lapack->a.bytes(), lapack->b.bytes());
  if (const auto* spectrum = std::get_if<Spectrum>(&task))
    return std::max(spectrum->a.bytes(), spectrum->left.bytes());
  const Update update =
      std::holds_alternative<Solve>(task) ? as_product(std::get<Solve>(task)) : std::get<Update>(task);
  return std::max({update.a.bytes(), update.b.bytes(), update.c.bytes()});
}

std::optional<double> TrialTimer::time(const Trial& trial, const Runner& runner, int runs, double enough_seconds) {
  const auto shortest_of = [&](const auto& next_call) -> std::optional<double> {
    double shortest = std::numeric_limits<double>::infinity();
    for (int run = 0; run < runs && (run == 0 || shortest <= enough_seconds); ++run) {
      const Call call = next_call();
      const Stopwatch stopwatch;
      if (!runner(call)) return {};
      shortest = std::min(shortest, stopwatch.seconds());
    }
    return shortest;
  };
  if (routine(trial.routine).is_lapack()) {
    LapackProblem problem(trial);
    return shortest_of([&] { return problem.fresh_call(); });
  }

  const bool doubles = is_double(routine(trial.routine).precision);
  Arrays& arrays = arrays_[doubles ? 1 : 0];
  if (!arrays.inputs) {
    arrays.inputs = std::make_unique_for_overwrite<std::byte[]>(static_cast<std::size_t>(2 * array_bytes_));
    arrays.output = std::make_unique_for_overwrite<std::byte[]>(static_cast<std::size_t>(array_bytes_));
  }
  std::byte* a = arrays.inputs.get();
  std::byte* b = a + array_bytes_;
  if (const Range bare = Range::between(arrays.filled_bytes, round_up(array_bytes(trial), kPatternBytes));
      bare.size > 0) {
    for (std::byte* array : {a, b, arrays.output.get()}) {
      (doubles ? fill<double> : fill<float>)(array, bare, array == arrays.output.get() ? 1 : kInputScale);
    }
    arrays.filled_bytes = bare.end();
  }

  Call call = trial.call(a, b, arrays.output.get());
  if (call.has(Parameter::diag)) call.set(Parameter::diag, kUnit);
  return shortest_of([&] { return call; });
}

}  // namespace blastoff
