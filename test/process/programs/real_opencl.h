#pragma once

#define CL_TARGET_OPENCL_VERSION 120
#include <CL/cl.h>
#include <dlfcn.h>

inline void* in_opencl_loader(const char* name) {
  // A dlopen would look like the program's own use of OpenCL, and so turn write tracking off.
  static void* const loader = dlmopen(LM_ID_BASE, "libOpenCL.so.1", RTLD_LAZY);
  return dlsym(loader, name);
}

// The loader's function of that name, rather than the layer's.
#define REAL(name)                                                                         \
  [] {                                                                                     \
    static const auto real = reinterpret_cast<decltype(&(name))>(in_opencl_loader(#name)); \
    return real;                                                                           \
  }()
