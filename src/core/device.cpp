#include "core/device.hpp"

#include "core/process.hpp"

namespace warpwise::core {

Device::Device(Process& process, int ordinal)
    : process(process),
      ordinal(ordinal),
      profile(process.profile),
      heap(process.handles, *this),
      primary(std::make_shared<Context>(process.handles, *this)) {}

std::shared_ptr<Context> Device::create_context(unsigned flags) {
  auto context = std::make_shared<Context>(process.handles, *this);
  context->flags = flags;
  context->users = 1;
  return context;
}

void Device::reset(const Context& context, const report::HostSite& site) {
  try {
    synchronize(site);
  } catch (const ApiError&) {
    health = {};
  }
  process.replays.forget();
  process.libraries.unload_all(context);
  process.handles.destroy_all(&context);
  process.buffers.free_all(&context, site);
  std::erase_if(textures_, [&](const auto& entry) {
    if (entry.second.owner == &context) process.machine.textures().remove(entry.first);
    return entry.second.owner == &context;
  });
  if (&context != primary.get() && primary->users > 0) return;
  for (Device& other : process.devices) other.peers_.erase(this);
  peers_.clear();
  heap.current_pool = heap.default_pool;
  modules.reset();
  settings = DeviceSettings(profile);
}

void Device::release(Context& context, const report::HostSite& site) {
  require(context.users > 0, "is given a context that was not retained, or was released too often",
          Status::kInvalidContext);
  if (--context.users == 0) reset(context, site);
}

void Device::synchronize(const report::HostSite& site) {
  process.scheduler.wait(process.scheduler.tails(&health), health, site);
  heap.trim_pools();
}

// None of these errors is a finding, since programs try every pair of devices and pass over the failures.
void Device::enable_peer(const Device& peer) {
  if (&peer == this) fail(Status::kPeerAccessUnsupported);
  if (!peers_.insert(&peer).second) fail(Status::kPeerAccessAlreadyEnabled);
}

void Device::disable_peer(const Device& peer) {
  if (peers_.erase(&peer) == 0) fail(Status::kPeerAccessNotEnabled);
}

uint64_t Device::add_texture(engine::Texture texture, const Context& owner, std::any description) {
  const uint64_t handle = process.machine.textures().add(std::move(texture));
  textures_[handle] = {&owner, std::move(description)};
  return handle;
}

const std::any& Device::describe_texture(uint64_t handle) const {
  for (const Device& device : process.devices) {
    if (const auto found = device.textures_.find(handle); found != device.textures_.end())
      return found->second.description;
  }
  reject_handle(Status::kInvalidValue, "an object", handle == 0);
}

// Launches that are still queued may need the texture itself.
void Device::remove_texture(uint64_t handle) {
  describe_texture(handle);
  process.replays.forget();
  for (Device& device : process.devices) device.textures_.erase(handle);
  if (process.scheduler.unreached_tails().empty()) process.machine.textures().remove(handle);
}

}  // namespace warpwise::core
