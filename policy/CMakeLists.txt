add_layer(policy USES engine_host nlohmann_json::nlohmann_json)
# Only the headers: a shared toml++ would be the host program's too.
target_include_directories(policy SYSTEM PRIVATE ${TOML_INCLUDE_DIR})
target_compile_definitions(policy PRIVATE TOML_HEADER_ONLY=1 TOML_ENABLE_FORMATTERS=0 TOML_MAX_NESTED_VALUES=4)
