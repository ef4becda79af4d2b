// A kernel's types are not in its PTX, so padding is known by its pattern: a gap of one length, again and again, inside
// a struct or after a row whose width the program chose.
#include "checks/unwritten/gaps.hpp"

#include <algorithm>
#include <bit>
#include <numeric>

namespace warpwise::checks {
namespace {

constexpr uint64_t kLargestStructPadding = 256;
constexpr uint64_t kLargestPixel = 64;
constexpr size_t kMappedGaps = 512;

// Bytes that were written with unset values have an origin, and are no gap.
template <class Visit>
void visit_range(const engine::Storage& storage, uint64_t begin, uint64_t end, Visit visit) {
  for (uint64_t at = storage.find_unset(begin, end); at < end; at = storage.find_unset(at, end)) {
    const uint64_t stop = storage.find_set(at, end);
    while (at < stop) {
      uint64_t next = storage.has_origins() ? at : stop;
      while (next < stop && (storage.origin(next) == 0) == (storage.origin(at) == 0)) ++next;
      if (storage.origin(at) == 0) visit(at, next);
      at = next;
    }
  }
}

// Calls `visit(begin, end)` for each gap, and returns how many bytes were looked at.
template <class Visit>
uint64_t for_each_gap(const Download& download, Visit visit) {
  const engine::Allocation& allocation = *download.allocation;
  uint64_t total = 0;
  for (uint64_t row = 0; row < download.rows; ++row) {
    const uint64_t begin = download.offset + row * download.pitch, end = begin + download.row_bytes;
    for (uint64_t at = begin; at < end;) {
      const uint64_t line = allocation.pitch != 0 ? at / allocation.pitch * allocation.pitch : 0;
      const uint64_t stop = allocation.pitch != 0 ? std::clamp(line + allocation.row_bytes, at, end) : end;
      visit_range(allocation.storage, at, stop,
                  [&](uint64_t from, uint64_t to) { visit(from - download.offset, to - download.offset); });
      total += stop - at;
      at = allocation.pitch != 0 ? line + allocation.pitch : end;
    }
  }
  return total;
}

// The gaps of one length.
struct Family {
  uint64_t count = 0, first = 0, last = 0, period = 0;
  bool regular = true;

