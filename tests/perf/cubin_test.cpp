#include "perf/cubin.hpp"

#include <gmock/gmock.h>

#include <cstring>
#include <random>

#include "perf/code/line_table.hpp"
#include "perf/code/sass.hpp"

namespace warpwise::perf {
namespace {

using testing::ElementsAre;

sass::Instruction decoded(uint32_t target, size_t index, uint64_t low, uint64_t high) {
  CompiledKernel kernel{.target = target, .text = std::vector<uint8_t>(0x1000)};
  const uint64_t words[] = {low, high};
  std::memcpy(&kernel.text[index * kInstructionBytes], words, sizeof words);
  return sass::decode(kernel)[index];
}

// The words and their meanings are as nvdisasm prints them.
TEST(Sass, FindsWhereBranchesGoInBothEncodings) {
  EXPECT_EQ(decoded(90, 0x0d, 0x0000000800cc8947, 0x000fea0003800000).target, 0xc1);
  EXPECT_EQ(decoded(90, 0x69, 0xfffffff800dc1947, 0x000fec000383ffff).target, 0x21);
  EXPECT_EQ(decoded(80, 0x69, 0xfffffb7000001947, 0x000fea000383ffff).target, 0x21);
}

TEST(Sass, ReadsWidthsGuardsAndScoreboards) {
  const sass::Instruction wide = decoded(90, 0, 0x00000005ff087984, 0x000ea80008000c00);  // LDS.128 R8, [UR5]
  EXPECT_EQ(wide.kind, sass::Kind::kShared);
  EXPECT_EQ(wide.width, 16);
  EXPECT_EQ(wide.raises, 1 << 2);
  EXPECT_EQ(wide.stall_cycles, 4);
  EXPECT_FALSE(wide.is_guarded);
  const sass::Instruction store = decoded(90, 0, 0x0000000408007388, 0x0041e20000000c00);  // STS.128 [R8], R4
  EXPECT_EQ(store.waits_for, 1 << 2);
  EXPECT_EQ(store.raises, 0);
  EXPECT_TRUE(decoded(90, 0, 0x0000000b0c008388, 0x000fe20000000800).is_guarded);  // @!P0 STS [R12], R11
}

std::vector<uint8_t> table_with(std::initializer_list<uint8_t> program) {
  std::vector<uint8_t> table = {0, 0, 0, 0, 2, 0, 16, 0, 0, 0, 1, 1, 0xfb, 14, 10};
  table.insert(table.end(), program);
  return table;
}

TEST(LineTable, GivesEachInstructionTheLineOfItsRow) {
  // Line 21; 32 bytes on, line 14; by a special opcode 16 bytes on, line 15; 16 bytes on, the end.
  const auto table = table_with({3, 20, 1, 3, 0x79, 2, 32, 1, 0xf0, 2, 16, 0, 1, 1});
  EXPECT_THAT(read_line_sequence(table, 15, 5 * kInstructionBytes), ElementsAre(21, 21, 14, 15, 0));
}

TEST(Cubin, DamagedBytesGiveNothingOrAWholeAnswer) {
  std::mt19937 random(1);
  for (int round = 0; round < 2000; ++round) {
    std::vector<uint8_t> table = table_with({});
    for (int count = 0; count < round % 64; ++count) table.push_back(random() % 4 == 0 ? random() : random() % 4);
    EXPECT_THAT(read_line_sequence(table, 15, 8 * kInstructionBytes).size(), testing::AnyOf(0, 8));
    EXPECT_FALSE(read_compiled_kernel("\177ELF\2\1\1" + std::string(table.begin(), table.end()), "kernel"));
  }
}

}  // namespace
}  // namespace warpwise::perf
