find_package(benchmark REQUIRED)
find_library(OPENBLAS_LIBRARY openblas REQUIRED)

add_executable(small_calls overhead/small_calls.cpp)
target_link_libraries(small_calls PRIVATE benchmark::benchmark_main ${OPENBLAS_LIBRARY} ${CMAKE_DL_LIBS})

add_executable(resident device/resident.cpp)
target_link_libraries(resident PRIVATE prepare)
embed_text(resident device/peak.cl)
