// The functions that the system supplies to kernels: printf, assert, malloc and free.
#include <fmt/core.h>

#include <algorithm>
#include <bit>
#include <cstdio>

#include "engine/execute/access.hpp"
#include "engine/execute/grid.hpp"
#include "engine/isa/runtime_calls.hpp"

namespace warpwise::engine {
namespace {

constexpr size_t kLongestString = 1 << 16;
constexpr size_t kOutputPerBlock = 8 << 20;  // Hardware keeps no more than this of a launch's output either.
constexpr int kWidestField = 4096;

// Reads memory for one thread, with every check.
class Reader {
 public:
  Reader(const Op& op, Warp& warp, unsigned lane) : op_(op), warp_(warp), lane_(lane) {}

  uint64_t input(size_t index) const { return warp_.read(op_.node->inputs[index], lane_); }

  uint64_t value(uint64_t address, uint32_t size) {
    Request request{AccessKind::kLoad, Space::kGeneric, size, lane_bit(lane_), {}};
    request.addresses[lane_] = address;
    load_data(op_, warp_, request, data_);
    const Value value = data_[lane_].get(0, size);
    if (value.unset.bits != 0) {
      warp_.block->report(
          {.kind = FaultKind::kUnsetPrinted, .site = op_.site, .lanes = request.lanes, .origin = value.unset.origin},
          warp_);
    }
    return value.bits;
  }

  std::string text(uint64_t address, size_t longest = kLongestString) {
    std::string result;
    for (char letter = 0; result.size() < longest && (letter = static_cast<char>(value(address++, 1))) != 0;)
      result += letter;
    return result;
  }

 private:
  const Op& op_;
  Warp& warp_;
  unsigned lane_;
  Data data_;
};

// Formats as the driver does: it walks the arguments by the format, and hands each to the host's printf.
class Printer {
 public:
  explicit Printer(Reader& reader) : reader_(reader), format_(reader.text(reader.input(0))), next_(reader.input(1)) {}

  std::string print() {
    std::string text;
    while (at_ < format_.size()) text += format_[at_] == '%' ? conversion() : std::string(1, format_[at_++]);
    return text;
  }
  uint32_t arguments() const { return arguments_; }

 private:
  uint64_t argument(uint32_t size) {
    if (next_ == 0) return 0;
    next_ = (next_ + size - 1) / size * size + size;
    ++arguments_;
    return reader_.value(next_ - size, size);
  }

  std::string span_of(const char* letters) {
    const size_t end = std::min(format_.find_first_not_of(letters, at_), format_.size());
    const size_t begin = std::exchange(at_, end);
    return format_.substr(begin, end - begin);
  }

  int number() {
    if (format_[at_] != '*')
      return static_cast<int>(std::min<long>(std::strtol(span_of("0123456789").c_str(), nullptr, 10), kWidestField));
    ++at_;
    return std::clamp(static_cast<int>(argument(4)), -kWidestField, kWidestField);
  }

  template <class T>
  static std::string show(const std::string& specification, int width, int precision, T value) {
    std::string text(std::snprintf(nullptr, 0, specification.c_str(), width, precision, value), 0);
    std::snprintf(text.data(), text.size() + 1, specification.c_str(), width, precision, value);
    return text;
  }

  std::string conversion() {
    const size_t begin = at_++;
    const std::string start = fmt::format("%{}*.*", span_of("-+ #0"));
    const int width = number();
    const int precision = span_of(".").empty() ? -1 : number();
    const std::string length = span_of("hlzjtL");
    const char letter = at_ < format_.size() ? format_[at_++] : '\0';
    const auto is_one_of = [&](std::string_view letters) { return letters.find(letter) != std::string_view::npos; };
    if (is_one_of("diuoxXc")) {
      const bool wide = letter != 'c' && length.find_first_not_of('h') != std::string::npos;
      return wide ? show(start + "ll" + letter, width, precision, argument(8))
                  : show(start + (letter == 'c' ? "" : length.substr(0, 2)) + letter, width, precision,
                         static_cast<int>(argument(4)));
    }
    if (is_one_of("fFeEgGaA")) return show(start + letter, width, precision, std::bit_cast<double>(argument(8)));
    if (letter == 'p') return show(start + letter, width, precision, reinterpret_cast<void*>(argument(8)));
    if (letter != 's') return letter == '%' ? "%" : format_.substr(begin, at_ - begin);
    const uint64_t address = argument(8);
    const std::string text =
        address != 0 ? reader_.text(address, precision >= 0 ? precision : kLongestString) : "(null)";
    return show(start + letter, width, precision, text.c_str());
  }

