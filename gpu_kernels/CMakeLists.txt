add_layer(gpu_kernels
  SOURCES gemm_kernels.cpp kernel_library.cpp known_answer.cpp panel_kernels.cpp program.cpp reduction_kernels.cpp
          strips.cpp test_bench.cpp triangle_kernel.cpp tuning.cpp variants.cpp vector_kernels.cpp
  USES device)
embed_text(gpu_kernels
  prelude.cl tiles.cl portable.cl bulk_ring.cl warp_tiles.cl fp64_tensor.cl bf16_parts.cl bf16_split.cl
  pack.cl multiply.cl elements.cl strips.cl triangles.cl substitution.cl
  pivots.cl lu.cl lu_in_registers.cl cholesky.cl householder.cl qr.cl reduction.cl vectors.cl ../core/vector_arguments.h)
