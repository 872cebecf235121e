add_layer(prepare USES offload)