  Reader& reader_;
  std::string format_;
  size_t at_ = 0;
  uint64_t next_;
  uint32_t arguments_ = 0;
};

void run_printf(const Op& op, Warp& warp, LaneMask lanes) {
  for (unsigned lane : EachLane(lanes)) {
    Reader reader(op, warp, lane);
    Printer printer(reader);
    const std::string text = printer.print();
    if (warp.block->output.size() < kOutputPerBlock) warp.block->output += text;
    warp.write(op.node->outputs[0], lane, printer.arguments());
  }
}

// Every thread that fails an assertion says so, and the launch then ends with an error.
void run_assert(const Op& op, Warp& warp, LaneMask lanes) {
  Block& block = *warp.block;
  const LaunchConfig& config = block.grid->config;
  for (unsigned lane : EachLane(lanes)) {
    Reader reader(op, warp, lane);
    const device::Dim3 b = config.grid.position(block.index), t = config.block.position(warp.index * kLanes + lane);
    block.error_output += fmt::format("{}:{}: {}: block: [{},{},{}], thread: [{},{},{}] Assertion `{}` failed.\n",
                                      reader.text(reader.input(1)), reader.input(2), reader.text(reader.input(3)), b.x,
                                      b.y, b.z, t.x, t.y, t.z, reader.text(reader.input(0)));
  }
  Reader reader(op, warp, first_lane(lanes));
  block.trap(op, warp, lanes, DeviceError::kAssert, reader.text(reader.input(0)));
}

void run_malloc(const Op& op, Warp& warp, LaneMask lanes) {
  Machine& machine = warp.block->grid->machine;
  const uint64_t limit = warp.block->grid->config.heap_bytes;
  for (unsigned lane : EachLane(lanes)) {
    const uint64_t size = std::min(warp.read(op.node->inputs[0], lane), limit + 1);
    // The heap keeps its own records inside it, so a program never gets all of it.
    const bool fits = (machine.heap_bytes_used += size) < limit;
    const Allocation* allocation =
        fits ? machine.memory().allocate(MemoryKind::kHeap, size, line_of(warp.blame(op.site, lane_bit(lane))))
             : nullptr;
    if (allocation == nullptr) machine.heap_bytes_used -= size;
    warp.write(op.node->outputs[0], lane, allocation != nullptr ? allocation->address : 0);
  }
}

void run_free(const Op& op, Warp& warp, LaneMask lanes) {
  Machine& machine = warp.block->grid->machine;
  for (unsigned lane : EachLane(lanes)) {
    const uint64_t address = warp.read(op.node->inputs[0], lane);
    Allocation* allocation = machine.memory().find(address);
    if (allocation != nullptr && allocation->kind == MemoryKind::kHeap && allocation->address == address &&
        !allocation->freed) {
      machine.heap_bytes_used -= allocation->size;
      machine.memory().release(*allocation, line_of(warp.blame(op.site, lane_bit(lane))));
    } else if (address != 0) {
      warp.block->report({.kind = FaultKind::kBadFree,
                          .site = op.site,
                          .lanes = lane_bit(lane),
                          .address = address,
                          .target = {Space::kGlobal, allocation}},
                         warp);
    }
  }
}

struct Builtin {
  std::string_view name;
  Handler run;
  size_t arguments;
  bool returns;
};

// Every block of our heap is page-aligned.
constexpr Builtin kBuiltins[] = {
    {"vprintf", run_printf, 2, true}, {"__assertfail", run_assert, 5, false},
    {"malloc", run_malloc, 1, true},  {"__cuda_syscall_aligned_malloc", run_malloc, 2, true},
    {"free", run_free, 1, false},
};

}  // namespace

bool call_builtin(Decoder& d, std::string_view name, const ptx::Operand* results, const ptx::Operand* arguments) {
  const auto* builtin = std::ranges::find(kBuiltins, name, &Builtin::name);
  if (builtin == std::end(kBuiltins) || arguments == nullptr || arguments->elements.size() != builtin->arguments)
    return false;
  const auto type_of = [&](const ptx::Operand& operand) { return d.function.source.variables[operand.index].type; };
  std::vector<Reg> inputs, outputs;
  for (const ptx::Operand& argument : arguments->elements) {
    inputs.push_back(d.temporary(type_of(argument).bits));
    emit_load(d, d.function.address_of(argument), type_of(argument), {inputs.back()});
  }
  const ptx::Operand* result = results != nullptr && !results->elements.empty() ? results->elements.data() : nullptr;
  if (builtin->returns) outputs.push_back(d.temporary(result != nullptr ? type_of(*result).bits : 64));
  d.emit(builtin->run, outputs, inputs, Flow::kMemory).steering = 1;
  if (builtin->returns && result != nullptr) emit_store(d, d.function.address_of(*result), type_of(*result), outputs);
  if (builtin->run == run_assert) d.emit(nullptr, {}, {}, Flow::kClean).control = Control::kExit;
  return true;
}

}  // namespace warpwise::engine
