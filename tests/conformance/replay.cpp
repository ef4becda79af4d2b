#include "replay.hpp"

#include <fmt/core.h>

#include <cmath>
#include <cstring>
#include <optional>

#include "engine/decode/program.hpp"
#include "engine/execute/launch.hpp"
#include "engine/execute/machine.hpp"
#include "kernel.hpp"
#include "ptx/parser.hpp"

namespace warpwise::conformance {
namespace {

using Complaint = std::optional<std::string>;

// One element of a floating-point output.
struct Float {
  Float(Value type, uint64_t word, uint32_t element) {
    const uint64_t bits = word >> (element * type.element_bits), sign = uint64_t{1} << (type.element_bits - 1);
    const uint64_t magnitude = bits & (sign - 1), unit = uint64_t{1} << type.fraction_bits();
    const auto exponent = static_cast<int>(magnitude / unit);
    const int least_exponent = 1 - (1 << (type.exponent_bits - 1)) - static_cast<int>(type.fraction_bits());
    const long double direction = (bits & sign) != 0 ? -1 : 1;
    is_nan = magnitude > sign - unit;
    rank = direction * magnitude;
    value = direction * std::ldexp(static_cast<long double>(magnitude % unit + (exponent > 0 ? unit : 0)),
                                   std::max(exponent, 1) + least_exponent);
  }

  bool is_nan;
  long double rank;  // Neighbouring floats differ by one.
  long double value;
};

bool is_close(const Form& form, Value type, uint64_t ours, uint64_t recorded) {
  if (ours == recorded || form.is_exact()) return ours == recorded;
  for (uint32_t element = 0; element < type.elements; ++element) {
    const Float a(type, ours, element), b(type, recorded, element);
    const bool near = std::abs(a.rank - b.rank) <= form.ulp || std::abs(a.value - b.value) <= form.absolute;
    if (a.is_nan || b.is_nan ? a.rank != b.rank : !near) return false;
  }
  return true;
}

std::string describe_case(const Form& form, const std::vector<uint64_t>& buffer, size_t word, uint64_t recorded) {
  std::string text = fmt::format("case {} (", word % form.cases);
  for (size_t i = 0; i < form.inputs.size(); ++i) {
    text += fmt::format("{}{:x}", i > 0 ? " " : "", buffer[output_words(form) + i * form.cases + word % form.cases]);
  }
  return text + fmt::format(") output {} is {:x}, recorded {:x}", word / form.cases, buffer[word], recorded);
}

Complaint compare(const Form& form, const std::vector<uint64_t>& buffer, const Answer& answer) {
  if (digest({buffer.data(), output_words(form)}) == answer.digest) return std::nullopt;
  if (answer.outputs.empty()) return "the digest of the outputs differs";
  std::vector<size_t> wrong;
  for (size_t word = 0; word < output_words(form); ++word) {
    if (!is_close(form, form.outputs[word / form.cases], buffer[word], answer.outputs.at(word))) wrong.push_back(word);
  }
  if (wrong.empty()) return std::nullopt;
  return fmt::format("{} outputs differ: {}; {}", wrong.size(),
                     describe_case(form, buffer, wrong.front(), answer.outputs[wrong.front()]),
                     describe_case(form, buffer, wrong.back(), answer.outputs[wrong.back()]));
}

class Engine {
 public:
  Engine(const engine::MachineOptions& options, const ptx::Module& module)
      : machine_(options), program_(machine_, {module}) {}

  Complaint run(size_t index, const Form& form, std::vector<uint64_t>& buffer) {
    const size_t bytes = buffer.size() * sizeof(uint64_t);
    engine::Allocation& allocation = *machine_.memory().allocate(engine::MemoryKind::kDevice, bytes, {});
    allocation.storage.write(0, buffer.data(), bytes);
    engine::LaunchConfig config{.grid = {form.cases / form.threads, 1, 1}, .block = {form.threads, 1, 1}};
    config.stack_bytes = 1024;
    config.parameters.resize(sizeof allocation.address);
    std::memcpy(config.parameters.data(), &allocation.address, sizeof allocation.address);

    engine::Launch launch(machine_, *program_.kernel(kernel_name(index)), std::move(config), {});
    const engine::Outcome outcome = launch.run();
    allocation.storage.read(0, buffer.data(), bytes);
    machine_.memory().release(allocation, {});
    if (outcome == engine::Outcome::kUnsupported) return "refused: " + launch.unsupported().description;
    if (outcome != engine::Outcome::kFinished || launch.error() != engine::DeviceError::kNone)
      return "the launch failed";
    return std::nullopt;
  }

 private:
  engine::Machine machine_;
  engine::Program program_;
};

std::vector<engine::MachineOptions> configurations() {
  std::vector<engine::MachineOptions> all;
  for (int path = 0; path <= static_cast<int>(engine::best_vector_path()); ++path) {
    for (const bool shadows : {false, true}) {
      all.push_back({.vector_path = static_cast<engine::VectorPath>(path),
                     .tracks_definedness = shadows,
                     .tracks_precision = shadows});
    }
  }
  return all;
}

}  // namespace

std::vector<std::string> replay(const std::vector<Form>& forms, const std::map<uint32_t, Answer>& recording) {
  const ptx::Module module = ptx::parse(make_module(forms));
  std::vector<std::string> disagreements;
  std::vector<bool> reported(forms.size());
  for (const engine::MachineOptions& options : configurations()) {
    Engine engine(options, module);
    for (size_t i = 0; i < forms.size(); ++i) {
      if (reported[i]) continue;
      std::vector<uint64_t> buffer = make_buffer(forms[i]);
      const auto answer = recording.find(key_of(forms[i], buffer));
      Complaint complaint = answer == recording.end() ? "it has no recording" : engine.run(i, forms[i], buffer);
      if (!complaint) complaint = compare(forms[i], buffer, answer->second);
      if (!complaint) continue;
      reported[i] = true;
      disagreements.push_back(fmt::format("{} [vector path {}{}]: {}", forms[i].text,
                                          static_cast<int>(options.vector_path),
                                          options.tracks_definedness ? ", shadows" : "", *complaint));
    }
  }
  return disagreements;
}

std::vector<std::string> refusals(const std::vector<Form>& forms) {
  Engine engine({}, ptx::parse(make_module(forms)));
  std::vector<std::string> messages;
  for (size_t i = 0; i < forms.size(); ++i) {
    std::vector<uint64_t> buffer = make_buffer(forms[i]);
    messages.push_back(engine.run(i, forms[i], buffer).value_or(""));
  }
  return messages;
}

}  // namespace warpwise::conformance
