find_package(nlohmann_json 3.10 REQUIRED)
# Only the headers: a shared toml++ or fmt would be the host program's too.
find_path(TOML_INCLUDE_DIR toml++/toml.h REQUIRED)

add_layer(policy
  SOURCES cost_model.cpp cpu_share.cpp files.cpp lapack_model.cpp launcher.cpp launcher_process.cpp policy_file.cpp
          profile.cpp routine_names.cpp rules.cpp setting_table.cpp settings.cpp sharing.cpp start_up.cpp text.cpp
          time_fit.cpp
          workload.cpp
  USES jobs nlohmann_json::nlohmann_json)
target_include_directories(policy SYSTEM PRIVATE ${TOML_INCLUDE_DIR})
target_compile_definitions(policy
  PUBLIC FMT_HEADER_ONLY
  PRIVATE TOML_HEADER_ONLY=1 TOML_ENABLE_FORMATTERS=0 TOML_MAX_NESTED_VALUES=4)
