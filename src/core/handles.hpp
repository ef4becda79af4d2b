// The handles by which a program names streams, events, graphs and the like. No value is issued twice, so a handle
// that is stale or was never set is recognised instead of followed.
#pragma once

#include <memory>
#include <unordered_map>

#include "core/error.hpp"

namespace warpwise::core {

struct Context;
class Handles;

// Converts to and from the pointer type that an API has for it.
struct Handle {
  Handle(const void* pointer = nullptr) : value(address_of(pointer)) {}
  template <class T>
  operator T*() const {
    return static_cast<T*>(pointer_to(value));
  }
  bool operator==(const Handle&) const = default;

  uint64_t value;
};

// A base of objects that are owned by a shared_ptr and have a kNoun: "a stream".
class Handled : public std::enable_shared_from_this<Handled> {
 public:
  static constexpr Status kInvalid = Status::kInvalidResourceHandle;  // For a handle that names no such object.

  explicit Handled(Handles& handles) : handles_(handles) {}
  Handled(const Handled&) = delete;
  Handled& operator=(const Handled&) = delete;
  virtual ~Handled();

  // Valid for as long as someone owns the object.
  Handle handle();
  // Makes the program an owner, until `destroy` or the end of the context, if there is one.
  Handle hand_out(const Context* context);
  void destroy();

 protected:
  Handles& handles_;

 private:
  friend class Handles;

  uint64_t value_ = 0;
  std::shared_ptr<Handled> owned_by_program_;
  const Context* context_ = nullptr;
};

template <class Object>
std::shared_ptr<Object> share(Object& object) {
  return std::static_pointer_cast<Object>(object.shared_from_this());
}

[[noreturn]] void reject_handle(Status code, const char* noun, bool null);

class Handles {
 public:
  Handles() = default;
  Handles(const Handles&) = delete;
  Handles& operator=(const Handles&) = delete;

  // Null unless the handle names such an object.
  template <class Object>
  Object* look_up(Handle handle) const {
    const auto entry = objects_.find(handle.value);
    return entry != objects_.end() ? dynamic_cast<Object*>(entry->second) : nullptr;
  }
  template <class Object>
  std::shared_ptr<Object> find(Handle handle) const {
    auto* object = look_up<Object>(handle);
    if (object == nullptr) reject_handle(Object::kInvalid, Object::kNoun, handle.value == 0);
    return share(*object);
  }

  uint64_t next_value() { return last_value_ += 16; }
  // Destroys what the program owns in this context, or with null all that it owns.
  void destroy_all(const Context* context);

 private:
  friend class Handled;

  std::unordered_map<uint64_t, Handled*> objects_;
  uint64_t last_value_ = uint64_t{0x1ee7} << 32;  // Unlike any small number, and outside the device's addresses.
};

}  // namespace warpwise::core
