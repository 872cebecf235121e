cmake_minimum_required(VERSION 4.4)
project(blastoff VERSION 0.1.0 DESCRIPTION "Runs large BLAS and LAPACK calls on an OpenCL GPU" LANGUAGES NONE)
include(cmake/compilers.cmake)

option(BLASTOFF_BUILD_TESTS "Build test/" OFF)
option(BLASTOFF_BUILD_BENCH "Build bench/" OFF)
option(BLASTOFF_WERROR "Treat compiler warnings as errors" OFF)
set(BLASTOFF_SANITIZE "" CACHE STRING "What to pass to -fsanitize=, such as address,undefined or thread")

if(NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE Release CACHE STRING "Build type" FORCE)
endif()
set(CMAKE_C_STANDARD 23)
set(CMAKE_CXX_STANDARD 23)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_CXX_SCAN_FOR_MODULES OFF)  # There are none, and a scanned file cannot join a unity build.
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
set(CMAKE_CXX_VISIBILITY_PRESET hidden)
set(CMAKE_VISIBILITY_INLINES_HIDDEN ON)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
set(CMAKE_OPTIMIZE_DEPENDENCIES ON)  # Otherwise Make compiles one layer at a time.
set(CMAKE_LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/lib)
add_compile_options(-Wall -Wextra -Wpedantic -Wshadow $<$<BOOL:${BLASTOFF_WERROR}>:-Werror>)

include(cmake/layers.cmake)
include(cmake/sanitizers.cmake)
include(cmake/dependencies.cmake)

# A folder may use only the folders above it.
foreach(folder core host policy cpu_fallback device gpu_kernels steps log routines offload prepare dispatcher interpose cli)
  add_subdirectory(${folder})
endforeach()

# The build folder is laid out as it installs.
file(GLOB_RECURSE configs RELATIVE ${PROJECT_SOURCE_DIR}/configs CONFIGURE_DEPENDS configs/*)
foreach(file ${configs})
  configure_file(configs/${file} share/blastoff/${file} COPYONLY)
endforeach()

add_subdirectory(examples)
if(BLASTOFF_BUILD_TESTS)
  add_subdirectory(test)
endif()
if(BLASTOFF_BUILD_BENCH)
  add_subdirectory(bench)
endif()

add_subdirectory(packaging)
