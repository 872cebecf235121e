// Preloaded in front of the OpenCL loader to imitate other devices. It has every entry point that the engine
// imports.
//
//   FAULT=kind        what goes wrong, and so which calls count: see fault_plan.h; by default, Fault::work
//   FAULT=clName      that function returns an error
//   FAIL_AT=k         the k-th such call goes wrong, and with k+ so do all later ones
//   FAIL_AT=k,j       after the k-th, the engine's j-th allocation fails too, and with j+ all later ones
//   FAIL_EVERY=k      every k-th does
//   FREE_BYTES=n      allocations beyond that are refused
//   ALLOCATE_LATE=1   they are accepted, and commands are refused instead, as by NVIDIA's driver
//   ONE_WORK_ITEM=1   work-groups are that small, which makes tiles small
//   NO_PINNING=1      staging memory is ordinary, which spares a simulator from tracking its every byte
//   ONE_AT_A_TIME=1   threads take turns in the driver
//   NO_FP64=1         the device lacks double precision
//   FLUSHES_FP32=1    it lacks subnormals in single precision, as under Mesa's rusticl
//   ZERO_MHZ=1        the first device that is asked reports no clock rate
//   NEVER_SEEN_DONE=1 a command that succeeds is still running whenever it is polled, as on a slow device
//   DRIVER_THREAD=1   the driver starts a thread with a name and a signal mask of its own, as Mesa's does
//   MOST_THREADS=n    the process can have no more at once, as under pids.max
//   HANG_IN=clName    that function never returns
//   ABORT_IN=clName   that function aborts
//   POSES_AS_GPU=1    the device says that it is a GPU
//   CORRUPT=1         blocking reads bring back a wrong bit
//
// A program may call inject_faults() in place of setting FAULT and FAIL_AT. A call that returns an error does
// nothing. clFinish never waits, as on Mesa's rusticl 22.3.

#include <pthread.h>
#include <unistd.h>

#include <algorithm>
#include <csignal>
#include <cstdlib>
#include <cstring>
#include <mutex>
#include <thread>
#include <tuple>
#include <vector>

#include "device_memory.h"
#include "fault_plan.h"
#include "faulty_commands.h"

