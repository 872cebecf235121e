add_layer(gpu_kernels USES device)
file(GLOB_RECURSE kernels CONFIGURE_DEPENDS *.cl)
embed_text(gpu_kernels ${kernels} ../core/vector_arguments.h)
