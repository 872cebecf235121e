add_layer(cpu_fallback EXCEPT lapack_finisher.cpp USES shim_host)
use_libc_only(cpu_fallback)

add_layer(cpu_lapack SOURCES lapack_finisher.cpp USES cpu_fallback engine_core)
