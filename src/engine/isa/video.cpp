// Arithmetic on the bytes and half-words of a register: dot products and the video instructions.
//
// Current GPUs emulate most scalar video instructions, and for some forms the H100's results contradict the PTX ISA.
// No answer could be called right there, so those forms are refused.
#include <algorithm>
#include <cstdlib>
#include <string>

#include "engine/isa/mode.hpp"
#include "engine/isa/opcodes.hpp"

namespace warpwise::engine {
namespace {

constexpr Type kWord = kTypeOf<uint32_t>;

bool take_signed(Decoder& d) {
  const auto index = d.take_any({"u32", "s32"});
  if (!index) d.refuse();
  return *index == 1;
}

// A mask of all ones extends an element's sign, and one of the element's own bits does not.
template <unsigned Bits>
uint32_t dot_product(uint32_t a, uint32_t b, uint32_t sum, uint32_t a_mask, uint32_t b_mask, uint32_t b_shift) {
  const auto element = [](uint32_t word, unsigned bits, unsigned at) {
    return static_cast<uint32_t>(static_cast<int32_t>(word << (32 - bits * (at + 1))) >> (32 - bits));
  };
  for (unsigned at = 0; at < 32 / Bits; ++at)
    sum += (element(a, Bits, at) & a_mask) * (element(b >> (b_shift & 16), 8, at) & b_mask);
  return sum;
}

uint32_t masked(uint32_t bits, uint32_t mask) { return bits & mask; }

template <unsigned Bits>
void dot(Decoder& d) {
  const unsigned b_shift = d.take_any({"lo", "hi"}) == 1 ? 16 : 0;
  const Reg a_mask = d.constant(low_ones(take_signed(d) ? 32 : Bits), 32);
  const Reg b_mask = d.constant(low_ones(take_signed(d) ? 32 : 8), 32);
  Reg bytes = d.input(2, kWord);
  if (Bits == 16) {
    // The other two bytes may be unset.
    const Reg whole = std::exchange(bytes, d.temporary(32));
    d.lanewise<masked>(bytes, {whole, d.constant(0xFFFFU << b_shift, 32)}, Flow::kAnd);
  }
  d.lanewise<dot_product<Bits>>(d.output(0, kWord),
                                {d.input(1, kWord), bytes, d.input(3, kWord), a_mask, b_mask, d.constant(b_shift, 32)});
}

// The six comparisons come first, in the order of their modifiers.
enum class VideoOperation : uint8_t {
  kEq,
  kNe,
  kLt,
  kLe,
  kGt,
  kGe,
  kAdd,
  kSubtract,
  kAverage,
  kDistance,
  kMin,
  kMax,
  kShiftLeft,
  kShiftRight,
};

int64_t apply(VideoOperation operation, int64_t a, int64_t b) {
  switch (operation) {
    case VideoOperation::kEq:
      return a == b;
    case VideoOperation::kNe:
      return a != b;
    case VideoOperation::kLt:
      return a < b;
    case VideoOperation::kLe:
      return a <= b;
    case VideoOperation::kGt:
      return a > b;
    case VideoOperation::kGe:
      return a >= b;
    case VideoOperation::kAdd:
      return a + b;
    case VideoOperation::kSubtract:
      return a - b;
    case VideoOperation::kAverage:
      return (a + b + (a + b >= 0 ? 1 : 0)) >> 1;
    case VideoOperation::kDistance:
      return std::abs(a - b);
    case VideoOperation::kMin:
      return std::min(a, b);
    case VideoOperation::kMax:
      return std::max(a, b);
    case VideoOperation::kShiftLeft:
      return a << std::min<int64_t>(b, 32);
    case VideoOperation::kShiftRight:
      return a >> std::min<int64_t>(b, 32);
  }
  return 0;
}

struct VideoMode {
  VideoOperation operation;
  VideoOperation second;  // Combines the result with c, if `combines`.
  uint8_t element_bits;
  bool result_signed : 1, a_signed : 1, b_signed : 1, saturates : 1, combines : 1, wraps : 1;
};

// vset passes kEq, and its modifier says which comparison is meant.
VideoMode take_mode(Decoder& d, VideoOperation operation, uint8_t element_bits) {
  VideoMode mode{.operation = operation, .element_bits = element_bits};
  if (operation == VideoOperation::kEq) {
    const auto test = d.take_any({"eq", "ne", "lt", "le", "gt", "ge"});
    if (!test) d.refuse();
    mode.operation = static_cast<VideoOperation>(*test);
  } else {
    mode.result_signed = take_signed(d);
  }
  mode.a_signed = take_signed(d);
  mode.b_signed = take_signed(d);
  mode.saturates = d.take("sat");
  mode.wraps = d.take_any({"clamp", "wrap"}) == 1;
  constexpr VideoOperation kSeconds[] = {VideoOperation::kAdd, VideoOperation::kMin, VideoOperation::kMax};
  const auto second = d.take_any({"add", "min", "max"});
  mode.combines = second.has_value();
  mode.second = kSeconds[second.value_or(0)];
  return mode;
}

// The part of a register that .b2 or .h1 selects.
struct Part {
  IntegerFormat format;
  uint8_t index = 0;
};
Part part_of(Decoder& d, size_t operand, bool is_signed) {
  const std::string& selector = d.operand(operand).name;
  if (d.operand(operand).kind != ptx::Operand::Kind::kRegister || selector.empty()) return {{32, is_signed}};
  const Part part{{static_cast<uint8_t>(selector[0] == 'b' ? 8 : 16), is_signed},
                  static_cast<uint8_t>(selector.back() - '0')};
  if (selector.size() != 2 || part.index >= 32 / part.format.bits) d.refuse();
  return part;
}

uint64_t extract(const uint64_t* in, Part part) { return part.format.element(in[0], part.index); }
uint64_t merge(const uint64_t* in, Part part) {
  const unsigned shift = part.index * part.format.bits;
  const uint64_t field = low_ones(part.format.bits) << shift;
  return (in[0] << shift & field) | (in[1] & ~field);
}

// The selected part of an operand, as a 64-bit integer.
Reg selected(Decoder& d, size_t operand, bool is_signed) {
  const Reg value = d.temporary(64);
  scalar<extract>(d, part_of(d, operand, is_signed), value, {d.input(operand, kWord)}, Flow::kMoveBits);
  return value;
}

uint64_t scalar_video(const uint64_t* in, VideoMode mode) {
  const IntegerFormat format{32, mode.result_signed};
  int64_t result =
      apply(mode.operation, static_cast<int64_t>(in[0]), static_cast<int64_t>(mode.wraps ? in[1] % 32 : in[1]));
  if (mode.saturates) result = static_cast<int64_t>(format.saturate(result));
  if (!mode.combines) return result;
  return mode.second == VideoOperation::kAdd ? result + in[2] : apply(mode.second, result, format.element(in[2], 0));
}

bool hardware_keeps_to_the_isa(const VideoMode& mode, Part target) {
  const bool merges = target.format.bits < 32;
  const bool all_signed = mode.result_signed && mode.a_signed && mode.b_signed;
  const bool selects = mode.operation == VideoOperation::kMin || mode.operation == VideoOperation::kMax;
  if (mode.saturates && (merges || !all_signed)) return false;
  if (mode.combines && mode.second != VideoOperation::kAdd) return selects || mode.saturates;
  return !merges || (target.index + 1) * target.format.bits < 32;
}

template <VideoOperation Kind>
void video(Decoder& d) {
  const VideoMode mode = take_mode(d, Kind, 32);
  const Part target = part_of(d, 0, false);
  if (!hardware_keeps_to_the_isa(mode, target)) d.refuse();
  const Reg c = d.operand_count() > 3 ? d.input(3, kWord) : d.constant(0, 32), result = d.temporary(32);
  const std::vector<Reg> inputs = {selected(d, 1, mode.a_signed), selected(d, 2, mode.b_signed),
                                   mode.combines ? c : d.constant(0, 32)};
  scalar<scalar_video>(d, mode, result, inputs);
  scalar<merge>(d, target, d.output(0, kWord), {result, c}, Flow::kMoveBits);
}

struct MultiplyMode {
  uint8_t shift;
  bool negates_product : 1, negates_addend : 1, plus_one : 1, saturates : 1;
};
uint64_t multiply_add(const uint64_t* in, MultiplyMode mode) {
  constexpr IntegerFormat kSigned{32, true};
  const __int128 product = __int128{static_cast<int64_t>(in[0])} * static_cast<int64_t>(in[1]);
  const __int128 addend = mode.negates_addend ? -kSigned.value(in[2]) : kSigned.value(in[2]);
  const __int128 result =
      ((mode.negates_product ? -product : product) + addend + (mode.plus_one ? 1 : 0)) >> mode.shift;
  return mode.saturates ? kSigned.saturate(result) : static_cast<uint64_t>(result);
}

void vmad(Decoder& d) {
  constexpr uint8_t kShifts[] = {7, 15, 0};
  take_signed(d);
  const bool a_signed = take_signed(d), b_signed = take_signed(d);
  const MultiplyMode mode{kShifts[d.take_any({"shr7", "shr15"}).value_or(2)],
                          d.operand(1).negated != d.operand(2).negated, d.operand(3).negated, d.take("po"),
                          d.take("sat")};
  if ((mode.saturates || mode.shift != 0) && !(a_signed && b_signed)) d.refuse();
  const std::vector<Reg> inputs = {selected(d, 1, a_signed), selected(d, 2, b_signed), d.input(3, kWord)};
  scalar<multiply_add>(d, mode, d.output(0, kWord), inputs);
}

// After a, b and c come the elements of b:a that each side reads, a hexadecimal digit each, and those to be written.
uint64_t simd_video(const uint64_t* in, VideoMode mode) {
  const uint8_t bits = mode.element_bits;
  const uint64_t sources = in[1] << 32 | in[0];
  uint64_t result = in[2];
  for (const unsigned at : EachLane(in[5])) {
    uint64_t value = apply(mode.operation, IntegerFormat{bits, mode.a_signed}.element(sources, in[3] >> 4 * at & 7),
                           IntegerFormat{bits, mode.b_signed}.element(sources, in[4] >> 4 * at & 7));
    if (mode.saturates) value = IntegerFormat{bits, mode.result_signed}.saturate(static_cast<int64_t>(value));
    const uint64_t parts[] = {value, result};
    result = mode.combines ? result + value : merge(parts, {{bits}, static_cast<uint8_t>(at)});
  }
  return result;
}

// The digits of a selector such as .b3210.
std::string digits_of(Decoder& d, size_t operand, const char* unstated, unsigned limit) {
  const std::string& selector = d.operand(operand).name;
  const bool stated = d.operand(operand).kind == ptx::Operand::Kind::kRegister && !selector.empty();
  std::string digits = stated ? selector.substr(1) : unstated;
  if (!std::ranges::all_of(digits, [=](char digit) { return static_cast<unsigned>(digit - '0') < limit; })) d.refuse();
  return digits;
}

template <VideoOperation Kind, unsigned Elements>
void packed_video(Decoder& d) {
  constexpr const char *kLow = Elements == 4 ? "3210" : "10", *kHigh = Elements == 4 ? "7654" : "32";
  const auto sources = [&](size_t operand, const char* unstated) {
    return d.constant(std::strtoul(digits_of(d, operand, unstated, 2 * Elements).c_str(), nullptr, 16), 32);
  };
  uint32_t written = 0;
  for (const char digit : digits_of(d, 0, kLow, Elements)) written |= 1U << (digit - '0');
  const VideoMode mode = take_mode(d, Kind, 32 / Elements);
  // A c that the result replaces entirely may be unset.
  const Reg c = mode.combines || written != low_ones(Elements) ? d.input(3, kWord) : d.constant(0, 32);
  scalar<simd_video>(
      d, mode, d.output(0, kWord),
      {d.input(1, kWord), d.input(2, kWord), c, sources(1, kLow), sources(2, kHigh), d.constant(written, 32)});
}

using enum VideoOperation;

constexpr Opcode kOpcodes[] = {
    {"dp4a", Operation::kDotProduct, Cost::kInteger, dot<8>},
    {"dp2a", Operation::kDotProduct, Cost::kInteger, dot<16>},
    {"vadd", Operation::kVideo, Cost::kInteger, video<kAdd>},
    {"vsub", Operation::kVideo, Cost::kInteger, video<kSubtract>},
    {"vabsdiff", Operation::kVideo, Cost::kInteger, video<kDistance>},
    {"vmin", Operation::kVideo, Cost::kInteger, video<kMin>},
    {"vmax", Operation::kVideo, Cost::kInteger, video<kMax>},
    {"vshl", Operation::kVideo, Cost::kInteger, video<kShiftLeft>},
    {"vshr", Operation::kVideo, Cost::kInteger, video<kShiftRight>},
    {"vset", Operation::kVideo, Cost::kInteger, video<kEq>},
    {"vmad", Operation::kVideo, Cost::kInteger, vmad},
    {"vadd2", Operation::kVideo, Cost::kInteger, packed_video<kAdd, 2>},
    {"vsub2", Operation::kVideo, Cost::kInteger, packed_video<kSubtract, 2>},
    {"vavrg2", Operation::kVideo, Cost::kInteger, packed_video<kAverage, 2>},
    {"vabsdiff2", Operation::kVideo, Cost::kInteger, packed_video<kDistance, 2>},
    {"vmin2", Operation::kVideo, Cost::kInteger, packed_video<kMin, 2>},
    {"vmax2", Operation::kVideo, Cost::kInteger, packed_video<kMax, 2>},
    {"vset2", Operation::kVideo, Cost::kInteger, packed_video<kEq, 2>},
    {"vadd4", Operation::kVideo, Cost::kInteger, packed_video<kAdd, 4>},
    {"vsub4", Operation::kVideo, Cost::kInteger, packed_video<kSubtract, 4>},
    {"vavrg4", Operation::kVideo, Cost::kInteger, packed_video<kAverage, 4>},
    {"vabsdiff4", Operation::kVideo, Cost::kInteger, packed_video<kDistance, 4>},
    {"vmin4", Operation::kVideo, Cost::kInteger, packed_video<kMin, 4>},
    {"vmax4", Operation::kVideo, Cost::kInteger, packed_video<kMax, 4>},
    {"vset4", Operation::kVideo, Cost::kInteger, packed_video<kEq, 4>},
};

}  // namespace

std::span<const Opcode> video_opcodes() { return kOpcodes; }

}  // namespace warpwise::engine
