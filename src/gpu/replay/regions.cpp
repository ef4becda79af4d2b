#include "gpu/replay/regions.hpp"

#include <algorithm>
#include <map>
#include <optional>

namespace warpwise::gpu {
namespace {

constexpr uint64_t kGuardBytes = 4096;

// Memory of an unknown type is taken for floats. That matters only under a tolerance, and then errs towards
// "differs" for doubles and for integers below 2^23.
Element element_of(const std::string& type) {
  const auto is = [&](std::initializer_list<const char*> prefixes) {
    return std::ranges::any_of(prefixes, [&](const char* prefix) { return type.starts_with(prefix); });
  };
  if (!type.ends_with('*')) return Element::kFloat;
  if (is({"double"})) return Element::kDouble;
  if (is({"bool", "char", "signed char", "unsigned char", "uchar", "short", "unsigned short", "ushort", "__half",
          "__nv_"})) {
    return Element::kByte;
  }
  return is({"int", "uint", "long", "ulong", "unsigned"}) ? Element::kWord : Element::kFloat;
}

void set_element(Region& region, Element element) {
  const bool aligned = (reinterpret_cast<uintptr_t>(region.address) | region.bytes) % size_of(element) == 0;
  region.element = aligned ? element : Element::kByte;
}

class AddressIndex {
 public:
  explicit AddressIndex(const std::vector<Allocation>& allocations) : allocations_(allocations) {
    for (size_t index = 0; index < allocations.size(); ++index) starts_[allocations[index].address] = index;
  }

  std::optional<size_t> holder_of(uintptr_t address) const {
    const auto after = starts_.upper_bound(address);
    if (after == starts_.begin()) return std::nullopt;
    const auto [start, index] = *std::prev(after);
    return address - start < allocations_[index].bytes ? std::optional(index) : std::nullopt;
  }

  uint64_t free_bytes_from(uintptr_t address) const {
    const auto next = starts_.lower_bound(address);
    return next == starts_.end() ? UINT64_MAX : next->first - address;
  }

 private:
  const std::vector<Allocation>& allocations_;
  std::map<uintptr_t, size_t> starts_;
};

}  // namespace

std::vector<uint64_t> words_of(const Argument& argument) {
  std::vector<uint64_t> words(argument.value.size() / sizeof(uint64_t));
  std::copy_n(argument.value.begin(), words.size() * sizeof(uint64_t), reinterpret_cast<char*>(words.data()));
  return words;
}

std::vector<Region> regions_of(const std::vector<Allocation>& allocations, const std::vector<Argument>& arguments) {
  std::vector<Region> regions;
  for (const Allocation& allocation : allocations) {
    set_element(regions.emplace_back(Region{reinterpret_cast<char*>(allocation.address), allocation.bytes}),
                element_of(""));
  }

  const AddressIndex index(allocations);
  for (const Argument& argument : arguments) {
    if (argument.type.ends_with(" const*")) continue;
    for (const uint64_t word : words_of(argument)) {
      if (const std::optional<size_t> holder = index.holder_of(word)) {
        regions[*holder].role = Region::Role::kOutput;
        set_element(regions[*holder], element_of(argument.type));
      }
    }
  }

  for (const Allocation& allocation : allocations) {
    const uintptr_t end = allocation.address + allocation.bytes;
    const uint64_t bytes = std::min({kGuardBytes, allocation.padding, index.free_bytes_from(end)});
    if (bytes > 0) regions.push_back({reinterpret_cast<char*>(end), bytes, Element::kByte, Region::Role::kGuard});
  }
  return regions;
}

}  // namespace warpwise::gpu