namespace {

// Bytes that make NaN, and bytes that make an ordinary number, in either precision.
constexpr unsigned char kGarbage = 0xff;
constexpr unsigned char kPlausible = 0x42;

bool is_set(const char* variable) { return std::getenv(variable) != nullptr; }

bool names(const char* variable, const char* function) {
  const char* value = std::getenv(variable);
  return value != nullptr && std::strcmp(value, function) == 0;
}

// As much as any upload.
const void* garbage() {
  static const auto* const bytes = new std::vector<unsigned char>(std::size_t{2} << 20, kGarbage);
  return bytes->data();
}

cl_mem create_buffer(cl_context context, cl_mem_flags flags, size_t bytes, void* host, cl_int* error) {
  const bool on_device = (flags & CL_MEM_ALLOC_HOST_PTR) == 0;
  if (strikes(Fault::memory, "clCreateBuffer") || (on_device && !is_set("ALLOCATE_LATE") && !has_room_for(bytes))) {
    *error = CL_MEM_OBJECT_ALLOCATION_FAILURE;
    return nullptr;
  }
  if (!on_device && is_set("NO_PINNING")) return REAL(clCreateBuffer)(context, flags, 1, host, error);
  // Fresh memory is often zero, which would hide a command that did nothing.
  std::vector<unsigned char> stale(flags == CL_MEM_READ_WRITE ? bytes : 0, kPlausible);
  cl_mem buffer = stale.empty()
                      ? REAL(clCreateBuffer)(context, flags, bytes, host, error)
                      : REAL(clCreateBuffer)(context, flags | CL_MEM_COPY_HOST_PTR, bytes, stale.data(), error);
  if (buffer != nullptr && on_device) count_buffer(buffer, bytes);
  return buffer;
}

void* map_buffer(cl_command_queue queue, cl_mem buffer, cl_bool blocking, cl_map_flags flags, size_t offset,
                 size_t bytes, cl_uint count, const cl_event* after, cl_event* event, cl_int* error) {
  if (!is_set("NO_PINNING"))
    return REAL(clEnqueueMapBuffer)(queue, buffer, blocking, flags, offset, bytes, count, after, event, error);
  *error = CL_SUCCESS;
  return std::malloc(bytes);
}

cl_int retain_buffer(cl_mem buffer) {
  count_reference(buffer, 1);
  return REAL(clRetainMemObject)(buffer);
}

cl_int release_buffer(cl_mem buffer) {
  count_reference(buffer, -1);
  return REAL(clReleaseMemObject)(buffer);
}

// A kernel that fails does nothing, so its output is as stale as the rest of the buffer.
cl_int launch(cl_command_queue queue, cl_kernel kernel, cl_uint dimensions, const size_t* offset, const size_t* all,
              const size_t* group, cl_uint count, const cl_event* after, cl_event* event) {
  if (strikes(Fault::work, "clEnqueueNDRangeKernel")) return CL_OUT_OF_RESOURCES;
  const auto run = [&] {
    return REAL(clEnqueueNDRangeKernel)(queue, kernel, dimensions, offset, all, group, count, after, event);
  };
  return enqueue({"clEnqueueNDRangeKernel", queue, {after, count}, event, run});
}

cl_int barrier(cl_command_queue queue, cl_uint count, const cl_event* after, cl_event* event) {
  const auto run = [&] { return REAL(clEnqueueBarrierWithWaitList)(queue, count, after, event); };
  const auto skip = [&] { return REAL(clEnqueueMarkerWithWaitList)(queue, 0, nullptr, event); };
  return enqueue({"clEnqueueBarrierWithWaitList", queue, {after, count}, event, run, skip});
}

// `from` enqueues the command with that source.
template <class From>
cl_int enqueue_write(Command command, const void* source, From from) {
  command.run = [&] { return from(source); };
  command.leave_garbage = [&] { return from(garbage()); };
  return enqueue(command);
}

cl_int fill(cl_command_queue queue, cl_mem buffer, const void* pattern, size_t pattern_bytes, size_t offset,
            size_t bytes, cl_uint count, const cl_event* after, cl_event* event) {
  return enqueue_write({"clEnqueueFillBuffer", queue, {after, count}, event}, pattern, [&](const void* source) {
    return REAL(clEnqueueFillBuffer)(queue, buffer, source, pattern_bytes, offset, bytes, count, after, event);
  });
}

cl_int write_linear(cl_command_queue queue, cl_mem buffer, cl_bool blocking, size_t offset, size_t bytes,
                    const void* host, cl_uint count, const cl_event* after, cl_event* event) {
  if (strikes(Fault::work, "clEnqueueWriteBuffer")) return CL_OUT_OF_RESOURCES;
  return enqueue_write({"clEnqueueWriteBuffer", queue, {after, count}, event}, host, [&](const void* source) {
    return REAL(clEnqueueWriteBuffer)(queue, buffer, blocking, offset, bytes, source, count, after, event);
  });
}

cl_int write_rectangle(cl_command_queue queue, cl_mem buffer, cl_bool blocking, const size_t* origin,
                       const size_t* host_origin, const size_t* region, size_t pitch, size_t slice,
                       size_t host_pitch, size_t host_slice, const void* host, cl_uint count, const cl_event* after,
                       cl_event* event) {
  return enqueue_write({"clEnqueueWriteBufferRect", queue, {after, count}, event}, host, [&](const void* source) {
    return REAL(clEnqueueWriteBufferRect)(queue, buffer, blocking, origin, host_origin, region, pitch, slice,
                                          host_pitch, host_slice, source, count, after, event);
  });
}

// `read` enqueues the command, blocking or not.
template <class Read>
cl_int enqueue_read(Command command, cl_bool blocking, void* host, size_t bytes, Read read) {
  const auto overwrite = [&](size_t offset, size_t size, unsigned char value) {
    const cl_int status = read(CL_TRUE);
    std::memset(static_cast<char*>(host) + offset, value, size);
    return status;
  };
  if (const auto number = blocking ? std::nullopt : strikes(Fault::element, command.name)) {
    const size_t offset = static_cast<size_t>(*number) * 1'000'003 % bytes / 8 * 8;
    return overwrite(offset, std::min<size_t>(8, bytes - offset), kPlausible);
  }
  if (!blocking && strikes(Fault::digit, command.name)) {
    const cl_int status = read(CL_TRUE);
    const std::span numbers(static_cast<double*>(host), bytes / sizeof(double));
    *std::ranges::max_element(numbers) *= 1 + 1e-6;
    return status;
  }
  command.run = [&] { return read(blocking); };
  command.leave_garbage = [&] { return overwrite(0, bytes, kGarbage); };
  const cl_int status = enqueue(command);
  if (blocking && is_set("CORRUPT")) *static_cast<char*>(host) ^= 1;
  return status;
}

cl_int read_linear(cl_command_queue queue, cl_mem buffer, cl_bool blocking, size_t offset, size_t bytes, void* host,
                   cl_uint count, const cl_event* after, cl_event* event) {
  if (strikes(Fault::work, "clEnqueueReadBuffer")) return CL_OUT_OF_RESOURCES;
  return enqueue_read(
      {"clEnqueueReadBuffer", queue, {after, count}, event}, blocking, host, bytes, [&](cl_bool blocks) {
        return REAL(clEnqueueReadBuffer)(queue, buffer, blocks, offset, bytes, host, count, after, event);
      });
}

// The engine's host side has no gaps.
cl_int read_rectangle(cl_command_queue queue, cl_mem buffer, cl_bool blocking, const size_t* origin,
                      const size_t* host_origin, const size_t* region, size_t pitch, size_t slice,
                      size_t host_pitch, size_t host_slice, void* host, cl_uint count, const cl_event* after,
                      cl_event* event) {
  return enqueue_read({"clEnqueueReadBufferRect", queue, {after, count}, event}, blocking, host,
                      region[0] * region[1], [&](cl_bool blocks) {
                        return REAL(clEnqueueReadBufferRect)(queue, buffer, blocks, origin, host_origin, region,
                                                             pitch, slice, host_pitch, host_slice, host, count,
                                                             after, event);
                      });
}

cl_int wait_for_events(cl_uint count, const cl_event* events) {
  if (strikes(Fault::work, "clWaitForEvents")) return CL_OUT_OF_RESOURCES;
  const cl_int status = REAL(clWaitForEvents)(count, events);
  const bool failed = std::any_of(events, events + count, [](cl_event event) { return final_status(event) < 0; });
  return failed ? CL_EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST : status;
}

cl_int event_info(cl_event event, cl_event_info name, size_t size, void* value, size_t* returned) {
  const cl_int error = REAL(clGetEventInfo)(event, name, size, value, returned);
  if (error != CL_SUCCESS || name != CL_EVENT_COMMAND_EXECUTION_STATUS || value == nullptr) return error;
  cl_int& status = *static_cast<cl_int*>(value);
  if (status == CL_COMPLETE) status = final_status(event);
  if (status == CL_COMPLETE && is_set("NEVER_SEEN_DONE")) status = CL_RUNNING;
  return error;
}

void idle_as_a_drivers_thread() {
  pthread_setname_np(pthread_self(), "some-driver-0");
  sigset_t none;
  sigemptyset(&none);
  pthread_sigmask(SIG_SETMASK, &none, nullptr);
  while (true) pause();
}

cl_int platform_ids(cl_uint room, cl_platform_id* platforms, cl_uint* count) {
  if (is_set("DRIVER_THREAD")) std::thread(idle_as_a_drivers_thread).detach();
  return REAL(clGetPlatformIDs)(room, platforms, count);
}

cl_int device_info(cl_device_id device, cl_device_info name, size_t size, void* value, size_t* returned) {
  const cl_int error = REAL(clGetDeviceInfo)(device, name, size, value, returned);
  if (error != CL_SUCCESS || value == nullptr) return error;
  if (name == CL_DEVICE_MAX_WORK_GROUP_SIZE && is_set("ONE_WORK_ITEM")) *static_cast<size_t*>(value) = 1;
  if (name == CL_DEVICE_TYPE && is_set("POSES_AS_GPU")) *static_cast<cl_device_type*>(value) = CL_DEVICE_TYPE_GPU;
  if (name == CL_DEVICE_SINGLE_FP_CONFIG && is_set("FLUSHES_FP32"))
    *static_cast<cl_device_fp_config*>(value) &= ~cl_device_fp_config{CL_FP_DENORM};
  if (name == CL_DEVICE_MAX_CLOCK_FREQUENCY && is_set("ZERO_MHZ")) {
    static auto* const first = device;
    if (device == first) *static_cast<cl_uint*>(value) = 0;
  }
  if (name == CL_DEVICE_EXTENSIONS && is_set("NO_FP64")) {
    if (char* extension = std::strstr(static_cast<char*>(value), "cl_khr_fp64")) *extension = '_';
  }
  return error;
}

// Oclgrind's queues are not safe for threads. It works inside the call that waits, so taking turns cannot deadlock.
std::unique_lock<std::recursive_mutex> turn_in_driver() {
  static const bool takes_turns = is_set("ONE_AT_A_TIME");
  static auto* const turns = new std::recursive_mutex;
  return takes_turns ? std::unique_lock(*turns) : std::unique_lock<std::recursive_mutex>();
}

// A function that returns an object reports errors through its last argument.
template <class Entry, class Result, class... Arguments>
auto* unless_failing(Result (*)(Arguments...)) {
  return +[](Arguments... arguments) -> Result {
    while (names("HANG_IN", Entry::name())) pause();
    if (names("ABORT_IN", Entry::name())) std::abort();
    const auto turn = turn_in_driver();
    if (!strikes(Fault::call, Entry::name())) return Entry::handler()(arguments...);
    if constexpr (std::is_pointer_v<Result>) {
      if (cl_int* error = std::get<sizeof...(Arguments) - 1>(std::tuple(arguments...)))
        *error = CL_OUT_OF_RESOURCES;
      return nullptr;
    } else {
      return CL_OUT_OF_RESOURCES;
    }
  };
}

}  // namespace

