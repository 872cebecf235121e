#pragma once

#define CL_TARGET_OPENCL_VERSION 120
#include <CL/cl.h>
#include <dlfcn.h>

inline void* in_opencl_loader(const char* name) {
  static void* const loader = dlopen("libOpenCL.so.1", RTLD_LAZY);
  return dlsym(loader, name);
}

// The loader's function of that name, rather than the layer's.
#define REAL(name)                                                                         \
  [] {                                                                                     \
    static const auto real = reinterpret_cast<decltype(&(name))>(in_opencl_loader(#name)); \
    return real;                                                                           \
  }()
