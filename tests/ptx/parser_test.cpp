#include "ptx/parser.hpp"

#include <fmt/core.h>
#include <gtest/gtest.h>

#include <bit>

#include "invariants.hpp"
#include "samples.hpp"

namespace warpwise::ptx {
namespace {

using enum Operand::Kind;
using Bytes = std::vector<uint8_t>;
using Numbers = std::vector<uint32_t>;

const std::string kHeader = ".version 8.0\n.target sm_90\n";

std::string kernel(const std::string& body) { return kHeader + ".entry k() { .reg .b32 %r<4>;\n" + body + "\n}"; }
Function parse_body(const std::string& body) { return parse(kernel(body)).functions.at(0); }
Operand constant(const std::string& text) { return parse_body("mov.b32 %r0, " + text + ";").body.at(0).operands.at(1); }

std::string refusal(const std::string& text) {
  try {
    parse(text);
  } catch (const ParseError& error) {
    return error.what();
  }
  return "accepted";
}

// For each instruction, the line at the top of its chain.
Numbers outermost_lines(const std::string& body) {
  const Module module = parse(kernel(body));
  Numbers lines;
  for (const Instruction& instruction : module.functions[0].body) {
    SourceLine line = module.lines.at(instruction.source);
    while (line.inlined_at >= 0) line = module.lines[line.inlined_at];
    lines.push_back(line.line);
  }
  return lines;
}

class Grammar : public testing::Test {
 protected:
  const Module module = parse(sample("grammar.ptx"));
  const Function& entry = module.functions.at(3);
};

TEST_F(Grammar, Header) {
  EXPECT_EQ(module.version, 80);
  EXPECT_EQ(module.target, 90);
  EXPECT_TRUE(module.debug);
  EXPECT_EQ(module.files.at(2), "/usr/include/header.h");
  EXPECT_TRUE(is_sound(module));
}

TEST_F(Grammar, DefinitionsReplaceDeclarations) {
  ASSERT_EQ(module.functions.size(), 4);
  EXPECT_FALSE(module.functions[0].defined);
  EXPECT_EQ(module.functions[1].body.size(), 2);
  EXPECT_EQ(module.functions[1].results.at(0).kind, kRegister);
  EXPECT_EQ(module.functions[2].name, "again");
  EXPECT_EQ(module.functions[2].body.size(), 2);
}

TEST_F(Grammar, Variables) {
  EXPECT_EQ(module.variables.at(0).size, 0);
  EXPECT_EQ(module.variables[0].alignment, 16);
  EXPECT_TRUE(module.variables.at(1).managed);
  EXPECT_EQ(module.variables[1].initial, (Bytes{0, 0, 0xC0, 0x3F}));
  EXPECT_EQ(module.variables.at(2).size, 12);
  EXPECT_EQ(module.variables[2].initial, (Bytes{1, 0, 0xFE, 0xFF, 0, 0, 3, 0}));
}

TEST_F(Grammar, AddressesInInitialisers) {
  const auto& whole = module.variables.at(3).relocations;
  ASSERT_EQ(whole.size(), 2);
  EXPECT_TRUE(whole[0].generic && whole[0].symbol == "grid" && whole[0].addend == 4);
  EXPECT_TRUE(!whole[1].generic && whole[1].symbol == "twice" && whole[1].offset == 8);
  const Variable& packed = module.variables.at(4);
  EXPECT_EQ(packed.initial, (Bytes{7, 0, 0x12}));
  EXPECT_TRUE(packed.relocations.at(0).offset == 1 && packed.relocations[0].byte == 1);
}

TEST_F(Grammar, Signature) {
  EXPECT_EQ(entry.variables.at(entry.parameters.at(0).index).alignment, 8) << "not that of the memory it points to";
  EXPECT_EQ(entry.variables.at(entry.parameters.at(1).index).size, 16);
  EXPECT_EQ(entry.directives.at("maxntid"), (Numbers{256, 1, 1}));
}

TEST_F(Grammar, Operands) {
  const auto& body = entry.body;
  EXPECT_EQ(body.at(1).operands.at(1).name, "%tid.x");
  EXPECT_EQ(body.at(2).spelling(), "ld.global.L2::128B.v4.f32");
  EXPECT_EQ(body[2].operands.at(1).offset, -16);
  EXPECT_EQ(body[2].used_bytes, 0xF0FF);
  EXPECT_EQ(body.at(3).used_bytes, ~0U);
  EXPECT_EQ(body[3].ptx_line, 38);
  EXPECT_EQ(body[3].operands.at(0).kind, kPair);
  EXPECT_EQ(body[3].operands.at(1).index, body[2].operands[0].elements.at(1).index);
  EXPECT_TRUE(body.at(4).guard->negated);
  EXPECT_EQ(body.at(5).operands.at(1).elements.at(1).kind, kVector);
  EXPECT_TRUE(body.at(6).operands.at(1).negated && body[6].operands[1].name == "h0");
  EXPECT_EQ(body.at(7).operands.at(2).kind, kList);
  const Label& list = entry.labels.at(body.at(8).operands.at(1).index);
  EXPECT_EQ(entry.labels.at(list.targets.at(1)).instruction, 9);
}

TEST(Parser, WindowsLineEndsChangeNothing) {
  std::string text;
  for (const char c : sample("grammar.ptx")) text += c == '\n' ? "\r\n" : std::string(1, c);
  EXPECT_EQ(parse(text).functions.at(3).body.at(3).ptx_line, 38);
}

TEST(Parser, IntegerConstants) {
  const std::pair<const char*, int64_t> cases[] = {{"0x1e+1", 31},
                                                   {"017", 15},
                                                   {"0b101", 5},
                                                   {"-1U >> 63", 1},
                                                   {"-8 >> 1", -4},
                                                   {"1 + 2 * 3", 7},
                                                   {"(1 + 2) * 3", 9},
                                                   {"-7 / 2", -3},
                                                   {"-1 < 0", 1},
                                                   {"(.u64)-1 < 0", 0},
                                                   {"!0 | ~-3 ^ 6", 5},
                                                   {"0 ? 1 : 2", 2},
                                                   {"1 && 0 || 2", 1},
                                                   {"10 - 3 - 2", 5},
                                                   {"WARP_SZ % 5", 2},
                                                   {"1.5 > 1.25", 1},
                                                   {"(.s64)0x8000000000000000 / -1", INT64_MIN}};
  for (const auto& [text, value] : cases) {
    EXPECT_EQ(constant(text).kind, kInteger) << text;
    EXPECT_EQ(static_cast<int64_t>(constant(text).bits), value) << text;
  }
}

TEST(Parser, FloatConstants) {
  const std::pair<const char*, double> cases[] = {{"1.5e-3", 1.5e-3}, {"2.", 2},           {".25", 0.25},
                                                  {"-1e+2", -100},    {"1.0 / 4.0", 0.25}, {"0d4000000000000000", 2}};
  for (const auto& [text, value] : cases) EXPECT_EQ(std::bit_cast<double>(constant(text).bits), value) << text;
  EXPECT_EQ(constant("0f7F800001").kind, kFloat32);
  EXPECT_EQ(constant("-0f7F800001").bits, 0xFF800001) << "a NaN keeps its payload";
}

TEST(Parser, EachScopeHasItsOwnNames) {
  const std::string assembly = "{ .reg .pred p; @p bra skip; skip: @p bra out; }";
  const Function function = parse_body(assembly + assembly + "out: ret;");
  EXPECT_NE(function.body.at(0).guard->index, function.body.at(2).guard->index);
  Numbers targets;
  for (size_t i = 0; i < 4; ++i)
    targets.push_back(function.labels.at(function.body[i].operands.at(0).index).instruction);
  EXPECT_EQ(targets, (Numbers{1, 4, 3, 4}));
}

TEST(Parser, UnusedRegistersCostNothing) {
  const Function function = parse_body(".reg .b64 %x1<4000000000>; mov.b64 %x13999999999, %x10;");
  EXPECT_EQ(function.registers.size(), 2);
}

TEST(Parser, ArrayElementIsAnAddressOrAValue) {
  const Function function = parse_body(".shared .u32 a[4]; mov.u32 %r0, a[2]; ld.shared.u32 %r0, a[3];");
  EXPECT_TRUE(function.body[0].operands[1].kind == kVariable && function.body[0].operands[1].offset == 8);
  EXPECT_TRUE(function.body[1].operands[1].kind == kAddress && function.body[1].operands[1].offset == 12);
}

TEST(Parser, GlobalInsideAFunctionMovesToTheModule) {
  const Module module = parse(kernel("{ .global .u8 n = 1; mov.u32 %r0, n; } { .global .u8 n = 2; mov.u32 %r0, n; }"));
  ASSERT_EQ(module.variables.size(), 2);
  EXPECT_EQ(module.functions[0].body[1].operands[1].name, module.variables[1].name);
}

TEST(Parser, PathsAreUnescaped) {
  EXPECT_EQ(parse(kHeader + R"(.file 1 "\320\257 \"a\"\\1\t.cu")").files.at(1), "Я \"a\"\\1\t.cu");
}

TEST(Inlining, LineZeroKeepsTheLineBefore) {
  EXPECT_EQ(outermost_lines(".loc 1 7 1 a; .loc 1 0 1 b;"), (Numbers{7, 7}));
}

TEST(Inlining, UnrolledCallsKeepTheirOwnLines) {
  const std::string leaf = " .loc 3 9 1, inlined_at 2 5 1 atom; ";
  std::string first_trip;
  for (const int line : {11, 12, 13}) {
    first_trip += fmt::format(".loc 1 {0} 1 .loc 2 5 1, inlined_at 1 {0} 1{1}", line, leaf);
  }
  EXPECT_EQ(outermost_lines(first_trip + leaf + leaf + leaf), (Numbers{11, 12, 13, 11, 12, 13}));
  EXPECT_EQ(outermost_lines(first_trip + ".loc 1 12 8 add;" + leaf), (Numbers{11, 12, 13, 12, 12}));
  EXPECT_EQ(outermost_lines(first_trip + ".loc 1 14 1 add;" + leaf), (Numbers{11, 12, 13, 14, 11}));
}

TEST(Parser, ErrorsAreLocated) {
  const std::pair<const char*, const char*> cases[] = {
      {"add.u32 %r0 %r1;", "expected `,` or `;`, found `%r1`"},
      {"bra nowhere;", "`nowhere` is not declared"},
      {"ld.u32 %r0, [nothing];", "`nothing` is not declared"},
      {"a: a: ret;", "the label `a` is defined twice"},
      {"mov.u32 %r0, 1 / 0;", "division by zero"},
      {"mov.u32 %r0, 99999999999999999999;", "expected a number, found `99999999999999999999`"},
      {".reg .u33 x;", "expected a type, found `.u33`"},
      {".local .align 3 .b8 x;", "the alignment 3 is no power of two"},
      {".const .b8 x[1] = {1, 2};", "an initialiser has too many elements"},
      {".local .b64 x[1 << 30][1 << 30];", "a variable is larger than the limit of 1024 GiB"},
      {".const .b8 x[2][1 << 30] = {{1}, {2}};", "initialisers hold more than the limit of 256 MiB"},
      {"/* open", "a comment is not closed"},
      {".pragma \"open", "a string is not closed"},
      {"\xD0\xAF", "unexpected byte 0xd0"}};
  for (const auto& [body, reason] : cases) EXPECT_EQ(refusal(kernel(body)), std::string("PTX line 4: ") + reason);
  EXPECT_EQ(refusal(""), "PTX line 1: expected `.version`, but the text ends");
}

TEST(Parser, NestingIsLimited) {
  for (const char* start : {"", "mov.b32 %r0, "}) {
    for (const char opener : std::string(*start == '\0' ? "{" : "{[(-~")) {
      EXPECT_EQ(refusal(kernel(start + std::string(100'000, opener))),
                "PTX line 4: nesting is deeper than the limit of 64");
    }
  }
}

TEST(Parser, DamagedTextIsRefusedOrSound) {
  const std::string text = sample("grammar.ptx");
  std::mt19937 random(1);  // NOLINT(bugprone-random-generator-seed): a failure must repeat.
  int refused = 0;
  for (int trial = 0; trial < 2000; ++trial) {
    const std::string damaged = mutate(text, random);
    try {
      ASSERT_TRUE(is_sound(parse(damaged))) << damaged;
    } catch (const ParseError&) {
      ++refused;
    }
  }
  EXPECT_GT(refused, 500);
}

}  // namespace
}  // namespace warpwise::ptx
