// Finding out whether commands succeeded. A driver need not pass a failure on to the commands that come after it,
// so only a command's own event says that it did its work.
#pragma once

#include <list>
#include <memory>

#include "device/opencl.h"

namespace blastoff {

// A shared event. Unlike a copy of a cl::Event, a copy of this does not call the driver and cannot fail.
using Command = std::shared_ptr<const cl::Event>;
// Unlike a deque, a list can be made and moved without memory, as recovery needs.
using Commands = std::list<Command>;

// Whether it succeeded or not.
bool is_over(const cl::Event& event);

// All of these throw the status of a command that has failed.
bool is_complete(const cl::Event& event);
void wait_for(const cl::Event& event);
void wait_for(const Commands& commands);

// Waits for every command in the queue. Use this and never clFinish, which returns early on some drivers.
void wait_for(const cl::CommandQueue& queue);
// The same for use after a failure. Unless it returns CL_SUCCESS, commands may still be running.
cl_int try_to_wait_for(const cl::CommandQueue& queue) noexcept;

// The commands that have been enqueued and that nobody has checked yet. Used by the thread that enqueues.
class UncheckedCommands {
 public:
  Command add(cl::Event event);
  // Checking them is then up to the caller.
  Commands take() { return std::exchange(commands_, {}); }

 private:
  Commands commands_;
};

// Drivers that allocate at first use report this from any command.
bool is_out_of_memory(const std::exception& error);
// Also if an allocation was refused with an error that a lost device would give too.
bool may_be_out_of_memory(const std::exception& error);

}  // namespace blastoff
