#include "front/python/wording.hpp"

#include <algorithm>
#include <array>
#include <span>

namespace warpwise::python {
namespace {

using enum report::Kind;
using report::Finding;

// The first entry of the finding's kind whose cue is in its message or its help replaces the help.
struct Help {
  report::Kind kind;
  std::string_view cue, text;
};

constexpr Help kTritonHelp[] = {
    {kOutOfBounds, "null pointer", "a tensor without elements has no memory: skip the launch, or pass `mask=`"},
    {kOutOfBounds, "negative", "the offset is negative: exclude it with `mask=`, or use tl.int64 if it overflows"},
    {kOutOfBounds, "",
     "pass `mask=` to the tl.load or tl.store, so that offsets past the end are left out; for a tensor that is not "
     "contiguous, use its strides or call .contiguous()"},
    {kRace, "equal values", "the result is right on today's GPUs; use `mask=` so that each element is stored once"},
    {kRace, "different blocks",
     "programs run in no set order: use tl.atomic_add or another atomic, give each program elements of its own, or "
     "write to a second tensor"},
    {kRace, "",
     "the elements of a tile belong to different threads: put tl.debug_barrier() between the two accesses, or use "
     "tl.atomic_add if offsets repeat"},
    {kUninitialized, "never assigned", "give the masked tl.load a value for what it leaves out, with `other=`"},
    {kUninitialized, "launched with",
     "write every element: round the grid up with triton.cdiv, and check the store's `mask=`; or start from "
     "torch.zeros"},
    {kUnwrittenOutput, "launched with",
     "write every element: round the grid up with triton.cdiv, and check the store's `mask=`; or start from "
     "torch.zeros"},
    {kPrecisionLoss, "",
     "accumulate in a wider type, with .to(tl.float32) or tl.float64, or rearrange the formula so that it does not "
     "subtract nearly equal numbers"},
    {kUncoalesced, "",
     "let the tile's last axis run along the tensor's contiguous dimension; if it does, make sizes and strides "
     "multiples of 16, so that Triton can use wide accesses"},
    {kSpill, "", "use a smaller tile, or more warps with `num_warps=`"},
    {kLowOccupancy, "", "try a smaller tile, or other values of `num_warps=` and `num_stages=`, with triton.autotune"},
    {kSlowDouble, "", "keep the values in tl.float32"},
};

constexpr Help kNumbaHelp[] = {
    {kOutOfBounds, "element count", "compare the index with the array's `size` or `shape` before using it"},
    {kOutOfBounds, "third parameter", "give the launch more shared memory: kernel[blocks, threads, stream, bytes]"},
    {kUninitialized, "fresh device memory",
     "cuda.device_array does not clear its memory: write every element first, or upload zeros with cuda.to_device"},
    {kMissingSync, "Event", "have the later stream wait for the earlier one with a cuda.event(), or use one stream"},
    {kMissingSync, "", "call cuda.synchronize(), or the stream's synchronize(), first"},
};

constexpr Help kCupyHelp[] = {
    {kOutOfBounds, "element count",
     "compare the index with the array's `size`, and check its dtype and that it is contiguous"},
    {kUninitialized, "fresh device memory",
     "cupy.empty does not clear its memory: write every element first, or use cupy.zeros"},
    {kMissingSync, "Event", "call `later.wait_event(earlier.record())` between the two, or use one stream"},
    {kMissingSync, "", "call the stream's synchronize() first"},
};

constexpr Help kTorchHelp[] = {
    {kOutOfBounds, "element count",
     "compare the index with the tensor's numel(), and check its dtype and that it is contiguous"},
    {kUninitialized, "fresh device memory",
     "torch.empty does not clear its memory: write every element first, or use torch.zeros"},
    {kUninitialized, "builds on",
     "torch.empty does not clear its memory: write every element first, or use torch.zeros"},
    {kUnwrittenOutput, "no kernel was given",
     "torch.empty does not clear its memory: write every element first, or use torch.zeros"},
    {kUseAfterFree, "", "keep a reference to the tensor for as long as its address is in use"},
    {kMissingSync, "Event",
     "call `later.wait_stream(earlier)` between the two; an extension must launch on "
     "c10::cuda::getCurrentCUDAStream()"},
    {kMissingSync, "", "call torch.cuda.synchronize() first, or leave out `non_blocking=True`"},
};

using Term = std::pair<std::string_view, std::string_view>;

constexpr Term kNumbaTerms[] = {{"__syncthreads()", "cuda.syncthreads()"},
                                {"__syncwarp()", "cuda.syncwarp()"},
                                {"__threadfence()", "cuda.threadfence()"},
                                {"__ballot_sync", "cuda.ballot_sync"},
                                {"gridDim.x * blockDim.x", "cuda.gridsize(1)"},
                                {"blockIdx.x * blockDim.x + threadIdx.x", "cuda.grid(1)"},
                                {"(n + threads - 1) / threads", "(n + threads - 1) // threads"},
                                {"use an atomic", "use cuda.atomic"}};

constexpr Term kTritonTerms[] = {{"different blocks", "different programs"}, {"block (", "program ("}};

// What the arguments of a framework's own kernel can cause.
constexpr std::array kCausedByArguments = {kOutOfBounds,   kMisaligned,      kUseAfterFree, kHostPointer, kHang,
                                           kUninitialized, kUnwrittenOutput, kMissingSync,  kApiMisuse};
// Triton's compiler chooses the threads, the shared memory and the widths of accesses.
constexpr std::array kTritonsChoices = {kDivergence,  kBankConflict, kConstantSerialized, kPartialWarp,
                                        kSmallBlocks, kLowReuse,     kNarrowAccess,       kDeadKernel};

bool contains(std::string_view text, std::string_view part) { return text.find(part) != std::string_view::npos; }
bool is_among(const auto& kinds, report::Kind kind) { return std::ranges::find(kinds, kind) != kinds.end(); }

// To reduce a tile or change its layout, several threads that hold copies of an element store it to shared memory.
bool is_tritons_choice(const Finding& finding) {
  const bool two_stores = contains(finding.message, "equal values") || contains(finding.message, "write and write");
  return is_among(kTritonsChoices, finding.kind) ||
         (finding.kind == kRace && two_stores && contains(finding.message, "shared memory"));
}

void replace_terms(std::string& text, std::span<const Term> terms) {
  for (const auto& [from, to] : terms) {
    for (size_t at = text.find(from); at != std::string::npos; at = text.find(from, at + to.size()))
      text.replace(at, from.size(), to);
  }
}

bool replace_help(Finding& finding, std::span<const Help> table) {
  const auto fits = [&](const Help& help) {
    const auto has_cue = [&](const report::Note& note) { return contains(note.text, help.cue); };
    return help.kind == finding.kind && (contains(finding.message, help.cue) || contains(finding.help, help.cue) ||
                                         std::ranges::any_of(finding.notes, has_cue));
  };
  const auto help = std::ranges::find_if(table, fits);
  if (help != table.end()) finding.help = help->text;
  return help != table.end();
}

std::span<const Help> host_help(Stack stack) {
  if (stack == Stack::kNumba) return kNumbaHelp;
  return stack == Stack::kCupy ? std::span<const Help>(kCupyHelp) : kTorchHelp;
}

// Numba's shared arrays have no names of the user's.
void hide_generated_names(std::string& text) {
  constexpr std::string_view kGenerated = "shared variable `_cudapy_smem";
  if (const size_t at = text.find(kGenerated); at != std::string::npos)
    text.replace(at, text.find('`', at + kGenerated.size()) + 1 - at, "a shared array");
}

void add_launch(Finding& finding, const report::Location& launch) {
  const auto is_launch = [&](const report::Location& at) { return at.line == launch.line && at.file == launch.file; };
  const auto notes_launch = [&](const report::Note& note) {
    return contains(note.text, "launched") && note.location && is_launch(*note.location);
  };
  if (std::ranges::none_of(finding.locations, is_launch) && std::ranges::none_of(finding.notes, notes_launch))
    finding.notes.insert(finding.notes.begin(), {"launched at", launch});
}

}  // namespace

KernelDescription Wording::description_of(const std::string& kernel) const {
  if (const auto known = kernels_.find(kernel); known != kernels_.end()) return known->second;
  const bool of_cupy = host_ == Stack::kCupy && (kernel.starts_with("cub::") || kernel.starts_with("thrust::"));
  return {kernel, host_ == Stack::kNumba ? Stack::kCupy : host_, of_cupy};
}

std::optional<KernelDescription> Wording::rename_kernels(std::string& text) const {
  std::optional<KernelDescription> named;
  for (size_t open = text.find('`'); open != std::string::npos;) {
    size_t close = text.find('`', open + 1);
    if (close == std::string::npos) break;
    if (const auto known = kernels_.find(text.substr(open + 1, close - open - 1)); known != kernels_.end()) {
      named = known->second;
      text.replace(open + 1, close - open - 1, named->name);
      close = open + 1 + named->name.size();
    }
    open = text.find('`', close + 1);
  }
  return named;
}

bool Wording::translate(Finding& finding, const std::optional<report::Location>& launch) const {
  if (finding.kind == kLeak) return false;
  std::optional<KernelDescription> kernel;
  if (finding.kernel) {
    kernel = description_of(*finding.kernel);
    if (kernel->of_framework && !is_among(kCausedByArguments, finding.kind)) return false;
    if (kernel->stack == Stack::kTriton && is_tritons_choice(finding)) return false;
    finding.kernel = kernel->name;
    if (launch && finding.severity != report::Severity::kNote) add_launch(finding, *launch);
  }
  rename_kernels(finding.message);
  hide_generated_names(finding.message);
  for (report::Location& location : finding.locations) rename_kernels(location.label);
  for (report::Note& note : finding.notes) {
    if (auto named = rename_kernels(note.text)) kernel = std::move(named);
  }

  const Stack stack = kernel ? kernel->stack : host_;
  if (kernel && kernel->of_framework && finding.kind == kOutOfBounds) {
    finding.help = "the kernel is the framework's own: check the indices, shapes and strides that it is given";
  } else if (stack != Stack::kTriton || !replace_help(finding, kTritonHelp)) {
    replace_help(finding, host_help(stack));
  }
  if (stack == Stack::kNumba) replace_terms(finding.help, kNumbaTerms);
  if (stack == Stack::kTriton) {
    replace_terms(finding.message, kTritonTerms);
    replace_terms(finding.threads, kTritonTerms);
    for (report::Location& location : finding.locations) replace_terms(location.label, kTritonTerms);
  }
  return true;
}

void Wording::translate(report::Failure& failure) const {
  rename_kernels(failure.message);
  if (host_ != Stack::kTorch || !failure.unsupported) return;
  if (contains(failure.message, "tcgen05")) {
    failure.help = "Triton chose this instruction for tl.dot on this device: run with `--device h100`";
  } else if (contains(failure.message, "at::native")) {
    failure.help = "this kernel is PyTorch's own, and was reached without going through one of its operators";
  } else if (contains(failure.message, "no PTX")) {
    failure.help =
        "rebuild the extension: TORCH_CUDA_ARCH_LIST=\"8.0+PTX\" NVCC_APPEND_FLAGS=-lineinfo pip install "
        "--no-build-isolation --no-cache-dir --no-deps --force-reinstall --no-binary :all: PACKAGE";
  }
}

}  // namespace warpwise::python
