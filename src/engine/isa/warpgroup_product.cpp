// Both factors are first gathered as words, one for each line (a row of A, a column of B) and each four bytes along k,
// with the lines running fastest. Decoded, that is B as the tensor core wants it, and the transpose of A.
//
// The columns of B and D are kept in the order 0 2 4 6 1 3 5 7, so that four lanes of a register of D lie side by side.
#include "engine/isa/warpgroup_product.hpp"

#include <algorithm>
#include <array>
#include <bit>
#include <cstring>

#include "engine/execute/transfer.hpp"
#include "engine/execute/unset.hpp"
#include "engine/isa/floating.hpp"
#include "engine/isa/tensor_core.hpp"
#include "engine/memory/tensor_map.hpp"

namespace warpwise::engine {
namespace {

using enum FloatFormat;
using enum WarpgroupProduct::Input;

constexpr unsigned kRows = 16, kWidest = WarpgroupProduct::kWidest, kWordsPerChunk = kChunkBytes / 4;
constexpr unsigned kWordsPerLine = 8;  // Twice as many in the B of a sparse product.
constexpr unsigned kDeepest = 64, kMostChunks = kWidest * 2 * kWordsPerLine / kWordsPerChunk;

constexpr unsigned position_of(unsigned column) { return column / 8 * 8 + column % 2 * 4 + column % 8 / 2; }

template <unsigned MostLines>
struct Lines {
  unsigned count, words_per_line;
  alignas(64) std::array<uint32_t, MostLines * 2 * kWordsPerLine> words;
  std::array<OriginId, MostLines> origins{};  // Of each line that has unset bits.
  bool has_unset = false;

  void spoil(unsigned line, OriginId origin) {
    origins[line] = origin;
    has_unset = true;
  }
};

// PTX ISA, "Matrix Descriptor Format".
struct Descriptor {
  explicit Descriptor(uint64_t bits)
      : start(field(bits)),
        leading(field(bits >> 16)),
        stride(field(bits >> 32)),
        first_row(bits >> 49 & 7),
        span(bits >> 62 == 0 ? 0 : 256 >> (bits >> 62)) {}

  static uint32_t field(uint64_t bits) { return (bits & 0x3FFF) * kChunkBytes; }

  // Where k runs along the chunks.
  uint32_t address(unsigned line, unsigned chunk) const {
    const uint32_t pitch = std::max(span, kChunkBytes), byte = chunk * kChunkBytes;
    const uint32_t across = byte < pitch ? byte : byte % pitch + byte / pitch * leading;
    return swizzled(start + line % 8 * pitch + line / 8 * stride + across, span, first_row);
  }
  // Where a chunk holds one k of eight lines.
  uint32_t transposed_address(unsigned first_line, unsigned k) const {
    if (span == 0) return start + first_line / 8 * stride + k % 8 * kChunkBytes + k / 8 * leading;
    const uint32_t byte = first_line * 2;
    return swizzled(start + (byte & (span - 1)) + byte / span * leading + k % 8 * span + k / 8 * stride, span,
                    first_row);
  }

  uint32_t start, leading, stride, first_row, span;
};

// The chunks of one factor in shared memory.
class SharedFactor {
 public:
  SharedFactor(const Transfer& transfer, Reg descriptor, bool transposed, unsigned first_line, unsigned lines,
               unsigned words_per_line)
      : transfer_(transfer), transposed_(transposed), chunks_(lines * words_per_line / kWordsPerChunk) {
    const Descriptor layout(transfer.warp.read(descriptor, first_lane(transfer.lanes)));
    ByteRange* next = ranges_.data();
    for (unsigned line = 0; line < lines; line += transposed ? 8 : 1) {
      for (unsigned at = 0; at < (transposed ? 2 * words_per_line : words_per_line / kWordsPerChunk); ++at) {
        *next++ = {
            transposed ? layout.transposed_address(first_line + line, at) : layout.address(first_line + line, at),
            kChunkBytes};
      }
    }
    const auto [least, most] = std::ranges::minmax(std::span(ranges_.data(), chunks_), {}, &ByteRange::offset);
    const uint32_t address = transfer.warp.block->shared.address_of_tile(least.offset);
    place_ = transfer.find(Space::kShared, address, most.offset - least.offset + kChunkBytes, kChunkBytes,
                           AccessKind::kLoad);
    if (!place_) return;
    for (ByteRange& range : std::span(ranges_.data(), chunks_)) range.offset += place_->offset - least.offset;
    end_ = place_->offset + most.offset - least.offset + kChunkBytes;
    transfer.announce_shared(place_->bounds, {ranges_.data(), chunks_}, AccessKind::kLoad);
  }

