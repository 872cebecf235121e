find_package(CLI11 REQUIRED)

add_subdirectory(report)
add_layer(commands
  SOURCES bench.cpp child_process.cpp devices.cpp doctor.cpp explain.cpp prepare.cpp question.cpp run.cpp self_test.cpp
          terminal.cpp tune.cpp workbench.cpp helper/supervisor.cpp helper/worker.cpp helper/errand_runner.cpp
  USES dispatcher log_readers)

add_executable(blastoff_command main.cpp)
target_link_libraries(blastoff_command PRIVATE commands report CLI11::CLI11)
# An installed copy must also start where the system's libstdc++ is older than the compiler's.
target_link_options(blastoff_command PRIVATE -static-libstdc++)
target_compile_definitions(blastoff_command PRIVATE BLASTOFF_VERSION="${PROJECT_VERSION}")
set_target_properties(blastoff_command PROPERTIES OUTPUT_NAME blastoff RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bin)
add_dependencies(blastoff_command blastoff blastoff_by_handle)
