#pragma once

#include <utility>

#include "warpwise/detail/workspace_layout.hpp"

namespace warpwise {

// Owns a workspace on the device that is current when it is made. Pass it wherever a call takes a warpwise_workspace*.
class Workspace {
 public:
  Workspace() { status_ = detail::create_workspace(&memory_); }
  Workspace(Workspace&& other) noexcept : memory_(std::exchange(other.memory_, nullptr)), status_(other.status_) {}
  Workspace& operator=(Workspace&& other) noexcept {
    std::swap(memory_, other.memory_);
    std::swap(status_, other.status_);
    return *this;
  }
  ~Workspace() { cudaFree(memory_); }

  // Why the allocation failed, if it did. Calls refuse such a workspace.
  cudaError_t status() const { return status_; }

  operator warpwise_workspace*() const { return memory_; }

 private:
  warpwise_workspace* memory_ = nullptr;
  cudaError_t status_;
};

}  // namespace warpwise
