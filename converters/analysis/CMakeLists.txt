rankline_layer(analysis reader support Threads::Threads m)
