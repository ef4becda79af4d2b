#include "perf/code/line_table.hpp"

#include <dwarf.h>

#include <algorithm>

namespace warpwise::perf {
namespace {

// Places in the header of a table of DWARF version 2.
constexpr size_t kLineBaseAt = 12, kLineRangeAt = 13, kOpcodeBaseAt = 14;

class LineProgram {
 public:
  LineProgram(std::span<const uint8_t> table, size_t start) : table_(table), at_(start) {}

  bool ended() const { return at_ >= table_.size(); }
  uint8_t byte() { return ended() ? 0 : table_[at_++]; }
  void skip(uint64_t bytes) { at_ += std::min<uint64_t>(bytes, table_.size()); }

  uint64_t number(bool is_signed = false) {
    uint64_t value = 0;
    for (unsigned shift = 0; shift < 56; shift += 7) {
      const uint8_t part = byte();
      value |= uint64_t{part & 0x7FU} << shift;
      if ((part & 0x80) == 0) return is_signed && (part & 0x40) != 0 ? value | ~uint64_t{0} << (shift + 7) : value;
    }
    return value;
  }

 private:
  std::span<const uint8_t> table_;
  size_t at_;
};

}  // namespace

std::vector<uint32_t> read_line_sequence(std::span<const uint8_t> table, size_t start, size_t text_bytes) {
  if (table.size() <= kOpcodeBaseAt || table[kLineRangeAt] == 0) return {};
  const auto line_base = static_cast<int8_t>(table[kLineBaseAt]);
  const unsigned line_range = table[kLineRangeAt], opcode_base = table[kOpcodeBaseAt];

  std::vector<uint32_t> lines;
  uint64_t address = 0;
  uint32_t line = 1, row_line = 0;
  const auto add_row = [&] {
    lines.resize(std::min<uint64_t>(address, text_bytes) / kInstructionBytes, row_line);
    row_line = line;
  };
  for (LineProgram program(table, start); !program.ended();) {
    const unsigned opcode = program.byte();
    if (opcode >= opcode_base) {
      address += (opcode - opcode_base) / line_range;
      line += line_base + (opcode - opcode_base) % line_range;
      add_row();
    } else if (opcode == DW_LNS_copy) {
      add_row();
    } else if (opcode == DW_LNS_advance_pc) {
      address += program.number();
    } else if (opcode == DW_LNS_advance_line) {
      line += program.number(true);
    } else if (opcode == DW_LNS_set_file || opcode == DW_LNS_set_column) {
      program.number();
    } else if (opcode == 0) {
      const uint64_t length = program.number();
      if (program.byte() != DW_LNE_end_sequence) {
        program.skip(length - 1);
        continue;
      }
      add_row();
      lines.resize(text_bytes / kInstructionBytes);
      return lines;
    } else if (opcode != DW_LNS_negate_stmt && opcode != DW_LNS_set_basic_block) {
      return {};
    }
  }
  return {};
}

}  // namespace warpwise::perf
