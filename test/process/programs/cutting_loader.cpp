// Preloaded to do to OCL_ICD_FILENAMES what Khronos's OpenCL loader does, wherever another loader is installed.

#define CL_TARGET_OPENCL_VERSION 120
#include <CL/cl.h>
#include <dlfcn.h>

#include <cstdlib>
#include <cstring>

cl_int clGetPlatformIDs(cl_uint num_entries, cl_platform_id* platforms, cl_uint* num_platforms) {
  auto* real = reinterpret_cast<decltype(&clGetPlatformIDs)>(dlsym(dlopen("libOpenCL.so.1", RTLD_LAZY), __func__));
  const cl_int status = real(num_entries, platforms, num_platforms);
  if (char* list = std::getenv("OCL_ICD_FILENAMES")) list[std::strcspn(list, ":")] = '\0';
  return status;
}