  void add(uint64_t begin) {
    if (count == 1) period = begin - first;
    if (count > 1) regular &= begin - last == period;
    if (count++ == 0) first = begin;
    last = begin;
  }
};

enum class Padding : uint8_t { kNo, kPerhaps, kYes };

// Whether what is written before each gap is one small element for every thread across the grid.
bool ends_with_the_grid(uint64_t length, const Family& family, const Writer& writer) {
  const uint64_t across = uint64_t{writer.grid.x} * writer.block.x, run = family.period - length;
  const uint64_t rows = writer.grid.volume() * writer.block.volume() / across;
  if (family.count < 2 || family.count > rows || !family.regular || across == 1) return false;
  return run % across == 0 && run / across <= kLargestPixel && length % (run / across) == 0;
}

bool is_struct_padding(uint64_t length, const Family& family, const Writer& writer, uint64_t total) {
  if (ends_with_the_grid(length, family, writer)) return false;
  const bool mixed_widths = std::popcount(writer.widths) > 1;
  const bool plain_numbers = writer.scalar_bytes != 0
                                 ? !mixed_widths || length % writer.scalar_bytes == 0
                                 : !writer.structured && !mixed_widths && family.period == 2 * length;
  if (plain_numbers || !writer.stored) return false;
  if (family.count > 1) return length <= kLargestStructPadding;
  return length < 16 && (length < std::bit_floor(writer.widths) ||
                         (total <= kLargestStructPadding && (writer.structured || mixed_widths)));
}

// A row's width is meant if the kernel was told it, or if threads beyond it were turned away short of a round pitch.
Padding judge_rows(uint64_t length, const Family& family, const Writer& writer) {
  const uint64_t element = writer.element_bytes(), run = family.period - length;
  if (family.count < 2 || !family.regular || family.first != run || run < 2 * element) return Padding::kNo;
  const auto was_told = [&](uint64_t bytes) {
    return std::ranges::any_of(std::initializer_list<uint64_t>{1, element, 2 * element, 3 * element, 4 * element},
                               [&](uint64_t unit) {
                                 return bytes % unit == 0 && bytes / unit > 1 &&
                                        std::ranges::find(writer.arguments, bytes / unit) != writer.arguments.end();
                               });
  };
  const uint64_t threads = uint64_t{writer.grid.x} * writer.block.x;
  const bool ran_out = run == threads * element || run == writer.block.x * element;
  // A grid with its dimensions swapped is short across, and has whole rows of blocks to spare.
  if (run == threads * element && (writer.grid.y - 1) * writer.block.y >= family.count + 1) return Padding::kNo;
  if (writer.was_given(run / element) || (!ran_out && was_told(run))) return Padding::kYes;
  if (!writer.stored) return Padding::kPerhaps;
  if (writer.was_given(family.period / element) || family.period % 32 != 0 || length == element) return Padding::kNo;
  return !ran_out                                             ? Padding::kYes
         : length < run && writer.grid.y * writer.block.y > 1 ? Padding::kPerhaps
                                                              : Padding::kNo;
}

// An image may be padded below as well. Returns the length of that last gap, if the kernel was told where it starts.
uint64_t find_spare_rows(const std::map<uint64_t, Family>& families, const Writer& writer, uint64_t total) {
  if (families.size() != 2) return 0;
  const auto& [row_length, rows] = *families.begin();
  const auto& [length, last] = *families.rbegin();
  const bool ends_the_rows = last.count == 1 && last.first == rows.last + rows.period && last.first + length == total;
  const bool told_height = std::ranges::count(writer.arguments, rows.count + 1) != 0;
  return ends_the_rows && told_height && judge_rows(row_length, rows, writer) == Padding::kYes ? length : 0;
}

// Lists of several lengths, one to a row: the gaps end at multiples of one pitch, and leave the start of most rows.
bool has_ragged_rows(const std::map<uint64_t, Family>& families, uint64_t ends_divisor, const Gaps& gaps,
                     const Writer& writer) {
  if (families.size() < 3 || ends_divisor < 4 * uint64_t{writer.element_bytes()}) return false;
  return 2 * gaps.count >= gaps.total_bytes / ends_divisor;
}

}  // namespace

bool Writer::was_given(uint64_t value) const { return std::ranges::find(arguments, value) != arguments.end(); }

uint32_t Writer::element_bytes() const {
  return scalar_bytes != 0 ? scalar_bytes : widths != 0 ? widths & (0 - widths) : 1;
}

Gaps find_gaps(const Download& download, const Writer& writer) {
  Gaps gaps;
  std::map<uint64_t, Family> families;
  gaps.total_bytes = for_each_gap(download, [&](uint64_t begin, uint64_t end) { families[end - begin].add(begin); });
  const uint64_t spare_rows = find_spare_rows(families, writer, gaps.total_bytes);
  const auto shape_of = [&](uint64_t length, const Family& family) {
    if (length == spare_rows) return Gaps::Shape::kAfterRows;
    // The rows of a pitched allocation were declared, and their padding is left out already.
    const engine::Allocation& allocation = *download.allocation;
    const bool once_a_row = allocation.pitch != 0 && family.regular && family.period == allocation.pitch;
    if (once_a_row && (length == allocation.row_bytes || ends_with_the_grid(length, family, writer)))
      return Gaps::Shape::kOther;
    const Padding rows = judge_rows(length, family, writer);
    if (rows != Padding::kYes && is_struct_padding(length, family, writer, gaps.total_bytes))
      return Gaps::Shape::kInStructs;
    const bool after_rows = rows == Padding::kYes || (rows == Padding::kPerhaps && families.size() == 1);
    return after_rows ? Gaps::Shape::kAfterRows : Gaps::Shape::kOther;
  };
  std::map<uint64_t, Family> unexplained;
  for (const auto& [length, family] : families) {
    gaps.shape = shape_of(length, family);
    if (gaps.shape == Gaps::Shape::kOther) unexplained.emplace(length, family);
  }
  if (!unexplained.empty()) {
    gaps.shape = Gaps::Shape::kOther;
    families = std::move(unexplained);
  }
  if (families.empty()) return gaps;
  if (const auto& [length, family] = *families.begin(); families.size() == 1 && family.count > 1 && family.regular) {
    gaps.length = length;
    gaps.period = family.period;
  }
  gaps.map.bytes = gaps.map.known_bytes = (download.rows - 1) * download.pitch + download.row_bytes;
  uint64_t ends_divisor = 0;
  for_each_gap(download, [&](uint64_t begin, uint64_t end) {
    if (!families.contains(end - begin)) return;
    ends_divisor = std::gcd(ends_divisor, end);
    if (gaps.count++ == 0) gaps.begin = begin;
    gaps.end = end;
    gaps.bytes += end - begin;
    if (gaps.count <= kMappedGaps) gaps.map.unwritten.push_back({begin, end});
    if (gaps.count == kMappedGaps + 1) gaps.map.known_bytes = begin;
  });
  if (gaps.shape == Gaps::Shape::kOther && has_ragged_rows(families, ends_divisor, gaps, writer))
    gaps.shape = Gaps::Shape::kRaggedRows;
  return gaps;
}

}  // namespace warpwise::checks
