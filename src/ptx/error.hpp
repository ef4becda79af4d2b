// How this folder refuses its input, and the limits past which it does.
#pragma once

#include <cstddef>
#include <cstdint>
#include <stdexcept>
#include <string>

namespace warpwise::ptx {

inline constexpr size_t kMaxTextBytes = size_t{256} << 20;         // One module's PTX, after decompression.
inline constexpr size_t kMaxInitialisedBytes = size_t{256} << 20;  // One module's initialisers, together.
inline constexpr uint64_t kMaxVariableBytes = uint64_t{1} << 40;
inline constexpr uint32_t kMaxNesting = 64;  // Of scopes, operands, expressions and array dimensions.

// Input that is damaged or past a limit. what() is a whole message in lower case.
class Error : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

class ParseError : public Error {
 public:
  ParseError(uint32_t line, const std::string& reason)
      : Error("PTX line " + std::to_string(line) + ": " + reason), line_(line) {}
  uint32_t line() const { return line_; }

 private:
  uint32_t line_;
};

}  // namespace warpwise::ptx
