#include "core/replay.hpp"

#define XXH_STATIC_LINKING_ONLY
#include <xxhash.h>

#include <cstring>

#include "checks/host/pointers.hpp"
#include "core/launch.hpp"
#include "core/reach.hpp"

namespace warpwise::core {
namespace {

using checks::host::ByteSet;
using engine::Allocation;
using engine::Storage;

constexpr size_t kMostLaunches = 1 << 13;
constexpr uint64_t kMostCopiedBytes = 512 << 20;
// A larger output is copied only once something else has been seen to write it.
constexpr uint64_t kCopiedAtOnce = 32 << 20;
// Running one instruction of a warp takes about as long as digesting this many bytes.
constexpr uint64_t kBytesPerInstruction = 256, kBytesPerLaunch = 64 << 10;
// Recording costs about a fifth of a run, so a launch whose inputs keep changing is tried ever more seldom.
constexpr uint32_t kPatience = 2, kMostDoublings = 10;
// As many of a kernel's launches as the profiler gives lines and reasons for.
constexpr uint32_t kDetailedReplays = 62;

std::string key_of(const KernelLaunch& launch) {
  const DeviceSettings& settings = launch.function->module.device.settings;
  const device::Dim3 &grid = launch.grid, &block = launch.block;
  const device::Dim3 cluster = launch.cluster.value_or(device::Dim3{0, 0, 0});
  const std::array<uint64_t, 15> head = {address_of(launch.function),
                                         grid.x,
                                         grid.y,
                                         grid.z,
                                         block.x,
                                         block.y,
                                         block.z,
                                         cluster.x,
                                         cluster.y,
                                         cluster.z,
                                         launch.dependent,
                                         launch.dynamic_shared_bytes,
                                         launch.cooperative,
                                         settings.stack_bytes,
                                         static_cast<uint64_t>(launch.function->preferred_carveout)};
  std::string key(reinterpret_cast<const char*>(head.data()), sizeof head);
  return key.append(launch.parameters.begin(), launch.parameters.end());
}

// Visits the runs of bytes that are wholly set, and the runs between them.
template <class Visit>
void each_run(const Storage& storage, uint64_t begin, uint64_t end, Visit visit) {
  for (bool set = true; begin < end; set = !set) {
    const uint64_t next = set ? storage.find_unset(begin, end) : storage.find_set(begin, end);
    if (next != begin) visit(begin, next, set);
    begin = next;
  }
}

uint64_t digest_of(const Storage& storage, uint64_t begin, uint64_t end) {
  XXH3_state_t state{};
  XXH3_64bits_reset(&state);
  const auto add = [&](const auto& value) { XXH3_64bits_update(&state, &value, sizeof value); };
  each_run(storage, begin, end, [&](uint64_t first, uint64_t last, bool set) {
    add(std::array<uint64_t, 2>{last, set});
    if (!set && !storage.has_origins()) return;  // Nothing was ever written there.
    XXH3_64bits_update(&state, storage.bytes() + first, last - first);
    if (storage.errors() != nullptr) XXH3_64bits_update(&state, storage.errors() + first, last - first);
    for (uint64_t at = first; !set && at < last; at = at / 4 * 4 + 4)
      add(std::array<uint64_t, 2>{storage.unset_bits(at, std::min(4 - at % 4, last - at)), storage.origin(at)});
  });
  add(std::array<uint64_t, 2>{storage.lossy_origin, storage.error_sizes});
  return XXH3_64bits_digest(&state);
}

struct Touched {
  Allocation* allocation = nullptr;
  ByteSet read, written;
};

// Empty if the launch may have been listening to the host.
std::optional<std::map<uint64_t, Touched>> by_allocation(const checks::host::Footprint& footprint) {
  std::map<uint64_t, Touched> touched;
  for (const checks::host::Use& use : footprint) {
    if (use.strength == checks::host::Strength::kSignal && use.allocation->host_visible()) return std::nullopt;
    Touched& entry = touched[use.allocation->serial];
    entry.allocation = use.allocation;
    // An atomic reads too.
    if (use.writes) entry.written.add(use.bytes);
    if (!use.writes || use.strength != checks::host::Strength::kPlain) entry.read.add(use.bytes);
  }
  for (auto& [serial, entry] : touched) entry.written.compact();
  return touched;
}

bool same_line(const std::optional<report::Location>& a, const std::optional<report::Location>& b) {
  return a.has_value() == b.has_value() && (!a || (a->line == b->line && a->file == b->file));
}

}  // namespace

std::shared_ptr<Replays::Repeated> Replays::find(const KernelLaunch& launch) {
  const report::Settings& settings = process_.reporter.settings();
  if (!settings.replays || settings.trace || launch.runtime != nullptr) return nullptr;
  if (known_.size() >= kMostLaunches) {
    std::erase_if(known_, [](const auto& entry) { return !entry.second || !entry.second->result_; });
    if (known_.size() >= kMostLaunches / 2) known_.clear();
  }
  const auto [entry, is_new] = known_.try_emplace(key_of(launch));
  if (is_new) return nullptr;
  if (!entry->second) entry->second = std::make_shared<Repeated>(*this);
  if (entry->second->to_pass_over_ == 0) return entry->second;
  --entry->second->to_pass_over_;
  return nullptr;
}

Allocation* Replays::Repeated::allocation_of(const Range& range) const {
  Allocation* allocation = replays_.process_.buffers.live_allocation(range.address);
  return allocation != nullptr && allocation->serial == range.serial ? allocation : nullptr;
}

Replays::Repeated::Range Replays::Repeated::stamped(Allocation& allocation, uint64_t begin, uint64_t end) const {
  return {allocation.address, allocation.serial, begin, end, 0, replays_.epoch_, allocation.storage.changes};
}

Replays::Repeated::Range Replays::Repeated::digested(Allocation& allocation, uint64_t begin, uint64_t end) const {
  Range range = stamped(allocation, begin, end);
  range.digest = digest_of(allocation.storage, begin, end);
  return range;
}

bool Replays::Repeated::is_untouched(const Range& range, const Allocation& allocation) const {
  return !allocation.host_visible() && range.epoch == replays_.epoch_ && range.changes == allocation.storage.changes;
}

bool Replays::Repeated::is_as_it_was(Range& range) const {
  const Allocation& allocation = *allocation_of(range);
  if (!is_untouched(range, allocation) && digest_of(allocation.storage, range.begin, range.end) != range.digest)
    return false;
  range.epoch = replays_.epoch_;
  range.changes = allocation.storage.changes;
  return true;
}

bool Replays::Repeated::can_replay(const Device& device, const report::HostSite& site) {
  const checks::host::ReachMap reach = reach_of(device);
  const auto is_usable = [&](const Range& range) {
    const Allocation* allocation = allocation_of(range);
    return allocation != nullptr &&
           (!reach || reach(*allocation, range.address).obstacle == checks::host::Reach::Obstacle::kNone);
  };
  if (!std::ranges::all_of(inputs_, is_usable) || !std::ranges::all_of(outputs_, is_usable)) return false;
  const bool names_its_line = !result_->findings.empty() || result_->record.location;
  if (names_its_line && !same_line(launched_at_, checks::host::resolve(site))) return false;
  if (!std::ranges::all_of(inputs_, [&](Range& input) { return is_as_it_was(input); })) return false;
  const bool has_outputs =
      std::ranges::all_of(outputs_, [&](Range& output) { return output.copy || is_as_it_was(output); });
  outputs_change_ |= !has_outputs;
  return has_outputs;
}

void Replays::Repeated::restore(Range& output) const {
  Allocation& allocation = *allocation_of(output);
  if (!output.copy || is_untouched(output, allocation)) return;
  each_run(*output.copy, 0, output.copy->size(), [&](uint64_t first, uint64_t last, bool set) {
    if (set) allocation.storage.copy(output.begin + first, *output.copy, first, last - first, 0);
  });
  output.epoch = replays_.epoch_;
  output.changes = allocation.storage.changes;
}

const LaunchResult* Replays::Repeated::replay(const KernelLaunch& launch, const report::HostSite& site) {
  if (result_ && can_replay(launch.function->module.device, site)) {
    for (Range& output : outputs_) restore(output);
    misses_ = 0;
    if (++replayed_ > kDetailedReplays) {
      result_->record.lines.clear();
      result_->record.reason.clear();
    }
    return &*result_;
  }
  drop_recording();
  digest_before_running(launch);
  return nullptr;
}

// An argument's whole buffer is only a guess, so the work that is risked on it grows with the launch.
void Replays::Repeated::digest_before_running(const KernelLaunch& launch) {
  std::vector<Range> earlier = std::exchange(updated_, {});
  for (const Range& range : earlier) {
    if (Allocation* allocation = allocation_of(range))
      updated_.push_back(digested(*allocation, range.begin, range.end));
  }
  if (misses_ > 0 || !earlier.empty()) return;
  const uint64_t most_bytes = kBytesPerLaunch + 64 * launch.grid.volume() * launch.block.volume();
  const engine::Kernel& kernel = *launch.function->kernel;
  for (size_t at = 0; at < kernel.parameters.size(); ++at) {
    uint64_t address = 0;
    if (kernel.parameters[at].size != sizeof address) continue;
    if (at < kernel.parameter_types.size() && kernel.parameter_types[at].ends_with("const*")) continue;
    std::memcpy(&address, &launch.parameters[kernel.parameters[at].offset], sizeof address);
    Allocation* allocation = replays_.process_.buffers.live_allocation(address);
    if (allocation != nullptr && allocation->size <= most_bytes)
      updated_.push_back(digested(*allocation, 0, allocation->size));
  }
}

bool Replays::Repeated::add_input(Allocation& allocation, uint64_t begin, uint64_t end, bool overwritten) {
  if (!overwritten) {
    inputs_.push_back(digested(allocation, begin, end));
    return true;
  }
  const auto before = std::ranges::find_if(updated_, [&](const Range& range) {
    return range.serial == allocation.serial && range.begin <= begin && end <= range.end;
  });
  if (before == updated_.end()) return false;
  inputs_.push_back(std::move(*before));
  return true;
}

// Bytes that were never written stay out of the copy, and are no part of what is restored.
bool Replays::Repeated::add_output(Allocation& allocation, uint64_t begin, uint64_t end) {
  const Storage& storage = allocation.storage;
  const uint64_t size = end - begin;
  const bool holds_unset_values = storage.has_origins() && storage.find_unset(begin, end) != end;
  if (holds_unset_values || (size > kCopiedAtOnce && !outputs_change_) ||
      replays_.copied_bytes_ + size > kMostCopiedBytes) {
    outputs_.push_back(digested(allocation, begin, end));
    return !outputs_change_;
  }
  Range& output = outputs_.emplace_back(stamped(allocation, begin, end));
  output.copy = std::make_unique<Storage>(size, true);
  replays_.copied_bytes_ += size;
  each_run(storage, begin, end, [&](uint64_t first, uint64_t last, bool set) {
    if (set) output.copy->copy(first - begin, storage, first, last - first, 0);
  });
  return true;
}

// What lies in the gaps of a scattered output is restored with it, so it must be as it was: it counts as an input.
void Replays::Repeated::record(LaunchResult result, const report::HostSite& site) {
  const auto touched = by_allocation(result.footprint);
  if (!touched) return give_up();
  uint64_t bytes = 0;
  for (const auto& [serial, entry] : *touched) {
    if (replays_.process_.virtual_memory.is_reservation(*entry.allocation)) return give_up();  // It may have aliases.
    if (!entry.written.empty()) ++entry.allocation->storage.changes;
    for (const ByteSet* set : {&entry.read, &entry.written}) bytes += set->empty() ? 0 : set->end() - set->begin();
  }
  if (bytes > kBytesPerLaunch + kBytesPerInstruction * result.record.counters->warp_instructions) return give_up();

  bool complete = true;
  std::vector<Range> updated;
  for (const auto& [serial, entry] : *touched) {
    const auto& [allocation, read, written] = entry;
    const bool has_gaps = !written.empty() && !written.same_as(ByteSet(written.begin(), written.end()));
    if (has_gaps && allocation->host_visible()) return give_up();  // The host may be writing there.
    const uint64_t begin = std::min(read.begin(), has_gaps ? written.begin() : UINT64_MAX);
    const uint64_t end = std::max(read.end(), has_gaps ? written.end() : 0);
    const bool overwritten = begin < written.end() && written.begin() < end;
    if (overwritten) updated.push_back(stamped(*allocation, begin, end));
    complete = complete && (begin >= end || add_input(*allocation, begin, end, overwritten)) &&
               (written.empty() || add_output(*allocation, written.begin(), written.end()));
  }
  updated_ = std::move(updated);
  if (!result.findings.empty() || result.record.location) launched_at_ = checks::host::resolve(site);
  result_ = std::move(result);
  if (!complete) drop_recording();
  if (++misses_ > kPatience) back_off();
}

void Replays::Repeated::give_up() {
  replays_.note_unknown_changes();
  drop_recording();
  misses_ = std::max(misses_, kPatience) + 1;
  back_off();
}

// A recording that is not looked at for a while is likely to be stale by then, so after a pause there are two tries.
void Replays::Repeated::back_off() {
  if (result_ && (misses_ - kPatience) % 2 == 0) return;
  drop_recording();
  to_pass_over_ = uint64_t{4} << std::min(misses_ - kPatience, kMostDoublings);
}

void Replays::Repeated::drop_recording() {
  for (const Range& output : outputs_) replays_.copied_bytes_ -= output.copy ? output.copy->size() : 0;
  inputs_.clear();
  outputs_.clear();
  result_.reset();
}

}  // namespace warpwise::core
