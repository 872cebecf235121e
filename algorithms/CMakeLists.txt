add_layer(algorithms
  SOURCES checksums.cpp executor.cpp product_check.cpp remainder.cpp resident.cpp solve_check.cpp streamed_batches.cpp
          streamed_solve.cpp streamed_update.cpp tolerance.cpp update_plan.cpp vector_run.cpp
          lapack/factorizers.cpp lapack/inverse.cpp lapack/lapack_input.cpp lapack/lapack_kernels.cpp
          lapack/lapack_plan.cpp lapack/lapack_run.cpp lapack/line_writer.cpp lapack/magnitudes.cpp
          lapack/reflectors.cpp spectrum/bisection.cpp spectrum/merge.cpp spectrum/merge_tree.cpp
          spectrum/ordering.cpp spectrum/reduction.cpp spectrum/secular.cpp spectrum/spectrum_run.cpp
          spectrum/tree_products.cpp
  USES gpu_kernels)
# For the pragmas that let a sum be vectorised. It links no OpenMP.
target_compile_options(algorithms PRIVATE -fopenmp-simd)
