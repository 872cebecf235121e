file(GLOB in_shim RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} CONFIGURE_DEPENDS loader/*.cpp host_copy.cpp)
add_layer(shim_host SOURCES ${in_shim} USES core ${CMAKE_DL_LIBS})
use_libc_only(shim_host)

# The spare allocator goes straight into the engine, whose link wraps malloc for it.
add_layer(engine_host EXCEPT ${in_shim} spare_allocator.cpp USES shim_host engine_core Threads::Threads)
target_include_directories(engine_host SYSTEM PRIVATE ${XXHASH_INCLUDE_DIR})
target_compile_definitions(engine_host PRIVATE XXH_INLINE_ALL)
if(BLASTOFF_SANITIZE)
  target_compile_definitions(engine_host PRIVATE XXH_NO_INLINE_HINTS=1)  # Its forced inlining fails under -Og.
endif()
