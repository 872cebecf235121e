add_layer(offload USES routines log)
