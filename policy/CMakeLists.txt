find_package(nlohmann_json 3.10 REQUIRED)

add_layer(policy SOURCES settings.cpp size_rule.cpp text.cpp USES jobs nlohmann_json::nlohmann_json)
# Only the headers: a shared fmt would be the host program's too.
target_compile_definitions(policy PUBLIC FMT_HEADER_ONLY)
