add_layer(policy SOURCES settings.cpp size_rule.cpp text.cpp USES jobs)
