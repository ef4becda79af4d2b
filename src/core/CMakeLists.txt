# warpwise_private_library(TARGET FILE [VERSIONS script] SOURCES ... USES ...) declares a shared library in lib/warpwise,
# from where `warpwise run` puts it into a program. The script says what it exports.
function(warpwise_private_library target file)
  cmake_parse_arguments(ARG "" "VERSIONS" "SOURCES;USES" ${ARGN})
  add_library(${target} SHARED ${ARG_SOURCES})
  warpwise_settings(${target} -O1)
  target_link_libraries(${target} PRIVATE ${ARG_USES})
  set_target_properties(${target} PROPERTIES
    PREFIX "" OUTPUT_NAME ${file} SUFFIX "" LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/lib/warpwise
    BUILD_WITH_INSTALL_RPATH ON INSTALL_RPATH $ORIGIN)
  target_link_options(${target} PRIVATE LINKER:--exclude-libs,ALL LINKER:-z,nodelete LINKER:-z,defs)
  if(ARG_VERSIONS)
    target_link_options(${target} PRIVATE LINKER:--version-script,${CMAKE_CURRENT_SOURCE_DIR}/${ARG_VERSIONS})
    set_target_properties(${target} PROPERTIES LINK_DEPENDS ${CMAKE_CURRENT_SOURCE_DIR}/${ARG_VERSIONS})
  endif()
  # The APIs are C's, where any int may be passed for an enum, and they have to answer those with an error.
  target_compile_options(${target} PRIVATE $<$<BOOL:${WARPWISE_SANITIZE}>:-fno-sanitize=enum>)
endfunction()

# The engine and the checks are hidden inside it, so a front can call nothing but the core.
warpwise_private_library(warpwise_core libwarpwise_core.so VERSIONS exports.map
  SOURCES
    block_sample.cpp
    call.cpp
    capture.cpp clusters.cpp
    device.cpp
    error.cpp
    graph.cpp
    handles.cpp
    heap.cpp
    held_signals.cpp
    launch.cpp
    launch_job.cpp
    libraries.cpp
    modules.cpp
    own_threads.cpp
    process.cpp
    purity.cpp
    reach.cpp
    replay.cpp
    reporter.cpp
    sampling.cpp
    scheduler.cpp
    streams.cpp
    transfer.cpp
    unset_elements.cpp
    virtual_memory.cpp
    library_job.cpp
    declared_pools.cpp
    nested_work.cpp
  USES warpwise_checks warpwise_perf warpwise_engine warpwise_ptx ${XXHASH_LIBRARY} ${CMAKE_DL_LIBS})
set_target_properties(warpwise_core PROPERTIES CXX_VISIBILITY_PRESET default UNITY_BUILD_BATCH_SIZE 6)
target_link_options(warpwise_core PRIVATE LINKER:-Bsymbolic-functions)
