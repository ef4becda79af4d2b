# The driver encodes tensor maps, and needs no more of the engine for that.
warpwise_library(tensor_map SOURCES memory/tensor_map.cpp)

# Each folder may include only those that are listed before it.
warpwise_library(engine HOT
  HEADERS execute/grid.hpp isa/opcodes.hpp
  SOURCES
    code/code.cpp
    code/kernel.cpp
    code/vector.cpp
    memory/memory.cpp
    memory/shared_memory.cpp
    memory/storage.cpp
    shadow/registers.cpp
    execute/access.cpp
    execute/access_cache.cpp
    execute/barriers.cpp
    execute/block.cpp
    execute/bounds.cpp
    execute/calls.cpp
    execute/cluster.cpp
    execute/collectives.cpp
    execute/detours.cpp
    execute/fault.cpp
    execute/grid.cpp
    execute/launch.cpp
    execute/machine.cpp
    execute/memory_barrier.cpp
    execute/repetition.cpp
    execute/scheduler.cpp
    execute/special_registers.cpp
    execute/suspect_values.cpp
    execute/trace.cpp
    execute/transfer.cpp
    execute/unset.cpp
    execute/warp.cpp
    execute/workers.cpp
    isa/arithmetic.cpp
    isa/async.cpp
    isa/approximate.cpp
    isa/atomic.cpp
    isa/bit_fields.cpp
    isa/bits.cpp
    isa/builtins.cpp
    isa/bulk_copy.cpp
    isa/carry.cpp
    isa/cluster.cpp
    isa/code_builder.cpp
    isa/compare.cpp
    isa/contraction.cpp
    isa/control.cpp
    isa/convert.cpp
    isa/decoder.cpp
    isa/float_format.cpp
    isa/floating.cpp
    isa/fragment.cpp
    isa/halves.cpp
    isa/integer.cpp
    isa/matrix.cpp
    isa/matrix_product.cpp
    isa/mbarrier.cpp
    isa/memory.cpp
    isa/memory_errors.cpp
    isa/move.cpp
    isa/narrow_floats.cpp
    isa/opcodes.cpp
    isa/rounding_errors.cpp
    isa/runtime_calls.cpp
    isa/sampling.cpp
    isa/sync.cpp
    isa/tensor_copy.cpp
    isa/tensor_core.cpp
    isa/texture.cpp
    isa/unusual_errors.cpp
    isa/video.cpp
    isa/warp.cpp
    isa/warpgroup.cpp
    isa/warpgroup_product.cpp
    decode/decode_function.cpp
    decode/decode_kernel.cpp
    decode/dependence.cpp
    decode/grid_sync.cpp
    decode/order_blocks.cpp
    decode/program.cpp
    decode/read_facts.cpp
    decode/registers.cpp
    decode/track_rounding_errors.cpp
    decode/waiting.cpp
    decode/watch_narrow_floats.cpp
  USES warpwise_tensor_map warpwise_ptx warpwise_report fmt::fmt Threads::Threads)

# Registers are read as several types, and each float operation must round exactly once.
target_compile_options(warpwise_engine PRIVATE -fno-strict-aliasing -ffp-contract=off -fno-math-errno -fno-trapping-math)
# The compiler warns of how vectors are passed even to functions that are always inlined (code/simd.hpp).
target_compile_options(warpwise_engine PUBLIC $<$<COMPILE_LANGUAGE:CXX>:-Wno-psabi>)

# For linting, which reads each library as one file. These use the same private names, and the settings must be found.
file(GLOB instruction_files isa/*.cpp)
set_source_files_properties(${instruction_files} PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)
configure_file(.clang-tidy .clang-tidy COPYONLY)
