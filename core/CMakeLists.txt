set(in_shim arguments.cpp call.cpp)
add_layer(core SOURCES ${in_shim})
use_libc_only(core)

# The routine table is made from the list and the signatures, which need nothing but core/signature.h. They are the
# only files that a folder may include from one below it.
file(GLOB signatures RELATIVE ${PROJECT_SOURCE_DIR} CONFIGURE_DEPENDS ../routines/list.h ../routines/*/signatures.h)
foreach(header ${signatures})
  cmake_path(GET header PARENT_PATH folder)
  file(MAKE_DIRECTORY ${PROJECT_BINARY_DIR}/layers/core/${folder})
  file(CREATE_LINK ${PROJECT_SOURCE_DIR}/${header} ${PROJECT_BINARY_DIR}/layers/core/${header} SYMBOLIC)
endforeach()

add_layer(engine_core EXCEPT ${in_shim} USES core)
# Only the headers: a shared fmt would be the host program's too.
target_compile_definitions(engine_core PUBLIC FMT_HEADER_ONLY)
