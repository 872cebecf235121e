#include "faulty_commands.h"

#include <algorithm>
#include <map>
#include <mutex>
#include <set>

#include "device_memory.h"
#include "fault_plan.h"

namespace {

struct State {
  std::mutex mutex;
  std::map<cl_event, cl_int> failed;  // Retained, so that no other event gets the same handle.
  std::set<cl_command_queue> spoilt_queues;
};

// Never destroyed, because calls may come during exit.
State& state() {
  static auto* const instance = new State;
  return *instance;
}

bool follows_a_cascade(const Command& command) {
  const std::lock_guard lock(state().mutex);
  const auto has_failed = [](cl_event event) { return state().failed.contains(event); };
  return state().spoilt_queues.contains(command.queue) ||
         (!state().spoilt_queues.empty() && std::ranges::any_of(command.after, has_failed));
}

cl_int botch(const Command& command) {
  if (command.leave_garbage) return command.leave_garbage();
  return REAL(clEnqueueMarkerWithWaitList)(command.queue, static_cast<cl_uint>(command.after.size()),
                                           command.after.data(), command.event);
}

cl_int fail_later(const Command& command, cl_int status, bool cascades) {
  if (const cl_int error = botch(command); error != CL_SUCCESS) return error;
  const std::lock_guard lock(state().mutex);
  if (cascades) state().spoilt_queues.insert(command.queue);
  if (command.event == nullptr) return CL_SUCCESS;
  state().failed[*command.event] = status;
  return REAL(clRetainEvent)(*command.event);
}

}  // namespace

cl_int enqueue(const Command& command) {
  if (!has_room_for(0) || strikes(Fault::memory, command.name)) return CL_MEM_OBJECT_ALLOCATION_FAILURE;
  if (follows_a_cascade(command)) return fail_later(command, CL_EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST, true);
  if (strikes(Fault::command, command.name)) return fail_later(command, CL_OUT_OF_RESOURCES, false);
  if (strikes(Fault::cascade, command.name)) return fail_later(command, CL_OUT_OF_RESOURCES, true);
  if (strikes(Fault::late_memory, command.name)) return fail_later(command, CL_MEM_OBJECT_ALLOCATION_FAILURE, true);
  return strikes(Fault::silent, command.name) ? botch(command) : command.run();
}

cl_int final_status(cl_event event) {
  const std::lock_guard lock(state().mutex);
  const auto found = state().failed.find(event);
  return found != state().failed.end() ? found->second : CL_COMPLETE;
}

cl_int enqueue_marker(cl_command_queue queue, cl_uint count, const cl_event* after, cl_event* event) {
  const cl_int status = REAL(clEnqueueMarkerWithWaitList)(queue, count, after, event);
  const std::lock_guard lock(state().mutex);
  state().spoilt_queues.erase(queue);
  return status;
}

void forget_failed_commands() {
  const std::lock_guard lock(state().mutex);
  for (const auto& [event, status] : state().failed) REAL(clReleaseEvent)(event);
  state().failed.clear();
  state().spoilt_queues.clear();
}
