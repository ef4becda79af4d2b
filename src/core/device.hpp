// One simulated card, and the contexts on it.
#pragma once

#include <any>
#include <set>

#include "core/heap.hpp"
#include "core/modules.hpp"
#include "core/streams.hpp"
#include "device/profile.hpp"
#include "engine/memory/texture.hpp"

namespace warpwise::core {

class Device;

// A context owns the memory, modules and handles that were made while it was current, and ends them when it ends. The
// contexts of one device share its default stream, its limits and its error.
struct Context : Handled {
  static constexpr const char* kNoun = "a context";
  static constexpr Status kInvalid = Status::kInvalidContext;

  Context(Handles& handles, Device& device) : Handled(handles), device(device) {}

  Device& device;
  unsigned flags = 0;
  unsigned users = 0;  // 0 once it has ended, and for a primary context also before it has begun.
};

// What a program can set for the device. The defaults are an H100's.
struct DeviceSettings {
  explicit DeviceSettings(const device::Profile& profile)
      : persisting_l2_bytes(profile.architecture.major >= 9 ? profile.l2_bytes / 16 * 3 : 0) {}

  uint64_t stack_bytes = 1024, printf_bytes = 8650752, heap_bytes = 8 << 20;
  uint64_t pending_launches = 2048, l2_fetch_bytes = 64, persisting_l2_bytes;
  int cache_preference = 0;
  bool printf_fixed = false, heap_fixed = false;  // Once a kernel that could use it has been launched.
};

class Device {
 public:
  Device(Process& process, int ordinal);

  std::shared_ptr<Context> create_context(unsigned flags);
  // Waits for the device, forgets its error, and destroys all that the context owns. It stays usable.
  void reset(const Context& context, const report::HostSite& site);
  // Takes one user from the context, and resets it after the last.
  void release(Context& context, const report::HostSite& site);
  // Waits for every stream of this device.
  void synchronize(const report::HostSite& site);

  // Lets this device's kernels use the memory of another.
  void enable_peer(const Device& peer);
  void disable_peer(const Device& peer);
  bool has_peer(const Device& peer) const { return peers_.contains(&peer); }

  // `description` is what the program said, in its API's words. The handle is valid on every device.
  uint64_t add_texture(engine::Texture texture, const Context& owner, std::any description);
  const std::any& describe_texture(uint64_t handle) const;
  void remove_texture(uint64_t handle);

  Process& process;
  const int ordinal;
  const device::Profile& profile;
  Health health;
  Heap heap;
  Modules modules{*this};
  Streams streams{*this};
  DeviceSettings settings{profile};
  const std::shared_ptr<Context> primary;  // The one that the runtime API uses.
  bool runtime_uses_primary = false;

 private:
  struct TextureObject {
    const Context* owner;
    std::any description;
  };

  std::set<const Device*> peers_;
  std::map<uint64_t, TextureObject> textures_;
};

}  // namespace warpwise::core