  // `order` gives each line's place.
  template <unsigned MostLines, class Order>
  void read(Lines<MostLines>& to, Order order) const {
    const unsigned count = to.count;
    if (!place_) return std::ranges::fill(std::span(to.words.data(), count * to.words_per_line), 0U), void();
    const uint8_t* bytes = place_->bounds.storage->bytes();
    const ByteRange* next = ranges_.data();
    for (unsigned line = 0; line < count; line += transposed_ ? 8 : 1) {
      for (unsigned word = 0; !transposed_ && word < to.words_per_line; word += kWordsPerChunk) {
        const auto* chunk = reinterpret_cast<const uint32_t*>(bytes + next++->offset);
        for (unsigned at = 0; at < kWordsPerChunk; ++at) to.words[(word + at) * count + order(line)] = chunk[at];
      }
      for (unsigned word = 0; transposed_ && word < to.words_per_line; ++word, next += 2) {
        const auto *low = reinterpret_cast<const uint16_t*>(bytes + next[0].offset),
                   *high = reinterpret_cast<const uint16_t*>(bytes + next[1].offset);
        for (unsigned at = 0; at < 8; ++at)
          to.words[word * count + line + order(at)] = low[at] | uint32_t{high[at]} << 16;
      }
    }
    if (place_->bounds.storage->find_unset(place_->offset, end_) != end_) find_unset_lines(to, order);
  }

 private:
  template <unsigned MostLines, class Order>
  [[gnu::noinline]] void find_unset_lines(Lines<MostLines>& to, Order order) const {
    const unsigned chunks_per_step = chunks_ / (transposed_ ? to.count / 8 : to.count);
    for (unsigned chunk = 0; chunk < chunks_; ++chunk) {
      const Cursor at{place_->bounds, ranges_[chunk].offset};
      if (at.bounds.storage->find_unset(at.offset, at.offset + kChunkBytes) == at.offset + kChunkBytes) continue;
      for (unsigned half = 0; half < 8; ++half) {
        const unsigned step = chunk / chunks_per_step, line = order(transposed_ ? 8 * step + half : step);
        if (to.origins[line] != 0) continue;
        if (const Unset unset = transfer_.unset_at(at + uint64_t{2} * half, 2); unset.bits != 0)
          to.spoil(line, unset.origin);
      }
    }
  }

  const Transfer& transfer_;
  const bool transposed_;
  const unsigned chunks_;
  std::optional<Cursor> place_;  // Of the lowest chunk.
  uint64_t end_ = 0;
  union {  // Left uninitialised.
    std::array<ByteRange, kMostChunks> ranges_;
  };
};

class Quarter {
 public:
  Quarter(const Op& op, Warp& warp, LaneMask lanes)
      : op_(op),
        warp_(warp),
        lanes_(lanes),
        product_(*std::any_cast<WarpgroupProduct>(&op.node->detail)),
        n_(product_.n),
        accumulates_(warp.read(input(kAccumulates), first_lane(lanes)) != 0) {}

  void run() {
    gather_factors();
    if (accumulates_) {
      for_each_quad([&](uint32_t* in_register, unsigned cell) { read_sums(in_register, cell); });
    } else {
      std::fill_n(sums_.begin(), kRows * n_, 0);
    }
    product_.d.format ? multiply_floats() : multiply_integers();
    if (a_.has_unset || b_.has_unset || warp_.unset.any()) spread_unset();
    for_each_quad([&](uint32_t* in_register, unsigned cell) { write_sums(in_register, cell); });
  }

 private:
  Reg input(size_t at) const { return op_.node->inputs[at]; }
  uint32_t* cells_of(Reg reg) const { return warp_.cells<uint32_t>(warp_.code->registers[reg].place); }
  float* float_sums() { return reinterpret_cast<float*>(sums_.data()); }

  void gather_factors() {
    const Transfer transfer(op_, warp_, lanes_);
    a_.count = kRows;
    a_.words_per_line = kWordsPerLine;
    b_.count = n_;
    b_.words_per_line = product_.sparse ? 2 * kWordsPerLine : kWordsPerLine;
    SharedFactor(transfer, input(kDescriptorOfB), product_.b.transposed, 0, n_, b_.words_per_line)
        .read(b_, position_of);
    if (!product_.a_in_registers) {
      SharedFactor(transfer, input(kDescriptorOfA), product_.a.transposed, warp_.index % 4 * kRows, kRows,
                   kWordsPerLine)
          .read(a_, std::identity{});
      return;
    }
    for (unsigned at = 0; at < WarpgroupProduct::kRegistersOfA; ++at) {
      const Reg reg = input(kRegisters + at);
      const uint32_t* cells = cells_of(reg);
      for (unsigned lane = 0; lane < kLanes; ++lane)
        a_.words[(at / 2 * 4 + lane % 4) * kRows + at % 2 * 8 + lane / 4] = cells[lane];
      for (const unsigned lane : EachLane(warp_.unset_lanes(reg)))
        a_.spoil(at % 2 * 8 + lane / 4, warp_.get(reg, lane).unset.origin);
    }
  }

