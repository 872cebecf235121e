add_layer(gpu_kernels SOURCES gemm_kernels.cpp kernel_library.cpp known_answer.cpp variants.cpp USES device)
embed_text(gpu_kernels prelude.cl portable.cl fp64_tensor.cl pack.cl multiply.cl)
