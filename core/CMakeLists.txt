add_layer(core SOURCES call.cpp host_copy.cpp level3.cpp operands.cpp)
use_libc_only(core)

add_layer(jobs SOURCES factorization.cpp job.cpp level1.cpp level2.cpp spectrum.cpp split.cpp trial.cpp USES core)
