set(in_shim call.cpp level3.cpp operands.cpp)
add_layer(core SOURCES ${in_shim})
use_libc_only(core)

add_layer(engine_core EXCEPT ${in_shim} USES core)
# Only the headers: a shared fmt would be the host program's too.
target_compile_definitions(engine_core PUBLIC FMT_HEADER_ONLY)