  // The cell of D that the first of four lanes has in a register. A second half lies four cells on.
  unsigned cell_of(unsigned reg, unsigned quad) const {
    const unsigned index = product_.d.format == kF16 ? 2 * reg : reg;
    return (index / 2 % 2 * 8 + quad) * n_ + index / 4 * 8 + index % 2 * 4;
  }

  template <class Visit>
  void for_each_quad(Visit visit) {
    const std::vector<Reg>& registers = op_.node->outputs;
    for (unsigned at = 0; at < registers.size(); ++at) {
      uint32_t* cells = cells_of(registers[at]);
      const unsigned first = cell_of(at, 0);
      for (size_t quad = 0; quad < kLanes / 4; ++quad) visit(cells + 4 * quad, first + quad * n_);
    }
  }

  void read_sums(const uint32_t* from, unsigned cell) {
    if (product_.d.format != kF16) return std::memcpy(&sums_[cell], from, kChunkBytes), void();
    for (unsigned at = 0; at < 8; ++at)
      float_sums()[cell + at] = static_cast<float>(to_double(kF16, from[at % 4] >> at / 4 * 16));
  }

  void write_sums(uint32_t* to, unsigned cell) {
    if (product_.d.format != kF16) return std::memcpy(to, &sums_[cell], kChunkBytes), void();
    for (unsigned at = 0; at < 4; ++at)
      to[at] = round_double(kF16, float_sums()[cell + at]) | round_double(kF16, float_sums()[cell + 4 + at]) << 16;
  }

  // To k rows of one value for each line. Returns k.
  template <unsigned MostLines>
  unsigned decode(const Lines<MostLines>& lines, const WarpgroupProduct::Factor& factor, float* to) const {
    const auto [format, field] = factor.element;
    const unsigned per_word = factor.element.per_register(), depth = lines.words_per_line * per_word;
    for (size_t k = 0; k < depth; ++k) {
      const uint32_t* words = &lines.words[k / per_word * lines.count];
      const unsigned shift = format == kTf32 ? kTf32Shift : k % per_word * field.bits;
      float* row = to + k * lines.count;
      if (format) decode_floats(product_.path, *format, words, shift, lines.count, row);
      for (unsigned at = 0; !format && at < lines.count; ++at) {
        const auto byte = static_cast<uint8_t>(words[at] >> shift);
        row[at] = static_cast<float>(field.is_signed ? int{static_cast<int8_t>(byte)} : int{byte});
      }
    }
    return depth;
  }

  // The k in B that goes with an element of a sparse A (PTX ISA, "Sparse matrix storage").
  unsigned depth_of(unsigned row, unsigned element) const {
    const unsigned bits = product_.a.element.field.bits, group = bits == 32 ? element : element / 2;
    const unsigned lane = row % 8 * 4 + (bits == 8 ? row / 8 + group / 8 * 2 : product_.selector * 2 + group / 4);
    const unsigned shift = bits == 8 ? group % 8 * 4 : row / 8 * 16 + group % 4 * 4;
    const uint32_t indices = cells_of(input(kMetadata))[lane] >> shift;
    return bits == 32 ? 2 * group + (indices >> 1 & 1) : 4 * group + (indices >> element % 2 * 2 & 3);
  }

  // Calls `pass(tiles)` so that all of A * B is added to `sums`.
  template <class Pass>
  void for_each_pass(float* sums, Pass pass) const {
    alignas(64) std::array<float, kDeepest / 2 * kRows> transposed, a;
    alignas(64) std::array<float, kDeepest * kWidest> b;
    const unsigned depth = decode(a_, product_.a, transposed.data());
    decode(b_, product_.b, b.data());
    const float sign = product_.a.negated != product_.b.negated ? -1 : 1;
    for (unsigned row = 0; row < kRows; ++row) {
      for (unsigned k = 0; k < depth; ++k) a[row * depth + k] = sign * transposed[k * kRows + row];
    }
    if (!product_.sparse) return pass(Tiles{a.data(), b.data(), sums, kRows, n_, depth});
    // Each row of a sparse A meets rows of B of its own choice. The other seven rows of the pass are thrown away.
    alignas(64) std::array<float, kDeepest / 2 * kWidest> chosen;
    alignas(64) std::array<float, 8 * kWidest> spare{};
    for (size_t row = 0; row < kRows; ++row) {
      for (size_t k = 0; k < depth; ++k) std::copy_n(&b[size_t{depth_of(row, k)} * n_], n_, &chosen[k * n_]);
      std::copy_n(sums + row * n_, n_, &spare[row % 8 * n_]);
      pass(Tiles{&a[row / 8 * 8 * depth], chosen.data(), spare.data(), 8, n_, depth});
      std::copy_n(&spare[row % 8 * n_], n_, sums + row * n_);
    }
  }

