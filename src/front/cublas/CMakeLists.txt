# Linked statically and hidden, OpenBLAS cannot clash with a program's own BLAS. Its serial build starts no threads.
find_library(WARPWISE_OPENBLAS NAMES openblas-serial/libopenblas.a libopenblas.a REQUIRED)

warpwise_front(warpwise_cublas libwarpwise_cublas.so VERSIONS ../common/library.map
  SOURCES descriptors.cpp factors.cpp matmul.cpp native_call.cpp numbers.cpp product.cpp products.cpp refused.c
          session.cpp structured.cpp task.cpp vectors.cpp
  USES warpwise_core fmt::fmt ${WARPWISE_OPENBLAS})
target_link_options(warpwise_cublas PRIVATE LINKER:--wrap=blas_memory_alloc,--wrap=blas_memory_free LINKER:-z,noexecstack)
warpwise_stand_ins(warpwise_cublas libcublas.so.12 libcublas.so.13 libcublasLt.so.12 libcublasLt.so.13)
