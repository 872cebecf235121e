add_layer(cpu_fallback EXCEPT cpu_lapack.cpp USES shim_host)
use_libc_only(cpu_fallback)

add_layer(cpu_lapack SOURCES cpu_lapack.cpp USES cpu_fallback)
