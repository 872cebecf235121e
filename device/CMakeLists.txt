add_layer(device USES policy OpenCL::OpenCL)
