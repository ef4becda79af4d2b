// Downloads of elements that no thread, copy or memset wrote.
#include <fmt/core.h>

#include <algorithm>
#include <cstring>
#include <unordered_map>

#include "checks/check.hpp"
#include "checks/fault_log.hpp"
#include "checks/unwritten/gaps.hpp"

namespace warpwise::checks {
namespace {

using Writers = std::unordered_map<uint64_t, Writer>;  // By the allocation's serial.

void note_type(Writer& writer, std::string_view type) {
  constexpr std::pair<std::string_view, uint32_t> kScalars[] = {{"bool", 1},          {"short", 2},     {"__half", 2},
                                                                {"__nv_bfloat16", 2}, {"int", 4},       {"float", 4},
                                                                {"long", 8},          {"long long", 8}, {"double", 8}};
  if (!type.ends_with('*')) return;
  type.remove_suffix(1);
  for (std::string_view word : {" volatile", " const"}) type.remove_suffix(type.ends_with(word) ? word.size() : 0);
  for (std::string_view word : {"unsigned ", "signed "}) type.remove_prefix(type.starts_with(word) ? word.size() : 0);
  const auto* scalar = std::ranges::find(kScalars, type, &std::pair<std::string_view, uint32_t>::first);
  // Bytes may be an arena for anything.
  if (type == "char" || type == "void") {
    writer.scalar_bytes = writer.widths == 1 ? 1 : 0;
  } else {
    writer.scalar_bytes = scalar != std::end(kScalars) ? scalar->second : type.ends_with('*') ? 8 : 0;
    writer.structured = writer.scalar_bytes == 0;
  }
}

// Notes who stores to the buffers that are not yet wholly set.
class WriterLog : public engine::Observer {
 public:
  WriterLog(Writers& writers, Excuses& excuses) : writers_(writers), excuses_(excuses) {}

  std::unique_ptr<engine::BlockObserver> watch(const engine::Launch&) override {
    return std::make_unique<Watcher>(stores_);
  }

  void finish(const engine::Launch& launch) override {
    const std::vector<uint8_t>& parameters = launch.config().parameters;
    bool given_a_queue = false;
    for (size_t offset = 0; offset + 8 <= parameters.size(); offset += 8) {
      uint64_t address = 0;
      std::memcpy(&address, &parameters[offset], sizeof address);
      if (!engine::Memory::in_arena(address)) continue;
      const engine::Allocation* allocation = launch.machine().memory().find(address);
      if (allocation == nullptr) continue;
      // A kernel that cannot store to it is still the one to name, unless another could.
      const bool may_store = launch.may_store(*allocation) || launch.may_update(*allocation);
      if (allocation->storage.set_prefix() < allocation->size && (may_store || !has_writer(*allocation)))
        stores_[allocation].may_store = may_store;
      given_a_queue |= is_queue(*allocation);
    }
    for (auto& [allocation, stores] : stores_) {
      // What is made from the entries of a queue has as many as the queue.
      stores.steered |= given_a_queue;
      if (stores.widths != 0) excuses_.end_holes(allocation->serial);
      if (allocation->storage.set_prefix() < allocation->size) note(launch, *allocation, stores);
    }
  }

 private:
  struct Stores {
    uint32_t widths = 0;
    bool steered = false, may_store = true;
  };
  using StoresByBuffer = std::unordered_map<const engine::Allocation*, Stores>;

  class Watcher : public engine::BlockObserver {
   public:
    explicit Watcher(StoresByBuffer& all) : all_(all) {}
    ~Watcher() override {
      for (const auto& [allocation, stores] : own_) {
        all_[allocation].widths |= stores.widths;
        all_[allocation].steered |= stores.steered;
      }
    }
    uint32_t begin_block(uint64_t) override { return engine::kGlobalEvents; }
    void before_access(const engine::Access& access) override {
      if (access.kind == engine::AccessKind::kLoad || access.storage->set_prefix() == access.storage->size()) return;
      if (access.allocation->kind == engine::MemoryKind::kHeap) return;
      if (std::exchange(latest_buffer_, access.allocation) != access.allocation) latest_ = &own_[access.allocation];
      latest_->widths |= access.width;
      latest_->steered |= access.site->steered_by_data;
    }

