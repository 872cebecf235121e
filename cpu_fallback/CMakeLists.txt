add_layer(cpu_fallback SOURCES built_in.cpp cpu_level3.cpp cpu_routine.cpp finder.cpp loaded_objects.cpp USES core ${CMAKE_DL_LIBS})
use_libc_only(cpu_fallback)

add_layer(cpu_lapack SOURCES lapack_finisher.cpp USES cpu_fallback jobs)
