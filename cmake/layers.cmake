# add_layer(NAME [SOURCES files...] [EXCEPT files...] USES targets...) makes a static library of the current folder: by
# default of every .cpp file in it and below it.
#
# The source root is on no include path. Each layer gets a directory that holds only a link to its own folder, so
# `#include "device/device.h"` compiles only in a target that links that layer.
function(add_layer name)
  cmake_parse_arguments(PARSE_ARGV 1 layer "" "" "SOURCES;EXCEPT;USES")
  if(NOT layer_SOURCES)
    file(GLOB_RECURSE layer_SOURCES RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} CONFIGURE_DEPENDS *.cpp)
    list(REMOVE_ITEM layer_SOURCES ${layer_EXCEPT})
  endif()
  get_filename_component(folder ${CMAKE_CURRENT_SOURCE_DIR} NAME)
  set(include_root ${PROJECT_BINARY_DIR}/layers/${folder})
  file(MAKE_DIRECTORY ${include_root})
  file(CREATE_LINK ${CMAKE_CURRENT_SOURCE_DIR} ${include_root}/${folder} SYMBOLIC)

  add_library(${name} STATIC ${layer_SOURCES})
  target_include_directories(${name} PUBLIC ${include_root})
  target_link_libraries(${name} PUBLIC ${layer_USES})
endfunction()

# For code that goes into the shim, which may need nothing from libstdc++ at run time.
function(use_libc_only target)
  target_compile_options(${target} PRIVATE -fno-exceptions -fno-rtti -fno-threadsafe-statics -U_GLIBCXX_ASSERTIONS)
endfunction()

# embed_text(TARGET files...) lets the target `#include "FILE.inc"` to get each file as a string literal, or
# `#include "embedded_text.h"` to get them all as constants: lu.cl is embedded::lu_cl.
function(embed_text target)
  set(header "#pragma once\n#include <string_view>\nnamespace blastoff::embedded {\n")
  foreach(file ${ARGN})
    set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${file})
    file(READ ${file} text)
    get_filename_component(name ${file} NAME)
    file(CONFIGURE OUTPUT embedded/${name}.inc CONTENT "R\"embedded(#line 1 \"@name@\"\n@text@)embedded\"\n" @ONLY)
    string(MAKE_C_IDENTIFIER ${name} constant)
    string(APPEND header "inline constexpr std::string_view ${constant} =\n#include \"${name}.inc\"\n;\n")
  endforeach()
  file(CONFIGURE OUTPUT embedded/embedded_text.h CONTENT "@header@}\n" @ONLY)
  target_include_directories(${target} PRIVATE ${CMAKE_CURRENT_BINARY_DIR}/embedded)
endfunction()
