warpwise_library(engine HOT
  HEADERS grid.hpp isa/opcodes.hpp
  SOURCES
    access.cpp
    barriers.cpp
    block.cpp
    calls.cpp
    collectives.cpp
    decode/contraction.cpp
    decode/decode_function.cpp
    decode/decode_kernel.cpp
    decode/decoder.cpp
    decode/dependence.cpp
    decode/order_blocks.cpp
    decode/read_facts.cpp
    decode/registers.cpp
    decode/track_rounding_errors.cpp
    fault.cpp
    grid.cpp
    isa/arithmetic.cpp
    isa/async.cpp
    isa/atomic.cpp
    isa/bit_fields.cpp
    isa/bits.cpp
    isa/builtins.cpp
    isa/carry.cpp
    isa/compare.cpp
    isa/control.cpp
    isa/convert.cpp
    isa/float_format.cpp
    isa/floating.cpp
    isa/fragment.cpp
    isa/halves.cpp
    isa/integer.cpp
    isa/matrix.cpp
    isa/matrix_product.cpp
    isa/memory.cpp
    isa/move.cpp
    isa/opcodes.cpp
    isa/rounding_errors.cpp
    isa/sync.cpp
    isa/texture.cpp
    isa/video.cpp
    isa/warp.cpp
    kernel.cpp
    launch.cpp
    machine.cpp
    memory.cpp
    program.cpp
    region.cpp
    repetition.cpp
    scheduler.cpp
    shape.cpp
    special_registers.cpp
    storage.cpp
    textures/sampling.cpp
    trace.cpp
    unset.cpp
    warp.cpp
    workers.cpp
  USES warpwise_ptx warpwise_report fmt::fmt Threads::Threads)

# Registers are read as several types, and each float operation must round exactly once.
target_compile_options(warpwise_engine PRIVATE -fno-strict-aliasing -ffp-contract=off -fno-math-errno -fno-trapping-math)

# For linting, which reads each library as one file. These use the same private names, and the settings must be found.
file(GLOB instruction_files isa/*.cpp)
set_source_files_properties(${instruction_files} PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)
configure_file(.clang-tidy .clang-tidy COPYONLY)
