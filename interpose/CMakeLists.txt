add_layer(interpose
  SOURCES binding.cpp decode.cpp engine_loader.cpp interception.cpp long_copy.cpp process_exit.cpp surroundings.cpp
  USES built_in)
embed_text(interpose ${PROJECT_SOURCE_DIR}/configs/policy.toml)
use_libc_only(interpose)
target_compile_definitions(interpose PRIVATE BLASTOFF_ENGINE_FILE="$<TARGET_FILE_NAME:blastoff_engine>")

add_library(blastoff SHARED asan_options.cpp exports.cpp loader_exports.cpp)
use_libc_only(blastoff)
set_target_properties(blastoff PROPERTIES UNITY_BUILD OFF)  # The quick sanitizer job takes its object files by name.
# An entry point must end in a jump in every build type: the slow path finds the caller by its return address.
target_compile_options(blastoff PRIVATE -O2 -fno-stack-protector -fno-sanitize=all)
target_link_libraries(blastoff PRIVATE interpose)
set(preload_link_options -static-libgcc LINKER:--no-undefined,--as-needed,--exclude-libs,ALL,-z,nodelete,-z,now)
target_link_options(blastoff PRIVATE ${preload_link_options})
target_include_directories(blastoff INTERFACE ${PROJECT_SOURCE_DIR}/include)
add_dependencies(blastoff blastoff_engine)

# A second preload, so that the shim alone wraps nothing but BLAS.
add_library(blastoff_by_handle SHARED by_handle.cpp stand_ins.cpp)
use_libc_only(blastoff_by_handle)
# Its dlsym must end in a jump in every build type, and a sanitizer calls it before it is ready itself.
target_compile_options(blastoff_by_handle PRIVATE -O2 -fno-stack-protector -fno-sanitize=all)
target_compile_definitions(blastoff_by_handle PRIVATE BLASTOFF_SHIM_FILE="$<TARGET_SONAME_FILE_NAME:blastoff>")
target_include_directories(blastoff_by_handle PRIVATE $<TARGET_PROPERTY:interpose,INTERFACE_INCLUDE_DIRECTORIES>)
target_link_libraries(blastoff_by_handle PRIVATE cpu_fallback)
target_link_options(blastoff_by_handle PRIVATE ${preload_link_options})
install(TARGETS blastoff_by_handle LIBRARY DESTINATION lib)
