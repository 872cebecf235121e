add_layer(routines USES steps cpu_lapack)
