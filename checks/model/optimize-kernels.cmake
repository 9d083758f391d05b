# Nearly all the running time is in ggml's kernels, and nearly all the compile time is in the code around them.
add_compile_options(-O3)
