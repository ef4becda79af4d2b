// Literals and constant expressions (PTX ISA, "Constants"), evaluated as they are read.
#pragma once

#include <cstdint>

#include "ptx/lexer.hpp"

namespace warpwise::ptx {

struct Constant {
  enum class Kind : uint8_t { kSigned, kUnsigned, kFloat32, kFloat64 };
  Kind kind = Kind::kSigned;
  uint64_t bits = 0;

  bool is_float() const { return kind == Kind::kFloat32 || kind == Kind::kFloat64; }
  double as_double() const;
};

// The one name that is a constant.
inline constexpr std::string_view kWarpSizeName = "WARP_SZ";

Constant parse_constant(Lexer& lexer);
uint64_t parse_integer(Lexer& lexer);

// Reads `+ 4` or `- 4` after an address. Gives 0 if neither follows.
int64_t parse_offset(Lexer& lexer);

// A single literal, for places where the next token may look like an operator: %r<8>, or .loc's three numbers.
uint32_t parse_count(Lexer& lexer);

}  // namespace warpwise::ptx
