// Gives a fuzzer each file of some folders, whole and cut short, without libFuzzer.
#include <cstdint>
#include <cstdio>
#include <filesystem>
#include <fstream>
#include <iterator>
#include <vector>

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size);

int main(int argc, char** argv) {
  int replayed = 0;
  for (int i = 1; i < argc; ++i) {
    for (const auto& entry : std::filesystem::directory_iterator(argv[i])) {
      std::ifstream file(entry.path(), std::ios::binary);
      const std::vector<uint8_t> whole(std::istreambuf_iterator<char>(file), {});
      for (size_t size = whole.size(); size > 0; size = size * 15 / 16, ++replayed) {
        const std::vector<uint8_t> part(whole.data(),
                                        whole.data() + size);  // A copy, so that a sanitizer sees its end.
        LLVMFuzzerTestOneInput(part.data(), size);
      }
    }
  }
  std::printf("replayed %d inputs\n", replayed);
  return replayed > 0 ? 0 : 1;
}
