#include "device/commands.h"

namespace blastoff {
namespace {

// A deep product has any number of commands before its first download. Those this far back are over.
constexpr std::size_t kMostUnchecked = 256;

cl_int status_of(cl_event event) {
  cl_int status = CL_COMPLETE;
  const cl_int error = clGetEventInfo(event, CL_EVENT_COMMAND_EXECUTION_STATUS, sizeof status, &status, nullptr);
  if (error != CL_SUCCESS) throw cl::Error(error, "clGetEventInfo");
  return status;
}

bool is_complete(cl_event event) {
  const cl_int status = status_of(event);
  if (status < 0) throw cl::Error(status, "a command");
  return status == CL_COMPLETE;
}

void wait_for(const std::vector<cl_event>& events) {
  if (events.empty()) return;
  const cl_int error = clWaitForEvents(static_cast<cl_uint>(events.size()), events.data());
  if (error == CL_SUCCESS) return;
  for (cl_event event : events) is_complete(event);  // The wait does not say why a command failed.
  throw cl::Error(error, "clWaitForEvents");
}

}  // namespace

bool is_over(const cl::Event& event) { return status_of(event()) <= CL_COMPLETE; }

bool is_complete(const cl::Event& event) { return is_complete(event()); }

void wait_for(const cl::Event& event) { wait_for(std::vector{event()}); }

void wait_for(const Commands& commands) {
  std::vector<cl_event> events;
  events.reserve(commands.size());
  for (const Command& command : commands) events.push_back(command->get());
  wait_for(events);
}

cl_int try_to_wait_for(const cl::CommandQueue& queue) noexcept {
  cl::Event marker;
  const cl_int status = clEnqueueMarkerWithWaitList(queue(), 0, nullptr, &marker());
  return status != CL_SUCCESS ? status : clWaitForEvents(1, &marker());
}

void wait_for(const cl::CommandQueue& queue) {
  const cl_int status = try_to_wait_for(queue);
  if (status != CL_SUCCESS) throw cl::Error(status, "a wait for a queue");
}

Command UncheckedCommands::add(cl::Event event) {
  commands_.push_back(std::make_shared<const cl::Event>(std::move(event)));
  while (commands_.size() > kMostUnchecked && is_complete(*commands_.front())) commands_.pop_front();
  return commands_.back();
}

bool is_out_of_memory(const std::exception& error) {
  const auto* opencl = dynamic_cast<const cl::Error*>(&error);
  return opencl != nullptr && opencl->err() == CL_MEM_OBJECT_ALLOCATION_FAILURE;
}

bool may_be_out_of_memory(const std::exception& error) {
  return is_out_of_memory(error) || std::string_view(error.what()) == "clCreateBuffer";
}

}  // namespace blastoff
