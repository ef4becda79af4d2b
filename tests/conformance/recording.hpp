// What a GPU answered. A recording has a line for each form: a key made from its code and operands, then a digest of
// its outputs. Approximate forms have the outputs themselves as well, in hexadecimal.
#pragma once

#include <cstdint>
#include <filesystem>
#include <map>
#include <span>
#include <string>
#include <vector>

#include "form.hpp"

namespace warpwise::conformance {

struct Answer {
  uint32_t digest = 0;
  std::vector<uint64_t> outputs;
};

uint32_t digest(std::span<const uint64_t> words);
uint32_t key_of(const Form& form, std::span<const uint64_t> initial_buffer);

std::string format_answer(uint32_t key, std::span<const uint64_t> outputs, bool with_outputs);
std::map<uint32_t, Answer> read_recording(const std::filesystem::path& file);

}  // namespace warpwise::conformance
