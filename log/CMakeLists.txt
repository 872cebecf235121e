add_layer(log SOURCES json_format.cpp log.cpp summary.cpp text_format.cpp totals_file.cpp USES policy)
# Only the headers: a shared spdlog would be the host program's too.
target_include_directories(log SYSTEM PRIVATE ${SPDLOG_INCLUDE_DIR})
target_compile_definitions(log PRIVATE SPDLOG_NO_TLS SPDLOG_NO_THREAD_ID SPDLOG_PREVENT_CHILD_FD)

# Only the command reads logs, so the engine does not link the readers.
file(GLOB readers CONFIGURE_DEPENDS read/*.cpp)
add_layer(log_readers SOURCES ${readers} USES log)
