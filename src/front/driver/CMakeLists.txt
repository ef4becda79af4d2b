# The names of the driver's functions, their versions and its errors are read from its headers.
find_path(WARPWISE_DRIVER_HEADERS cuda.h PATHS ${CUDAToolkit_INCLUDE_DIRS} NO_DEFAULT_PATH REQUIRED)

# Sets `result` to the distinct matches of `pattern` in the headers that `files` matches, each rewritten as `line`.
function(warpwise_read_headers result files pattern line)
  file(GLOB headers ${WARPWISE_DRIVER_HEADERS}/${files})
  set(matches)
  foreach(header ${headers})
    file(STRINGS ${header} lines REGEX "${pattern}")
    string(REGEX MATCHALL "${pattern}" found "${lines}")
    list(APPEND matches ${found})
  endforeach()
  list(TRANSFORM matches REPLACE "${pattern}" "${line}")
  list(REMOVE_DUPLICATES matches)
  list(JOIN matches "\n" text)
  set(${result} "${text}" PARENT_SCOPE)
endfunction()

set(name "cu[A-Z][A-Za-z0-9]*(_v[0-9])?")
warpwise_read_headers(refused "cuda[.EGPV]*" "(CUDAAPI +|__CUDA_API_PT[DS][SZ]\\(|#define +cu[A-Za-z0-9]+ +)(${name})" "REFUSE(\\2)")
warpwise_read_headers(in_stream cuda.h "__CUDA_API_PTSZ\\((${name})\\)" "TWIN(\\1, _ptsz)")
warpwise_read_headers(blocking cuda.h "__CUDA_API_PTDS\\((${name})\\)" "TWIN(\\1, _ptds)")
set(twins "${in_stream}\n${blocking}")
configure_file(names.c.in names.c @ONLY)
warpwise_read_headers(versions "cuda*Typedefs.h" "\\*PFN_(cu[A-Za-z0-9]+)_v([0-9]+)\\)" "WARPWISE_VERSION_OF(\\1, \\2)")
file(CONFIGURE OUTPUT driver_versions.inc CONTENT "@versions@\n")
warpwise_read_headers(errors cuda.h " (CUDA_(SUCCESS|ERROR_[A-Z0-9_]+)) += " "WARPWISE_ERROR_NAME(\\1)")
file(CONFIGURE OUTPUT driver_errors.inc CONTENT "@errors@\n")

warpwise_front(warpwise_driver libcuda.so.1 VERSIONS exports.map
  SOURCES contexts.cpp copies.cpp cuda12.cpp entry_points.cpp graph_nodes.cpp launches.cpp memory.cpp modules.cpp
          refusal.cpp same_calls.cpp tensor_maps.cpp textures.cpp virtual_memory.cpp ${CMAKE_CURRENT_BINARY_DIR}/names.c
  USES warpwise_runtime_calls warpwise_ptx warpwise_tensor_map)
target_include_directories(warpwise_driver PRIVATE ${CMAKE_CURRENT_BINARY_DIR})
target_link_options(warpwise_driver PRIVATE LINKER:-Bsymbolic-functions)

# Programs that open the driver by hand use either name.
file(MAKE_DIRECTORY ${PROJECT_BINARY_DIR}/lib/warpwise)
file(CREATE_LINK libcuda.so.1 ${PROJECT_BINARY_DIR}/lib/warpwise/libcuda.so SYMBOLIC)
