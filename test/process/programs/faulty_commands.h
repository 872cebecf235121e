// Commands that go wrong after the driver has accepted them.
#pragma once

#include <functional>
#include <span>

#include "real_opencl.h"

struct Command {
  const char* name;
  cl_command_queue queue;
  std::span<const cl_event> after;
  cl_event* event;
  std::function<cl_int()> run{};
  // Enqueues what a failing one does. If empty, that is nothing but its waiting.
  std::function<cl_int()> leave_garbage{};
};

cl_int enqueue(const Command& command);

// CL_COMPLETE unless the event's command was made to fail.
cl_int final_status(cl_event event);
// A marker ends a cascade in its queue.
cl_int enqueue_marker(cl_command_queue queue, cl_uint count, const cl_event* after, cl_event* event);
void forget_failed_commands();
