add_layer(algorithms
  SOURCES checksums.cpp executor.cpp product_check.cpp resident.cpp solve_check.cpp streamed_batches.cpp
          streamed_solve.cpp streamed_update.cpp tolerance.cpp unwritten.cpp update_plan.cpp vector_run.cpp
  USES gpu_kernels)
