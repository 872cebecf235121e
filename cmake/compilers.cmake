set(least_gcc 16)
set(how_to_get_gcc "Install GCC ${least_gcc} or later, name it in CC and CXX, and start from an empty build folder.")

# CMake's own message for a missing compiler does not say which one would do.
find_program(usual_compiler NAMES c++ g++ clang++ NO_CACHE)
if(NOT usual_compiler AND NOT CMAKE_CXX_COMPILER AND NOT DEFINED ENV{CXX})
  message(FATAL_ERROR "blastoff needs a C++23 compiler, and found none.\n" "${how_to_get_gcc}")
endif()
enable_language(C CXX)

if(CMAKE_CXX_COMPILER_ID STREQUAL GNU AND CMAKE_CXX_COMPILER_VERSION VERSION_LESS least_gcc)
  message(FATAL_ERROR "GCC ${CMAKE_CXX_COMPILER_VERSION} is too old for blastoff.\n" "${how_to_get_gcc}")
endif()
