#include "ptx/fatbin.hpp"

#include <gtest/gtest.h>

#include <algorithm>
#include <filesystem>

#include "ptx/binary.hpp"
#include "ptx/parser.hpp"
#include "samples.hpp"

namespace warpwise::ptx {
namespace {

struct Wrapper {
  uint32_t magic, version;
  const char* data;
  const char* const* prelinked;
};
constexpr uint32_t kWrapperMagic = 0x466243B1;

void read_all(const std::string& bytes) {
  for (const FatBinary& binary : read_fat_binaries(bytes)) {
    for (const Image& image : binary.images) image.text();
  }
}

TEST(FatBinary, EachCompressionGivesThePtx) {
  using enum Image::Compression;
  for (const auto& [name, compression] :
       {std::pair{"plain.fatbin", kNone}, {"lz4.fatbin", kLz4}, {"zstd.fatbin", kZstd}}) {
    const std::string bytes = sample(name);
    const Image image = *read_fat_binaries(bytes).at(0).best_image();
    EXPECT_EQ(image.compression, compression);
    const Module module = parse(image.text());
    EXPECT_EQ(module.target, image.target);
    EXPECT_EQ(module.functions.at(0).name, "store_answer");
  }
}

TEST(FatBinary, ChoosesTheNewestTargetThatFits) {
  const std::string bytes = sample("zstd.fatbin");
  const FatBinary binary = read_fat_binaries(bytes).at(0);
  EXPECT_EQ(std::ranges::count(binary.images, true, &Image::arch_specific), 1);
  EXPECT_TRUE(binary.best_image()->target == 90 && !binary.best_image()->arch_specific);
  EXPECT_EQ(binary.best_image(89)->target, 75);
  EXPECT_EQ(binary.best_image(50)->target, 75);
}

TEST(FatBinary, ASectionHoldsSeveral) {
  const std::string bytes = sample("no_ptx.fatbin") + std::string(8, '\0') + sample("plain.fatbin");
  const std::vector<FatBinary> binaries = read_fat_binaries(bytes);
  ASSERT_EQ(binaries.size(), 2);
  EXPECT_TRUE(binaries[0].has_machine_code && binaries[0].best_image() == nullptr);
  EXPECT_NE(binaries[1].best_image(), nullptr);
}

TEST(FatBinary, ALinkedWrapperGivesItsUnits) {
  const std::string linked = sample("no_ptx.fatbin"), first = sample("lz4.fatbin"), second = sample("plain.fatbin");
  const char* const units[] = {first.data(), second.data(), nullptr};
  const Wrapper whole{kWrapperMagic, 1, second.data(), nullptr}, separate{kWrapperMagic, 2, linked.data(), units};
  EXPECT_EQ(read_registered(&whole).size(), 1);
  const std::vector<FatBinary> binaries = read_registered(&separate);
  ASSERT_EQ(binaries.size(), 2);
  EXPECT_EQ(binaries[0].best_image()->target, 80);
  const Wrapper other{};
  EXPECT_THROW(read_registered(&other), Error);
}

TEST(FatBinary, EveryTruncationIsRefused) {
  const std::string bytes = sample("lz4.fatbin");
  for (size_t size = 1; size < bytes.size(); ++size) EXPECT_THROW(read_all(bytes.substr(0, size)), Error) << size;
}

TEST(FatBinary, AnAbsurdSizeIsRefusedBeforeAllocating) {
  const Image image{.compression = Image::Compression::kZstd, .stored = "x", .text_bytes = uint64_t{1} << 50};
  EXPECT_THROW(image.text(), Error);
}

std::string refusal_of_file(const std::string& path) {
  try {
    inspect_binary(path);
  } catch (const Error& error) {
    return error.what();
  }
  return "accepted";
}

TEST(Binary, AProgramWithoutCuda) {
  const Binary binary = inspect_binary("/bin/sh");
  EXPECT_FALSE(binary.uses_cuda());
  EXPECT_EQ(std::ranges::count(binary.needed, "libc.so.6"), 1);
  EXPECT_EQ(std::ranges::count(binary.imports, "execve"), 1);
}

TEST(Binary, OtherFilesAreRefused) {
  EXPECT_FALSE(is_elf(WARPWISE_PTX_DATA "/kernel.cu"));
  EXPECT_EQ(refusal_of_file(WARPWISE_PTX_DATA), "it is not an ELF executable");
  EXPECT_EQ(refusal_of_file(WARPWISE_PTX_DATA "/missing"), "cannot open it: No such file or directory");
}

TEST(Binary, ATruncatedProgramIsRefused) {
  const std::string whole = read_file("/bin/sh"), path = "truncated_program";
  for (const size_t size : {size_t{4}, size_t{40}, size_t{64}, whole.size() / 2, whole.size() - 1}) {
    std::ofstream(path, std::ios::binary) << whole.substr(0, size);
    EXPECT_EQ(refusal_of_file(path), "the file is truncated or damaged") << size;
  }
  std::filesystem::remove(path);
}

}  // namespace
}  // namespace warpwise::ptx
