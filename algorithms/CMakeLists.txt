add_layer(algorithms SOURCES streamed_update.cpp update_plan.cpp USES gpu_kernels)
