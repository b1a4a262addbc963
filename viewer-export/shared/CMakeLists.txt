rankline_layer(export_shared report analysis reader support)