   private:
    StoresByBuffer &all_, own_;
    const engine::Allocation* latest_buffer_ = nullptr;
    Stores* latest_ = nullptr;
  };

  bool has_writer(const engine::Allocation& allocation) const {
    const auto writer = writers_.find(allocation.serial);
    return writer != writers_.end() && !writer->second.kernel.empty();
  }

  bool is_queue(const engine::Allocation& allocation) const {
    const auto writer = writers_.find(allocation.serial);
    return writer != writers_.end() && writer->second.steered && allocation.storage.set_prefix() < allocation.size;
  }

  void note(const engine::Launch& launch, const engine::Allocation& allocation, const Stores& stores) {
    const engine::Kernel& kernel = launch.kernel();
    Writer& writer = writers_[allocation.serial];
    // A compaction may keep nothing at all.
    const auto idle_and_steered = [&](const engine::Site& site) {
      return site.steered_by_data && launch.tallies()[site.basic_block].executions == 0;
    };
    writer.steered |= stores.widths != 0
                          ? stores.steered
                          : !writer.stored && stores.may_store && std::ranges::any_of(kernel.sites, idle_and_steered);
    if (writer.stored && stores.widths == 0) return;
    const bool same_kernel = writer.kernel == kernel.name && (writer.widths | stores.widths) == writer.widths;
    writer.kernel = kernel.name;
    writer.grid = launch.config().grid;
    writer.block = launch.config().block;
    writer.site = launch.config().site;
    writer.stored = stores.widths != 0;
    writer.may_store = stores.may_store;
    writer.widths |= stores.widths;
    writer.arguments.clear();
    const size_t typed = same_kernel ? 0 : kernel.parameter_types.size();
    for (size_t at = 0; at < kernel.parameters.size(); ++at) {
      const engine::Parameter& parameter = kernel.parameters[at];
      writer.arguments.push_back(launch.argument(at));
      if (at < typed && allocation.contains(launch.argument(at), 0)) note_type(writer, kernel.parameter_types[at]);
      // The fields of a struct, such as an image's width.
      for (uint32_t field = 0; parameter.size > 4 && field + 4 <= std::min(parameter.size, 64U); field += 4) {
        uint32_t word = 0;
        std::memcpy(&word, &launch.config().parameters[parameter.offset + field], sizeof word);
        writer.arguments.push_back(word);
      }
    }
  }

  Writers& writers_;
  Excuses& excuses_;
  StoresByBuffer stores_;
};

std::string describe_shape(const device::Dim3& shape) {
  if (shape.z != 1) return fmt::format("{}x{}x{}", shape.x, shape.y, shape.z);
  return shape.y != 1 ? fmt::format("{}x{}", shape.x, shape.y) : std::to_string(shape.x);
}

report::Note describe_launch(const Writer& writer) {
  const auto location = writer.site ? writer.site() : std::nullopt;
  return {fmt::format("`{}` was launched with grid {} and block {}{}", writer.kernel, describe_shape(writer.grid),
                      describe_shape(writer.block), location ? " at" : ""),
          location};
}

std::string describe_range(const Gaps& gaps, const Download& download, uint64_t element, const char* unit) {
  const uint64_t pitch = download.rows > 1 ? download.pitch : download.allocation->pitch;
  const uint64_t size = pitch != 0 ? pitch : element, first = gaps.begin / size, last = (gaps.end - 1) / size;
  if (pitch != 0) return first == last ? fmt::format("in row {}", first) : fmt::format("in rows {} to {}", first, last);
  if (first == last) return fmt::format("{} {}", unit, first);
  return gaps.count == 1 ? fmt::format("{}s {} to {}", unit, first, last)
                         : fmt::format("{} runs from {} {} to {}", gaps.count, unit, first, last);
}

std::string likely_cause(const Gaps& gaps, const Writer& writer, uint64_t element) {
  if (writer.kernel.empty())
    return "no kernel stored to this buffer, or had it as an argument: check the launch's arguments, and the copy's "
           "source and size";
  if (!writer.may_store)
    return "the kernel was given this buffer, but its code never stores to it: check which pointer each store goes "
           "through, and the order of the arguments";
  if (!writer.stored) return "no thread stored to this buffer: check the kernel's guard and the order of its arguments";
  const uint64_t threads = writer.grid.volume() * writer.block.volume(),
                 written = (gaps.total_bytes - gaps.bytes) / element;
  if (gaps.period != 0) {
    return fmt::format(
        "{} of every {} elements are skipped: check the index's stride, and that the grid covers each row",
        gaps.length / element, gaps.period / element);
  }
  if (threads < gaps.total_bytes / element && (written % threads == 0 || written <= threads)) {
    return "there are too few threads: launch (n + threads - 1) / threads blocks, or loop with a stride of gridDim.x * "
           "blockDim.x";
  }
  return "check the kernel's guard and index against the number of elements that are copied";
}

class UnwrittenOutputCheck : public Check {
 public:
  using Check::Check;

