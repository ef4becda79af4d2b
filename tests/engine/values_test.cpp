// Shadows never change values. Generated kernels without races compute with numbers that the shadows take for unset,
// suspect or inexact although they are well defined, and must give what the host computes under every set of shadows.
#include <fmt/core.h>
#include <gtest/gtest.h>

#include <bit>
#include <cmath>
#include <random>

#include "harness.hpp"
#include "ptx/parser.hpp"

namespace warpwise::engine::test {
namespace {

constexpr unsigned kThreads = 64, kBlocks = 2, kRegisters = 4, kStatements = 24, kTable = 16;

using Column = std::array<uint32_t, kThreads>;  // One register of each thread of a block.

uint32_t table_entry(uint32_t index) { return 2654435761U * (index % kTable + 1); }
float small_float(uint32_t bits) { return static_cast<float>(bits & 0xFFFF); }

// {0} is the result, {1} and {2} are the operands, and {3} is a label of its own. %junk was loaded from unwritten
// memory.
struct Statement {
  const char* code;
  uint32_t (*meaning)(const Column& a, const Column& b, unsigned thread);
};
#define MEANS(...)                                                 \
  [](const Column& as, const Column& bs, unsigned t) -> uint32_t { \
    [[maybe_unused]] const uint32_t a = as[t], b = bs[t];          \
    return __VA_ARGS__;                                            \
  }
constexpr Statement kKinds[] = {
    {"mad.lo.u32 {0}, {1}, {2}, 12345;", MEANS(a* b + 12345)},
    {"add.u32 %t, {1}, %junk; sub.u32 {0}, %t, %junk;", MEANS(a)},
    {"xor.b32 %t, {1}, %junk; xor.b32 %t, %t, {2}; xor.b32 {0}, %t, %junk;", MEANS(a ^ b)},
    {"prmt.b32 %t, %junk, {2}, 0x1054; dp2a.lo.u32.u32 {0}, {1}, %t, 0;",
     MEANS((a & 0xFFFF) * (b & 0xFF) + (a >> 16) * (b >> 8 & 0xFF))},
    {"and.b32 %t, {2}, 3; div.u32 {0}, {1}, %t;", MEANS((b & 3) != 0 ? a / (b & 3) : ~0U)},
    {"setp.lt.u32 %p, {1}, {2}; selp.u32 {0}, {1}, 7, %p;", MEANS(a < b ? a : 7)},
    {"setp.lt.u32 %p, {1}, {2}; mov.u32 %t, {2}; @%p bra {3}; add.u32 %t, {1}, 1; {3}: mov.u32 {0}, %t;",
     MEANS(a < b ? b : a + 1)},
    {"and.b32 %u, {1}, 7; mov.u32 %t, {2}; {3}: mad.lo.u32 %t, %t, 3, 1; sub.u32 %u, %u, 1; setp.ge.s32 %p, %u, 0;"
     "@%p bra {3}; mov.u32 {0}, %t;",
     MEANS([](uint32_t trips, uint32_t value) {
       while (trips-- > 0) value = 3 * value + 1;
       return value;
     }(a % 8 + 1, b))},
    {"and.b32 %t, {1}, 15; mad.wide.u32 %at, %t, 4, %table; ld.global.u32 {0}, [%at];", MEANS(table_entry(a))},
    // A store and an atomic whose addresses follow from junk, and a partly written word.
    {"sub.u32 %t, %junk, %junk; mad.wide.u32 %at, %t, 4, %own; st.global.u32 [%at], {1};"
     "atom.global.add.u32 %t, [%at], {2}; ld.global.u32 {0}, [%own];",
     MEANS(a + b)},
    {"st.global.u8 [%own+5], {1}; ld.global.u32 %t, [%own+4]; bfe.u32 {0}, %t, 8, 8;", MEANS(a & 0xFF)},
    {"and.b32 %t, {2}, 31; shfl.sync.idx.b32 {0}, {1}, %t, 31, -1;", MEANS(as[t / 32 * 32 + b % 32])},
    {"mov.u32 %u, tile; mad.lo.u32 %t, %thread, 4, %u; st.shared.u32 [%t], {1}; bar.sync 0; and.b32 %t, {2}, 63;"
     "mad.lo.u32 %t, %t, 4, %u; ld.shared.u32 {0}, [%t]; bar.sync 0;",
     MEANS(as[b % kThreads])},
    // Digits cancel, which the error shadow follows.
    {"and.b32 %t, {1}, 65535; cvt.rn.f32.u32 %f, %t; and.b32 %t, {2}, 65535; cvt.rn.f32.u32 %g, %t;"
     "fma.rn.f32 %f, %f, 0f3DCCCCCD, 0f4B000000; sub.rn.f32 %f, %f, 0f4B000000; mul.rn.f32 %f, %f, %g; mov.b32 {0}, "
     "%f;",
     MEANS(std::bit_cast<uint32_t>((std::fma(small_float(a), 0.1F, 0x1p23F) - 0x1p23F) * small_float(b)))},
};
#undef MEANS

struct Generated {
  explicit Generated(uint64_t seed) {
    std::mt19937_64 random(seed);
    ptx =
        ".version 8.0\n.target sm_90\n.address_size 64\n"
        ".visible .entry generated(.param .u64 table, .param .u64 scratch, .param .u64 out) {\n"
        ".reg .pred %p; .reg .b32 %r<4>, %t, %u, %junk, %thread, %id; .reg .f32 %f, %g;"
        ".reg .b64 %table, %own, %out, %at; .shared .align 4 .b8 tile[256];\n"
        "mov.u32 %thread, %tid.x; mov.u32 %t, %ctaid.x; mad.lo.u32 %id, %t, 64, %thread; ld.param.u64 %table, [table];"
        "ld.param.u64 %at, [scratch]; mad.wide.u32 %own, %id, 16, %at; ld.global.u32 %junk, [%own+8];"
        "ld.param.u64 %at, [out]; mad.wide.u32 %out, %id, 16, %at;\n";
    std::array<std::array<Column, kRegisters>, kBlocks> blocks{};
    for (unsigned reg = 0; reg < kRegisters; ++reg) {
      const uint32_t factor = random();
      ptx += fmt::format("mad.lo.u32 %r{}, %id, {}, {};\n", reg, factor, reg);
      for (unsigned id = 0; id < kBlocks * kThreads; ++id)
        blocks[id / kThreads][reg][id % kThreads] = id * factor + reg;
    }
    for (unsigned at = 0; at < kStatements; ++at) {
      const Statement& statement = kKinds[random() % std::size(kKinds)];
      const unsigned to = random() % kRegisters, a = random() % kRegisters, b = random() % kRegisters;
      const auto name = [](unsigned reg) { return fmt::format("%r{}", reg); };
      ptx += fmt::format(fmt::runtime(statement.code), name(to), name(a), name(b), fmt::format("label{}", at)) + "\n";
      for (auto& registers : blocks) {
        Column result;
        for (unsigned thread = 0; thread < kThreads; ++thread)
          result[thread] = statement.meaning(registers[a], registers[b], thread);
        registers[to] = result;
      }
    }
    ptx += "st.global.v4.u32 [%out], {%r0, %r1, %r2, %r3}; ret; }\n";
    for (unsigned id = 0; id < kBlocks * kThreads; ++id) {
      for (const Column& column : blocks[id / kThreads]) expected.push_back(column[id % kThreads]);
    }
  }

