add_layer(dispatcher EXCEPT engine.cpp USES prepare)

add_library(blastoff_engine MODULE engine.cpp ../host/spare_allocator.cpp)
target_link_libraries(blastoff_engine PRIVATE dispatcher)
# A static, hidden libstdc++ cannot clash with the one that the host program brings.
target_link_options(blastoff_engine PRIVATE
  -static-libstdc++ LINKER:--no-undefined,-z,nodelete,--version-script=${CMAKE_CURRENT_SOURCE_DIR}/engine.map)
target_link_options(blastoff_engine PRIVATE LINKER:--wrap=malloc,--wrap=free)  # See spare_allocator.cpp.