  // Unlike mma, it takes eight-bit floats in one pass, which keeps only 13 bits.
  void multiply_floats() {
    TensorPass rule{.factors = *product_.a.element.format,
                    .result = *product_.d.format,
                    .factors_in_b = *product_.b.element.format};
    if (product_.a.element.field.bits == 8) rule.kept_bits = rule.float_fraction_bits = 13;
    for_each_pass(float_sums(), [&](const Tiles& tiles) { accumulate_pass(product_.path, tiles, rule); });
    float* sums = float_sums();
    for (unsigned at = 0, end = kRows * n_; at < end; ++at) sums[at] = floating::canonical(sums[at]);
  }

  void multiply_integers() {
    alignas(64) std::array<float, kRows * kWidest> products{};
    if (product_.a.element.field.bits == 8) {
      for_each_pass(products.data(), [&](const Tiles& tiles) { accumulate_exactly(product_.path, tiles); });
    } else {
      for (unsigned cell = 0; cell < kRows * n_; ++cell) {
        for (unsigned word = 0; word < kWordsPerLine; ++word)
          products[cell] +=
              static_cast<float>(std::popcount(a_.words[word * kRows + cell / n_] & b_.words[word * n_ + cell % n_]));
      }
    }
    for (unsigned cell = 0; cell < kRows * n_; ++cell) {
      const int64_t sum = int64_t{static_cast<int32_t>(sums_[cell])} + static_cast<int32_t>(products[cell]);
      sums_[cell] = product_.saturates ? std::clamp<int64_t>(sum, INT32_MIN, INT32_MAX) : sum;
    }
  }

  // An unset element spoils only its own row or column, since a tile at the edge of a matrix often has some that nobody
  // stores.
  [[gnu::noinline]] void spread_unset() {
    const unsigned per_register = product_.d.per_register(), bits = product_.d.field.bits;
    const std::vector<Reg>& registers = op_.node->outputs;
    for (unsigned at = 0; at < registers.size(); ++at) {
      const Register& reg = warp_.code->registers[registers[at]];
      if (!accumulates_) warp_.unset.clear(reg, kAllLanes);
      for (const unsigned lane : EachLane(a_.has_unset || b_.has_unset ? kAllLanes : warp_.unset.lanes(reg))) {
        const Unset before = warp_.unset.get(reg, lane);
        Unset after;
        for (unsigned part = 0; part < per_register; ++part) {
          const unsigned cell = cell_of(at, lane / 4) + lane % 4 + 4 * part;
          const uint64_t field = low_ones(bits) << part * bits;
          const OriginId origin =
              (before.bits & field) != 0 ? before.origin : std::max(a_.origins[cell / n_], b_.origins[cell % n_]);
          if (origin != 0) after = {after.bits | field, computed(origin, lane)};
        }
        warp_.unset.set(reg, lane, after);
      }
    }
  }

  OriginId computed(OriginId from, unsigned lane) {
    if (std::exchange(computed_from_, from) != from) computed_ = origin_computed(op_, warp_, lane, from);
    return computed_;
  }

  const Op& op_;
  Warp& warp_;
  const LaneMask lanes_;
  const WarpgroupProduct& product_;
  const unsigned n_;
  const bool accumulates_;
  OriginId computed_from_ = 0, computed_ = 0;
  Lines<kRows> a_;
  Lines<kWidest> b_;
  alignas(64) std::array<uint32_t, kRows * kWidest> sums_;  // Floats, or 32-bit integers.
};

void run_warpgroup_product(const Op& op, Warp& warp, LaneMask lanes) {
  Quarter(op, warp, lanes).run();
  warp.block->accesses.forget_latest();
}

}  // namespace

Handler warpgroup_product_handler(VectorPath path) { return vectorised<run_warpgroup_product>(path); }

}  // namespace warpwise::engine