  std::string ptx;
  std::vector<uint32_t> expected;
};

TEST(Shadows, NeverChangeValues) {
  for (uint64_t seed = 0; seed < 100; ++seed) {
    const Generated generated(seed);
    for (unsigned shadows = 0; shadows < 4; ++shadows) {
      Harness harness(ptx::parse(generated.ptx), {.vector_path = best_vector_path(),
                                                  .tracks_definedness = (shadows & 1) != 0,
                                                  .tracks_precision = (shadows & 2) != 0,
                                                  .ends_unset_loops = true});
      const Allocation& table = harness.upload(tabulate(kTable, table_entry));
      const Allocation &scratch = harness.allocate(16 * kBlocks * kThreads),
                       &out = harness.allocate(16 * kBlocks * kThreads);
      const Result result = harness.run("generated", {.grid = {kBlocks, 1, 1}, .block = {kThreads, 1, 1}},
                                        {table.address, scratch.address, out.address});
      ASSERT_EQ(result.outcome, Outcome::kFinished) << result.unsupported;
      ASSERT_EQ(download<uint32_t>(out), generated.expected) << "seed " << seed << ", shadows " << shadows << "\n"
                                                             << generated.ptx;
    }
  }
}

}  // namespace
}  // namespace warpwise::engine::test
