# CMake's own message for a missing compiler names no package.
find_program(usual_compiler NAMES c++ g++ clang++ NO_CACHE)
if(NOT usual_compiler AND NOT CMAKE_CXX_COMPILER AND NOT DEFINED ENV{CXX})
  message(FATAL_ERROR "blastoff needs a C++20 compiler, and found none. On Debian or Ubuntu:\n"
                      "  sudo apt-get install g++\n")
endif()
enable_language(C CXX)

if(CMAKE_CXX_COMPILER_ID STREQUAL GNU AND CMAKE_CXX_COMPILER_VERSION VERSION_LESS 12)
  message(FATAL_ERROR "blastoff needs GCC 12 or later, not ${CMAKE_CXX_COMPILER_VERSION}. On Ubuntu 22.04:\n"
                      "  sudo apt-get install g++-12\n"
                      "Then set CC=gcc-12 and CXX=g++-12, and start from an empty build folder.")
endif()
