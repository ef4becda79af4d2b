warpwise_front(warpwise_static libwarpwise_static.so
  SOURCES allocator.c closed_libraries.c curand.c nvrtc.c own_library.c redirect.c signal_masks.c system_calls.c
  USES ${CMAKE_DL_LIBS})
target_compile_definitions(warpwise_static PRIVATE _GNU_SOURCE)
target_compile_options(warpwise_static PRIVATE -fno-builtin -fno-sanitize=all)
set_target_properties(warpwise_static PROPERTIES UNITY_BUILD OFF C_VISIBILITY_PRESET hidden)
set_source_files_properties(system_calls.c PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)
