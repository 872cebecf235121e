add_layer(algorithms
  SOURCES executor.cpp resident.cpp streamed_batches.cpp streamed_solve.cpp streamed_update.cpp update_plan.cpp
          vector_run.cpp
  USES gpu_kernels)
