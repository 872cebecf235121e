# Only the headers: a shared spdlog or fmt would be the host program's too.
find_path(SPDLOG_INCLUDE_DIR spdlog/logger.h REQUIRED)

add_layer(dispatcher
  SOURCES device_session.cpp device_team.cpp dispatcher.cpp driver_needs.cpp host_guards.cpp last_thread.cpp
          log.cpp log_format.cpp log_sink.cpp models.cpp
          offloader.cpp own_threads.cpp profiling.cpp router.cpp summary.cpp totals_file.cpp
  USES calibration cpu_lapack)
target_include_directories(dispatcher SYSTEM PRIVATE ${SPDLOG_INCLUDE_DIR})
target_compile_definitions(dispatcher PRIVATE SPDLOG_NO_TLS SPDLOG_NO_THREAD_ID SPDLOG_PREVENT_CHILD_FD)

add_library(blastoff_engine MODULE engine.cpp spare_allocator.cpp)
target_link_libraries(blastoff_engine PRIVATE dispatcher)
# A static, hidden libstdc++ cannot clash with the one that the host program brings.
target_link_options(blastoff_engine PRIVATE
  -static-libstdc++ LINKER:--no-undefined,-z,nodelete,--version-script=${CMAKE_CURRENT_SOURCE_DIR}/engine.map)
target_link_options(blastoff_engine PRIVATE LINKER:--wrap=malloc,--wrap=free)  # See spare_allocator.cpp.