// An indirect function takes its signature from the header, so none is written out again.
#define INTERCEPT(function, handled_by)                                               \
  extern "C" [[gnu::visibility("hidden")]] decltype(function)* resolve_##function() { \
    struct Entry {                                                                    \
      static const char* name() { return #function; }                                 \
      static decltype(function)* handler() { return handled_by; }                     \
    };                                                                                \
    return unless_failing<Entry>(static_cast<decltype(function)*>(nullptr));          \
  }                                                                                   \
  extern "C" [[gnu::ifunc("resolve_" #function)]] decltype(function) function
#define FORWARD(function) INTERCEPT(function, REAL(function))

INTERCEPT(clCreateBuffer, create_buffer);
INTERCEPT(clEnqueueBarrierWithWaitList, barrier);
INTERCEPT(clEnqueueFillBuffer, fill);
INTERCEPT(clEnqueueMapBuffer, map_buffer);
INTERCEPT(clEnqueueMarkerWithWaitList, enqueue_marker);
INTERCEPT(clEnqueueNDRangeKernel, launch);
INTERCEPT(clEnqueueReadBuffer, read_linear);
INTERCEPT(clEnqueueReadBufferRect, read_rectangle);
INTERCEPT(clEnqueueWriteBuffer, write_linear);
INTERCEPT(clEnqueueWriteBufferRect, write_rectangle);
INTERCEPT(clFinish, REAL(clFlush));
INTERCEPT(clGetDeviceInfo, device_info);
INTERCEPT(clGetEventInfo, event_info);
INTERCEPT(clGetPlatformIDs, platform_ids);
INTERCEPT(clReleaseMemObject, release_buffer);
INTERCEPT(clRetainMemObject, retain_buffer);
INTERCEPT(clWaitForEvents, wait_for_events);
FORWARD(clBuildProgram);
FORWARD(clCreateCommandQueue);
FORWARD(clCreateContext);
FORWARD(clCreateKernel);
FORWARD(clCreateProgramWithBinary);
FORWARD(clCreateProgramWithSource);
FORWARD(clFlush);
FORWARD(clGetDeviceIDs);
FORWARD(clGetPlatformInfo);
FORWARD(clGetProgramBuildInfo);
FORWARD(clGetProgramInfo);
FORWARD(clReleaseCommandQueue);
FORWARD(clReleaseContext);
FORWARD(clReleaseDevice);
FORWARD(clReleaseEvent);
FORWARD(clReleaseKernel);
FORWARD(clReleaseProgram);
FORWARD(clRetainContext);
FORWARD(clRetainDevice);
FORWARD(clRetainEvent);
FORWARD(clSetKernelArg);

extern "C" void inject_faults(const char* fault, const char* at) {
  forget_failed_commands();
  plan_faults(fault, at);
}

extern "C" const char* injected_faults() { return calls_struck(); }
