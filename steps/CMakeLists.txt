add_layer(steps USES gpu_kernels)
# For the pragmas that let a sum be vectorised. It links no OpenMP.
target_compile_options(steps PRIVATE -fopenmp-simd)
