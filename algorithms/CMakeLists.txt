add_layer(algorithms
  SOURCES checksums.cpp executor.cpp factorizers.cpp inverse.cpp lapack_input.cpp lapack_plan.cpp lapack_run.cpp
          line_writer.cpp product_check.cpp reflectors.cpp resident.cpp solve_check.cpp streamed_batches.cpp
          streamed_solve.cpp streamed_update.cpp tolerance.cpp unwritten.cpp update_plan.cpp vector_run.cpp
  USES gpu_kernels)
