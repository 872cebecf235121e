add_layer(log USES policy)
# Only the headers: a shared spdlog would be the host program's too.
target_include_directories(log SYSTEM PRIVATE ${SPDLOG_INCLUDE_DIR})
target_compile_definitions(log PRIVATE SPDLOG_NO_TLS SPDLOG_NO_THREAD_ID SPDLOG_PREVENT_CHILD_FD)
