// The files in data/, whole and damaged.
#pragma once

#include <fstream>
#include <random>
#include <sstream>
#include <string>

namespace warpwise::ptx {

inline std::string read_file(const std::string& path) {
  std::ostringstream bytes;
  bytes << std::ifstream(path, std::ios::binary).rdbuf();
  return bytes.str();
}

inline std::string sample(const std::string& name) { return read_file(WARPWISE_PTX_DATA "/" + name); }

// Replaces a few bytes with a few from elsewhere in the file.
inline std::string mutate(std::string bytes, std::mt19937& random) {
  const size_t from = random() % bytes.size(), to = random() % bytes.size();
  const std::string piece = bytes.substr(from, random() % 8);
  return bytes.replace(to, random() % 2 == 0 ? piece.size() : random() % 8, piece);
}

}  // namespace warpwise::ptx
