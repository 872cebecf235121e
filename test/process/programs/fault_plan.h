// Which of the calls that pass through faulty_opencl.cpp go wrong, and how.
#pragma once

#include <optional>
#include <string_view>

enum class Fault {
  work,         // A launch, linear transfer or wait returns an error.
  call,         // Any call does.
  command,      // A command is accepted, leaves garbage, and says so only in its event.
  cascade,      // The same, and so does every command that waits for it, or follows it before a marker.
  memory,       // An allocation or a command is refused for lack of memory.
  late_memory,  // A cascade that starts from lack of memory.
  silent,       // A command leaves garbage and reports success.
  element,      // A read that does not block brings back eight wrong bytes and reports success.
  digit,        // The same, but one double is out by only a part in a million.
  allocation,   // The engine's own malloc returns null.
  thread,       // The engine's own pthread_create fails.
};

// Counts the call if it is of the kind being injected, and returns its number if it is to go wrong.
std::optional<long> strikes(Fault fault, std::string_view call);

// Starts again from the first call. `fault` and `at` are spelt as FAULT and FAIL_AT; an empty `at` injects nothing.
void plan_faults(std::string_view fault, std::string_view at);
// The calls that have gone wrong since then, separated by spaces.
const char* calls_struck();
