#include "kernel.hpp"

#include <fmt/core.h>

#include <map>

namespace warpwise::conformance {
namespace {

constexpr uint32_t kCellBytes = 128;

constexpr const char* kModuleStart = R"(.version 8.8
.target sm_90a
.address_size 64
.file 1 "form"
.const .align 8 .u32 table[4] = {0x01020304, 0x8899AABB, 0xF0E0D0C0, 0x40091EB8};
.global .align 128 .b8 tensor_map[128];
.func (.param .b32 product) triple(.param .b32 factor) {
  .reg .b32 %r;
  ld.param.b32 %r, [factor];
  mul.lo.u32 %r, %r, 3;
  st.param.b32 [product], %r;
  ret;
}
)";

constexpr const char* kKernelStart = R"(
  .reg .b32 %r<8>, %lane, %thread, %case, %word;
  .reg .b64 %rd<4>, %buffer, %slot, %global, %global_tile, %shared, %shared_tile, %local, %low, %high;
  .reg .pred %p<4>;
  .reg .b128 %q<2>;
  ld.param.u64 %buffer, [buffer];
  cvta.to.global.u64 %buffer, %buffer;
  mov.u32 %lane, %laneid;
  mov.u32 %thread, %tid.x;
  mov.u32 %case, %ctaid.x;
  mov.u32 %word, %ntid.x;
  mad.lo.u32 %case, %case, %word, %thread;
  mad.wide.u32 %slot, %case, 8, %buffer;
)";

bool mentions(const Form& form, const char* name) { return form.code.find(name) != std::string::npos; }
bool uses_cells(const Form& form) {
  return mentions(form, "%global") || mentions(form, "%shared") || mentions(form, "%local");
}

std::string copy_cell(const char* space) {
  std::string code;
  for (uint32_t offset = 0; offset < kCellBytes; offset += 16) {
    code += fmt::format(
        "  ld.global.v2.b64 {{%low, %high}}, [%global+{1}];\n  st.{0}.v2.b64 [%{0}+{1}], {{%low, %high}};\n", space,
        offset);
  }
  return code;
}

std::string set_up_cells(const Form& form) {
  std::string code = fmt::format(R"(  mad.wide.u32 %global, %case, {0}, %buffer;
  add.u64 %global, %global, {1};
  mad.wide.s32 %global_tile, %thread, -{0}, %global;
)",
                                 kCellBytes, (form.outputs.size() + form.inputs.size()) * form.cases * 8);
  if (mentions(form, "%shared")) {
    code += fmt::format(R"(  .shared .align 1024 .b8 tile[{}];
  mov.u64 %shared_tile, tile;
  mad.wide.u32 %shared, %thread, {}, %shared_tile;
{}  bar.sync 0;
)",
                        kCellBytes * form.threads, kCellBytes, copy_cell("shared"));
  }
  if (mentions(form, "%local")) {
    code +=
        fmt::format("  .local .align 16 .b8 cell[{}];\n  mov.u64 %local, cell;\n{}", kCellBytes, copy_cell("local"));
  }
  return code;
}

std::string load_input(Value value, size_t index, size_t offset) {
  if (value.is_predicate()) {
    return fmt::format("  .reg .pred %in{0};\n  ld.global.b32 %word, [%slot+{1}];\n  setp.ne.b32 %in{0}, %word, 0;\n",
                       index, offset);
  }
  return fmt::format("  .reg .b{2} %in{0};\n  ld.global.b{2} %in{0}, [%slot+{1}];\n", index, offset,
                     value.register_bits());
}

std::string clear_output(Value value, size_t index) {
  const std::string type = value.is_predicate() ? "pred" : fmt::format("b{}", value.register_bits());
  return fmt::format("  .reg .{1} %out{0};\n  mov.{1} %out{0}, 0;\n", index, type);
}

std::string store_output(Value value, size_t index, size_t offset) {
  if (value.is_predicate()) {
    return fmt::format("  selp.b32 %word, 1, 0, %out{};\n  st.global.b32 [%slot+{}], %word;\n", index, offset);
  }
  return fmt::format("  st.global.b{} [%slot+{}], %out{};\n", value.register_bits(), offset, index);
}

std::string make_kernel(const Form& form, const std::string& name) {
  const size_t column_bytes = form.cases * sizeof(uint64_t);
  std::string code = fmt::format(".visible .entry {}(.param .u64 buffer) ", name);
  if (form.cluster != 0) code += fmt::format(".explicitcluster .reqnctapercluster {}, 1, 1 ", form.cluster);
  code += fmt::format("{{{}", kKernelStart);
  if (uses_cells(form)) code += set_up_cells(form);
  for (size_t i = 0; i < form.inputs.size(); ++i) {
    code += load_input(form.inputs[i], i, (form.outputs.size() + i) * column_bytes);
  }
  for (size_t i = 0; i < form.outputs.size(); ++i) code += clear_output(form.outputs[i], i);
  code += fmt::format("  .loc 1 {} 1\n  {}\n  .loc 1 {} 1\n", kFormLine, form.code, kFormLine + 1);
  for (size_t i = 0; i < form.outputs.size(); ++i) code += store_output(form.outputs[i], i, i * column_bytes);
  return code + "  ret;\n}\n";
}

}  // namespace

std::string kernel_name(size_t index) { return fmt::format("form{}", index); }

std::string make_module(std::span<const Form> forms) {
  std::string text = kModuleStart;
  for (size_t i = 0; i < forms.size(); ++i) text += make_kernel(forms[i], kernel_name(i));
  return text;
}

std::vector<uint64_t> make_buffer(const Form& form) {
  static std::map<std::pair<std::vector<Value>, uint32_t>, std::vector<uint64_t>> known_operands;
  const auto [operands, is_new] = known_operands.try_emplace({form.inputs, form.cases});
  if (is_new) operands->second = make_operands(form.inputs, form.cases);

  std::vector<uint64_t> buffer(output_words(form));
  buffer.insert(buffer.end(), operands->second.begin(), operands->second.end());
  if (uses_cells(form)) {
    const std::vector<uint64_t> noise = make_noise(form.cases * kCellBytes / sizeof(uint64_t));
    buffer.insert(buffer.end(), noise.begin(), noise.end());
  }
  return buffer;
}

}  // namespace warpwise::conformance
