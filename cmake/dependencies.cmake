# Looks for everything that the build needs, so that one message names all the packages that are missing.
set(missing_packages)

macro(need_package name debian_package)
  find_package(${name} ${ARGN} QUIET)
  if(NOT ${name}_FOUND)
    list(APPEND missing_packages ${debian_package})
  endif()
endmacro()

macro(need_header variable header debian_package)
  find_path(${variable} ${header})
  if(NOT ${variable})
    list(APPEND missing_packages ${debian_package})
  endif()
endmacro()

find_package(Threads REQUIRED)
need_package(OpenCL ocl-icd-opencl-dev)
need_header(OPENCL_HPP_INCLUDE_DIR CL/opencl.hpp opencl-clhpp-headers)
need_header(SPDLOG_INCLUDE_DIR spdlog/logger.h libspdlog-dev)
need_header(FMT_INCLUDE_DIR fmt/format.h libfmt-dev)
need_package(nlohmann_json nlohmann-json3-dev)
need_header(TOML_INCLUDE_DIR toml++/toml.h libtomlplusplus-dev)
need_header(XXHASH_INCLUDE_DIR xxhash.h libxxhash-dev)
need_package(CLI11 libcli11-dev)

if(missing_packages)
  list(JOIN missing_packages " " names)
  message(FATAL_ERROR "blastoff needs system packages that are missing. On Debian or Ubuntu:\n"
                      "  sudo apt-get install ${names}\n"
                      "Elsewhere, install their equivalents, or name their prefix in CMAKE_PREFIX_PATH.")
endif()
