# The shim has CPU versions of the few routines that a BLAS may lack.
set(in_shim built_in.cpp level3/decode.cpp)
add_layer(built_in SOURCES ${in_shim} USES cpu_fallback)
use_libc_only(built_in)

add_layer(routines EXCEPT ${in_shim} USES built_in cpu_lapack log steps)
