find_library(WARPWISE_ZSTD zstd REQUIRED)
find_library(WARPWISE_LZ4 lz4 REQUIRED)
find_library(WARPWISE_ELF elf REQUIRED)

warpwise_library(ptx
  SOURCES binary.cpp constant.cpp declaration.cpp fatbin.cpp image.cpp function_parser.cpp inlining.cpp lexer.cpp
          module.cpp module_builder.cpp operand_parser.cpp parser.cpp scopes.cpp
  USES fmt::fmt ${WARPWISE_ZSTD} ${WARPWISE_LZ4} ${WARPWISE_ELF})
