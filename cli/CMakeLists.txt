find_package(CLI11 REQUIRED)

add_subdirectory(report)

add_executable(blastoff_command main.cpp)
target_link_libraries(blastoff_command PRIVATE report CLI11::CLI11)
set_target_properties(blastoff_command PROPERTIES OUTPUT_NAME blastoff RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bin)
