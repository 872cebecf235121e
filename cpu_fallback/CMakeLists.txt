add_layer(cpu_fallback
  SOURCES built_in.cpp callers_blas.cpp cpu_level3.cpp cpu_routine.cpp dynamic_section.cpp finder.cpp imports.cpp
    integer_width.cpp loaded_objects.cpp lookup_scope.cpp
  USES core ${CMAKE_DL_LIBS})
use_libc_only(cpu_fallback)

add_layer(cpu_lapack SOURCES lapack_finisher.cpp USES cpu_fallback jobs)
