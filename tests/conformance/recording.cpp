#include "recording.hpp"

#include <fmt/core.h>

#include <bit>
#include <fstream>
#include <sstream>

namespace warpwise::conformance {

uint32_t digest(std::span<const uint64_t> words) {
  constexpr uint64_t kOddMultiplier = 0x9E3779B97F4A7C15;
  uint64_t state = words.size();
  for (const uint64_t word : words) state = std::rotl((state ^ word) * kOddMultiplier, 29) * kOddMultiplier;
  return static_cast<uint32_t>(state >> 32);
}

uint32_t key_of(const Form& form, std::span<const uint64_t> initial_buffer) {
  std::vector<uint64_t> words(form.text.begin(), form.text.end());
  words.insert(words.end(), {form.threads, digest(initial_buffer)});
  return digest(words);
}

std::string format_answer(uint32_t key, std::span<const uint64_t> outputs, bool with_outputs) {
  std::string line = fmt::format("{:08x} {:08x}", key, digest(outputs));
  if (with_outputs) {
    for (const uint64_t output : outputs) line += fmt::format(" {:x}", output);
  }
  return line;
}

std::map<uint32_t, Answer> read_recording(const std::filesystem::path& file) {
  std::map<uint32_t, Answer> answers;
  std::ifstream input(file);
  for (std::string line; std::getline(input, line);) {
    if (line.starts_with('#')) continue;
    std::istringstream fields(line);
    uint32_t key = 0;
    Answer answer;
    fields >> std::hex >> key >> answer.digest;
    for (uint64_t output = 0; fields >> output;) answer.outputs.push_back(output);
    answers[key] = std::move(answer);
  }
  return answers;
}

}  // namespace warpwise::conformance
