add_layer(core SOURCES update.cpp)
