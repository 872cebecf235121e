// Preloaded in front of the OpenCL loader to imitate other devices.
//
//   FAIL_AT=k   the k-th launch, transfer or wait fails, and k+ also fails all later ones
//   FAIL_EVERY=k  so does every k-th
//   NO_FP64=1   the device lacks double precision
//   CORRUPT=1   blocking reads bring back a wrong bit

#define CL_TARGET_OPENCL_VERSION 120
#include <CL/cl.h>
#include <dlfcn.h>

#include <atomic>
#include <cstdlib>
#include <cstring>

namespace {

template <class Function>
Function* real(Function*, const char* name) {
  return reinterpret_cast<Function*>(dlsym(dlopen("libOpenCL.so.1", RTLD_LAZY), name));
}

bool should_fail() {
  static std::atomic<long> calls{0};
  const char* setting = std::getenv("FAIL_AT");
  const long call = ++calls;
  if (const char* period = std::getenv("FAIL_EVERY")) return call % std::atol(period) == 0;
  if (setting == nullptr) return false;
  return call == std::atol(setting) || (call > std::atol(setting) && std::strchr(setting, '+') != nullptr);
}

template <class Function, class... Arguments>
cl_int unless_failing(Function* function, const char* name, Arguments... arguments) {
  return should_fail() ? CL_OUT_OF_RESOURCES : real(function, name)(arguments...);
}

}  // namespace

// The parameters keep short names because they are only passed on.
// NOLINTBEGIN(readability-inconsistent-declaration-parameter-name)
cl_int clEnqueueNDRangeKernel(cl_command_queue q, cl_kernel k, cl_uint d, const size_t* o, const size_t* g,
                              const size_t* l, cl_uint n, const cl_event* w, cl_event* e) {
  return unless_failing(clEnqueueNDRangeKernel, __func__, q, k, d, o, g, l, n, w, e);
}

cl_int clEnqueueWriteBuffer(cl_command_queue q, cl_mem m, cl_bool b, size_t o, size_t s, const void* p, cl_uint n,
                            const cl_event* w, cl_event* e) {
  return unless_failing(clEnqueueWriteBuffer, __func__, q, m, b, o, s, p, n, w, e);
}

cl_int clEnqueueReadBuffer(cl_command_queue q, cl_mem m, cl_bool b, size_t o, size_t s, void* p, cl_uint n,
                           const cl_event* w, cl_event* e) {
  const cl_int status = unless_failing(clEnqueueReadBuffer, __func__, q, m, b, o, s, p, n, w, e);
  if (b == CL_TRUE && std::getenv("CORRUPT") != nullptr) *static_cast<char*>(p) ^= 1;
  return status;
}

cl_int clWaitForEvents(cl_uint n, const cl_event* w) { return unless_failing(clWaitForEvents, __func__, n, w); }

cl_int clGetDeviceInfo(cl_device_id device, cl_device_info name, size_t size, void* value, size_t* returned) {
  const cl_int status = real(clGetDeviceInfo, __func__)(device, name, size, value, returned);
  if (name == CL_DEVICE_EXTENSIONS && value != nullptr && std::getenv("NO_FP64") != nullptr) {
    if (char* extension = std::strstr(static_cast<char*>(value), "cl_khr_fp64")) *extension = '_';
  }
  return status;
}
// NOLINTEND(readability-inconsistent-declaration-parameter-name)
