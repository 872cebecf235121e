#include "fault_plan.h"

#include <cstdlib>
#include <map>
#include <mutex>
#include <string>

namespace {

struct Plan {
  Fault fault;
  long at;
  bool lasts;
  std::string only_function{};
  std::string then_allocation_at{};
  long period = 0;
  long calls = 0;
  std::string struck{};
};

Plan parse(std::string_view fault, std::string_view at) {
  const std::map<std::string_view, Fault> faults{{"", Fault::work},           {"call", Fault::call},
                                                 {"command", Fault::command}, {"cascade", Fault::cascade},
                                                 {"memory", Fault::memory},   {"late-memory", Fault::late_memory},
                                                 {"silent", Fault::silent},   {"element", Fault::element},
                                                 {"digit", Fault::digit},     {"allocation", Fault::allocation},
                                                 {"thread", Fault::thread}};
  const bool names_a_function = fault.starts_with("cl");
  const std::size_t comma = at.find(',');
  const std::string then_allocation_at(comma != std::string_view::npos ? at.substr(comma + 1) : "");
  at = at.substr(0, comma);
  return {names_a_function ? Fault::call : faults.at(fault), std::atol(std::string(at).c_str()), at.ends_with('+'),
          std::string(names_a_function ? fault : ""), then_allocation_at};
}

const char* variable(const char* name) {
  const char* value = std::getenv(name);
  return value != nullptr ? value : "";
}

std::mutex plan_mutex;

// Never destroyed, because calls may come during exit.
Plan& plan() {
  static Plan* const instance = [] {
    auto* initial = new Plan(parse(variable("FAULT"), variable("FAIL_AT")));
    initial->period = std::atol(variable("FAIL_EVERY"));
    return initial;
  }();
  return *instance;
}

}  // namespace

std::optional<long> strikes(Fault fault, std::string_view call) {
  const std::lock_guard lock(plan_mutex);
  Plan& now = plan();
  if (fault != now.fault || (!now.only_function.empty() && call != now.only_function)) return {};
  const long number = ++now.calls;
  const bool due = now.period > 0 ? number % now.period == 0 : number == now.at || (now.lasts && number > now.at);
  if (!due) return {};
  now.struck.append(call).append(" ");
  if (!now.then_allocation_at.empty()) {
    Plan next = parse("allocation", now.then_allocation_at);
    next.struck = now.struck;
    now = next;
  }
  return number;
}

void plan_faults(std::string_view fault, std::string_view at) {
  const std::lock_guard lock(plan_mutex);
  plan() = parse(fault, at);
}

const char* calls_struck() {
  static thread_local std::string copy;
  const std::lock_guard lock(plan_mutex);
  copy = plan().struck;
  return copy.c_str();
}
