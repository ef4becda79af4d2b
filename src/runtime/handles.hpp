// The handles by which a program names streams, events, graphs and the like. No value is issued twice, so a handle
// that is stale or was never set is recognised instead of followed. Only for use under the context's lock.
#pragma once

#include <memory>
#include <unordered_map>
#include <vector>

#include "runtime/error.hpp"

namespace warpwise::runtime {

uint64_t next_handle();
[[noreturn]] void reject_handle(cudaError_t code, const char* noun, bool null);

// A base of Object, which must be owned by a shared_ptr and have a kNoun: "a stream".
template <class Object, class Handle, cudaError_t kInvalid = cudaErrorInvalidResourceHandle>
class Handled : public std::enable_shared_from_this<Object> {
 public:
  Handled() = default;
  Handled(const Handled&) = delete;
  Handled& operator=(const Handled&) = delete;
  ~Handled() { table().erase(value_); }

  static std::shared_ptr<Object> from(const void* handle) {
    const auto entry = table().find(address_of(handle));
    if (entry == table().end()) reject_handle(kInvalid, Object::kNoun, handle == nullptr);
    return entry->second->shared_from_this();
  }

  // Valid for as long as someone owns the object.
  Handle handle() {
    if (value_ == 0) table()[value_ = next_handle()] = this;
    return static_cast<Handle>(pointer_to(value_));
  }
  // Makes the program an owner, until `destroy`.
  Handle hand_out() {
    owned_by_program_ = this->shared_from_this();
    return handle();
  }
  void destroy() {
    table().erase(value_);
    const auto last_owner = std::move(owned_by_program_);
  }
  static void destroy_all() {
    std::vector<std::shared_ptr<Object>> objects;
    for (const auto& [value, object] : table()) {
      if (object->owned_by_program_) objects.push_back(object->owned_by_program_);
    }
    for (const auto& object : objects) object->destroy();
  }

 private:
  static auto& table() {
    static auto& handles = *new std::unordered_map<uint64_t, Handled*>;
    return handles;
  }

  uint64_t value_ = 0;
  std::shared_ptr<Object> owned_by_program_;
};

}  // namespace warpwise::runtime
