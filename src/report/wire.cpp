#include "report/wire.hpp"

#include <cstring>
#include <stdexcept>
#include <type_traits>

namespace warpwise::report {
namespace {

// Each type lists its fields once, for both directions. Trivially copyable types need no list.
void fields(auto& wire, Location& v) { wire(v.file, v.line, v.label); }
void fields(auto& wire, Note& v) { wire(v.text, v.location); }
void fields(auto& wire, LaneTimeline& v) { wire(v.block, v.warp, v.runs); }
void fields(auto& wire, BufferMap& v) { wire(v.bytes, v.unwritten, v.known_bytes); }
void fields(auto& wire, Picture& v) { wire(v.timeline, v.access, v.buffer); }
void fields(auto& wire, LineCost& v) { wire(v.location, v.time_share, v.counters); }
void fields(auto& wire, UnitLoad& v) { wire(v.name, v.ns); }
void fields(auto& wire, Prediction& v) { wire(v.device, v.predicted_ns, v.limited_by); }
void fields(auto& wire, Finding& v) {
  wire(v.kind, v.severity, v.message, v.kernel, v.count, v.locations, v.threads, v.notes, v.help);
  wire(v.predicted_gain_ns, v.picture, v.unconfirmed);
}
void fields(auto& wire, LaunchRecord& v) {
  wire(v.kernel, v.count, v.grid, v.block, v.blocks_run, v.replayed, v.only_counted);
  wire(v.engine_cpu_seconds, v.occupancy, v.predicted_ns, v.limited_by, v.counters);
  wire(v.registers, v.shared_bytes, v.other_devices, v.reason, v.lines);
  wire(v.throughput, v.lower_bound, v.unit_loads, v.cache_traffic);
  wire(v.measured_ns, v.location, v.origin, v.replay_key);
}
void fields(auto& wire, Failure& v) { wire(v.message, v.location, v.help, v.unsupported); }
void fields(auto& wire, Progress& v) { wire(v.title, v.done, v.total, v.unit, v.seconds_left); }
void fields(auto& wire, TraceStep& v) { wire(v.kernel, v.location, v.text); }
void fields(auto& wire, Stall& v) { wire(v.kernel, v.warps, v.share_done); }
void fields(auto& wire, Remark& v) { wire(v.text, v.location); }
void fields(auto& wire, TracedThread& v) { wire(v.block, v.thread, v.kernel); }
void fields(auto& wire, Settings& v) {
  wire(v.devices, v.checks, v.jobs, v.stop_in_gdb, v.trace, v.show_progress, v.html, v.overlap_kernels);
  wire(v.ptxas, v.device_count, v.replays, v.sample, v.kernels);
}

// Walks a value. `Direction` copies raw bytes out of it or into it; the resizing is a no-op when writing.
template <class Direction>
class Wire {
 public:
  explicit Wire(Direction direction) : direction_(direction) {}

  void operator()(auto&... values) { (transfer(values), ...); }

 private:
  template <class T>
  void transfer(T& value) {
    if constexpr (std::is_trivially_copyable_v<T>) {
      direction_.copy(&value, sizeof value);
    } else {
      fields(*this, value);
    }
  }

  void transfer(std::string& text) {
    transfer_size(text);
    direction_.copy(text.data(), text.size());
  }

  template <class T>
  void transfer(std::vector<T>& items) {
    transfer_size(items);
    for (T& item : items) transfer(item);
  }

  template <class T>
  void transfer(std::optional<T>& item) {
    bool present = item.has_value();
    transfer(present);
    if (present) transfer(item ? *item : item.emplace());
  }

  void transfer_size(auto& sequence) {
    auto size = static_cast<uint32_t>(sequence.size());
    transfer(size);
    if (size == sequence.size()) return;
    direction_.expect(size);
    sequence.resize(size);
  }

  Direction direction_;
};

struct Writing {
  std::string& bytes;

  void expect(size_t /*size*/) const {}
  void copy(const void* value, size_t size) const { bytes.append(static_cast<const char*>(value), size); }
};

struct Reading {
  std::string_view bytes;

  void expect(size_t size) const {
    if (size > bytes.size()) throw std::runtime_error("a message from the program is damaged");
  }
  void copy(void* value, size_t size) {
    expect(size);
    std::memcpy(value, bytes.data(), size);
    bytes.remove_prefix(size);
  }
};

template <class T>
void write(const T& value, std::string& bytes) {
  Wire(Writing{bytes})(const_cast<T&>(value));  // Writing changes nothing.
}

template <size_t kIndex = 0>
Message read_alternative(size_t index, Wire<Reading>& wire) {
  if constexpr (kIndex == std::variant_size_v<Message>) {
    throw std::runtime_error("a message from the program is damaged");
  } else {
    if (index != kIndex) return read_alternative<kIndex + 1>(index, wire);
    Message message(std::in_place_index<kIndex>);
    wire(std::get<kIndex>(message));
    return message;
  }
}

}  // namespace

void encode(const Settings& settings, std::string& bytes) { write(settings, bytes); }

void encode(const Message& message, std::string& bytes) {
  write(static_cast<uint8_t>(message.index()), bytes);
  std::visit([&](const auto& value) { write(value, bytes); }, message);
}

Settings decode_settings(std::string_view bytes) {
  Settings settings;
  Wire(Reading{bytes})(settings);
  return settings;
}

Message decode_message(std::string_view bytes) {
  Wire wire(Reading{bytes});
  uint8_t index = 0;
  wire(index);
  return read_alternative(index, wire);
}

}  // namespace warpwise::report
