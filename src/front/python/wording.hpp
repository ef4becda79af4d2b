// Puts findings into the words of a Python stack, and leaves out those that its user can do nothing about.
#pragma once

#include <map>

#include "report/report.hpp"

namespace warpwise::python {

// python/warpwise/native.py has the same numbers. The kernels of CuPy and of PyTorch's extensions are in CUDA C++.
enum class Stack : int { kNumba, kCupy, kTorch, kTriton };  // NOLINT(performance-enum-size): it crosses to ctypes.

struct KernelDescription {
  std::string name;  // As the user wrote it.
  Stack stack = Stack::kTorch;
  bool of_framework = false;  // The framework wrote it, and only its arguments are the user's.
};

class Wording {
 public:
  // Of several stacks in one script, the one that is last in the enum wins.
  void speak(Stack stack) { host_ = std::max(host_, stack); }
  // `name` is what the engine calls the kernel.
  void describe(const std::string& name, KernelDescription kernel) { kernels_[name] = std::move(kernel); }

  std::string shown_name(const std::string& kernel) const { return description_of(kernel).name; }
  // Returns whether the finding is to be reported. `launch` is the line of the launch that it arose in, if any.
  bool translate(report::Finding& finding, const std::optional<report::Location>& launch) const;
  void translate(report::Failure& failure) const;

 private:
  KernelDescription description_of(const std::string& kernel) const;
  // Returns the last kernel that the text names.
  std::optional<KernelDescription> rename_kernels(std::string& text) const;

  Stack host_ = Stack::kNumba;
  std::map<std::string, KernelDescription> kernels_;
};

}  // namespace warpwise::python
