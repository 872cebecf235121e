#include "interpose/stand_ins.h"

#include <algorithm>
#include <atomic>
#include <cstdarg>
#include <utility>

#include "host/loader/loaded_objects.h"
#include "interpose/stand_in_api.h"

namespace blastoff {
namespace {

// One signature serves every routine where floating-point arguments have registers of their own, and a variadic
// function takes its arguments as any other does.
#if defined(__x86_64__) || defined(__aarch64__)
constexpr bool kOneSignatureServes = true;
#else
constexpr bool kOneSignatureServes = false;
#endif

constexpr std::size_t kStandIns = 256;
using Words = std::array<std::uintptr_t, kMostArguments>;

// Filled once, in the order of the members. There is no lock, so that neither fork nor the dynamic linker's lock
// can deadlock it.
struct Slot {
  std::atomic<const void*> original{nullptr};
  std::size_t word_count = 0;
  std::atomic<void*> entry_point{nullptr};
};

constinit std::array<Slot, kStandIns> slots;

// Reads no more than were passed, because the stack may end there.
[[gnu::noinline]] Words read_words(const Slot& slot, va_list arguments) {
  Words words{};
  for (std::size_t position = 0; position < slot.word_count; ++position) {
    words[position] = va_arg(arguments, std::uintptr_t);
  }
  return words;
}

template <std::size_t Number, std::size_t... Position>
void stand_in(double alpha, double beta, ...) {
  va_list arguments;
  va_start(arguments, beta);
  const Words words = read_words(slots[Number], arguments);
  va_end(arguments);
  using Entry = void(double, double, decltype(std::uintptr_t{Position})...);
  reinterpret_cast<Entry*>(slots[Number].entry_point.load())(alpha, beta, words[Position]...);
}

template <std::size_t... Number, std::size_t... Position>
constexpr auto list_stand_ins(std::index_sequence<Number...>, std::index_sequence<Position...>) {
  return std::array<void (*)(double, double, ...), kStandIns>{&stand_in<Number, Position...>...};
}

constexpr auto kFunctions =
    list_stand_ins(std::make_index_sequence<kStandIns>(), std::make_index_sequence<kMostArguments>());

void* function_of(const Slot& slot) { return reinterpret_cast<void*>(kFunctions[&slot - slots.data()]); }

}  // namespace

// Threads that race here may take a slot each, which is harmless.
void* stand_in_for(const void* original, Symbol symbol, void* entry_point) {
  const std::size_t word_count = std::ranges::count_if(
      parameters_of(symbol), [&](Parameter parameter) { return !is_passed_as_real(symbol, parameter); });
  if (!kOneSignatureServes || word_count > kMostArguments) return nullptr;
  for (Slot& slot : slots) {
    if (const void* none = nullptr; slot.original.compare_exchange_strong(none, original)) {
      slot.word_count = word_count;
      slot.entry_point = entry_point;
    }
    if (slot.original == original && slot.entry_point == entry_point) return function_of(slot);
  }
  return nullptr;
}

}  // namespace blastoff

// A caller in this library is in the stand-in that starts nearest below it.
const void* blastoff_original_behind(const void* caller) {
  using namespace blastoff;
  const auto library = loaded_object_containing(caller);
  if (!library || !library->addresses.contains(slots.data())) return nullptr;
  const auto distance_to_caller = [&](const Slot& slot) {
    return reinterpret_cast<std::uintptr_t>(caller) - reinterpret_cast<std::uintptr_t>(function_of(slot));
  };
  return std::ranges::min_element(slots, {}, distance_to_caller)->original;
}
