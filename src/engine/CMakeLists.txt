set(vector_sources
  access.cpp
  isa/bits.cpp
  isa/compare.cpp
  isa/convert.cpp
  isa/floating.cpp
  isa/halves.cpp
  isa/integer.cpp
  isa/matrix_product.cpp
  isa/memory.cpp
  isa/move.cpp
  isa/rounding_errors.cpp
  isa/warp.cpp
  block.cpp)
set(decoding_sources
  decode/contraction.cpp
  decode/decode_function.cpp
  decode/decode_kernel.cpp
  decode/decoder.cpp
  decode/dependence.cpp
  decode/order_blocks.cpp
  decode/registers.cpp
  decode/track_rounding_errors.cpp
  fault.cpp
  isa/arithmetic.cpp
  isa/builtins.cpp
  isa/carry.cpp
  isa/control.cpp
  isa/fragment.cpp
  isa/matrix.cpp
  isa/opcodes.cpp
  isa/video.cpp
  kernel.cpp
  program.cpp)

warpwise_library(engine HOT
  SOURCES
    ${vector_sources}
    ${decoding_sources}
    barriers.cpp
    calls.cpp
    collectives.cpp
    grid.cpp
    isa/async.cpp
    isa/atomic.cpp
    isa/bit_fields.cpp
    isa/float_format.cpp
    isa/sync.cpp
    isa/texture.cpp
    launch.cpp
    machine.cpp
    memory.cpp
    repetition.cpp
    scheduler.cpp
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
set_source_files_properties(${vector_sources} PROPERTIES COMPILE_OPTIONS $<$<NOT:$<CONFIG:Debug>>:-O3>)
set_source_files_properties(${decoding_sources} PROPERTIES COMPILE_OPTIONS $<$<NOT:$<CONFIG:Debug>>:-O1>)
