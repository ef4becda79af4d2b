#include "core/handles.hpp"

#include <fmt/core.h>

#include <vector>

namespace warpwise::core {

Handled::~Handled() { handles_.objects_.erase(value_); }

Handle Handled::handle() {
  if (value_ == 0) handles_.objects_[value_ = handles_.next_value()] = this;
  return pointer_to(value_);
}

Handle Handled::hand_out(const Context* context) {
  owned_by_program_ = shared_from_this();
  context_ = context;
  return handle();
}

void Handled::destroy() {
  handles_.objects_.erase(std::exchange(value_, 0));
  const auto last_owner = std::move(owned_by_program_);
}

void Handles::destroy_all(const Context* context) {
  std::vector<std::shared_ptr<Handled>> owned;
  for (const auto& [value, object] : objects_) {
    if (object->owned_by_program_ && (context == nullptr || object->context_ == context))
      owned.push_back(object->owned_by_program_);
  }
  for (const auto& object : owned) object->destroy();
}

void reject_handle(Status code, const char* noun, bool null) {
  misuse(code,
         null ? fmt::format("is given null where it needs {}", noun)
              : fmt::format("is given {} that was destroyed or never created", noun),
         "create it before this call, and destroy it only after its last use");
}

}  // namespace warpwise::core
