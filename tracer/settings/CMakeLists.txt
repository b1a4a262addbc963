rankline_layer(settings support)
