add_layer(blas_finder SOURCES finder.cpp loaded_objects.cpp USES core ${CMAKE_DL_LIBS})
use_libc_only(blas_finder)

add_layer(cpu_fallback SOURCES cpu_update.cpp USES blas_finder)
