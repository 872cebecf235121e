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
// Ends a cascade in that queue.
cl_int finish(cl_command_queue queue);
void forget_failed_commands();