  std::unique_ptr<engine::Observer> observe(const engine::Kernel&) override {
    return std::make_unique<WriterLog>(writers_, context_.excuses);
  }
  void on_free(const engine::Allocation& allocation) override { writers_.erase(allocation.serial); }

  void explain_unset(uint64_t serial, report::Finding& finding) const override {
    const auto writer = writers_.find(serial);
    if (writer == writers_.end() || writer->second.kernel.empty()) return;
    finding.notes.insert(finding.notes.begin(), describe_launch(writer->second));
    finding.help = "that launch did not write every element: check its grid, its guard and its index";
  }

  void on_result(const Download& download, bool copied) override {
    const engine::Allocation& allocation = *download.allocation;
    if (!copied || allocation.storage.set_prefix() == allocation.size) return;
    const Writer& writer = writers_[allocation.serial];
    Gaps gaps = find_gaps(download, writer);
    if (gaps.bytes == 0) return;
    const bool excused =
        context_.excuses.covers_hole(allocation.serial, download.offset + gaps.begin, download.offset + gaps.end);
    const Exemption* exemption = find_exemption(GapEvidence{gaps, writer, excused});

    const uint64_t size = writer.element_bytes();
    const uint64_t element = (gaps.bytes | gaps.total_bytes | gaps.begin) % size == 0 ? size : 1;
    const char* unit = element > 1 || writer.scalar_bytes == 1 ? "element" : "byte";
    const uint64_t missing = gaps.bytes / element, first = gaps.begin / element, last = (gaps.end - 1) / element;
    // A launch that is too small leaves the same gap in each of its outputs.
    if (exemption == nullptr && writer.stored && !is_first_with({writer.kernel, first, last}, allocation)) return;
    const std::string range = describe_range(gaps, download, element, unit);
    report::Finding finding{
        .kind = report::Kind::kUnwrittenOutput,
        .message = fmt::format("{} of {} {} never written: {}", missing, counted(gaps.total_bytes / element, unit),
                               missing == 1 ? "was" : "were", range),
        .help =
            exemption == nullptr
                ? likely_cause(gaps, writer, element)
                : "this is right if the host uses only the part that was written; clearing the buffer first says so"};
    if (download.site) add_location(finding, download.site());
    if (!writer.kernel.empty()) {
      finding.message +=
          fmt::format("; the launch had {}", counted(writer.grid.volume() * writer.block.volume(), "thread"));
      finding.notes.push_back(describe_launch(writer));
    }
    note_site(finding, "allocated at", allocation.allocated_at);
    finding.picture.buffer = std::move(gaps.map);
    context_.report(std::move(finding), exemption);
  }

 private:
  using Shortfall = std::tuple<std::string, uint64_t, uint64_t>;  // A kernel, and the elements that it left out.

  bool is_first_with(Shortfall shortfall, const engine::Allocation& allocation) {
    return first_buffers_.try_emplace(std::move(shortfall), allocation.serial).first->second == allocation.serial;
  }

  Writers writers_;
  std::map<Shortfall, uint64_t> first_buffers_;
};

}  // namespace

std::unique_ptr<Check> check_unwritten_output(Context& context) {
  return std::make_unique<UnwrittenOutputCheck>(context);
}

}  // namespace warpwise::checks
