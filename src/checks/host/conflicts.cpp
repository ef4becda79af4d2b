#include "checks/host/conflicts.hpp"

#include <fmt/core.h>

#include "checks/host/pointers.hpp"
#include "engine/execute/fault.hpp"
#include "report/host_site.hpp"

namespace warpwise::checks::host {
namespace {

using Entry = PendingUses::Entry;

// On an H100, no kernel has been seen to overtake an upload of up to this size.
constexpr uint64_t kPromptUploadBytes = 64 << 10;

std::string actor(const Activity& activity) {
  return activity.kernel != nullptr ? fmt::format("kernel `{}`", activity.kernel->name) : std::string(activity.call);
}

void add_side(report::Finding& finding, const Activity& activity, const Use& use, std::string_view when) {
  const auto lines = use.site != nullptr ? use.site->user_lines() : std::vector<report::Location>{};
  if (auto location = lines.empty() ? resolve(activity.site) : lines.front()) {
    location->label = fmt::format("{}{}", when, use.writes ? "write" : "read");
    finding.locations.push_back(*location);
  }
  if (!lines.empty()) add_note(finding, actor(activity) + " was launched at", activity.site);
  if (activity.stream.empty()) {
    const auto created = resolve(activity.stream_site);
    finding.notes.push_back({fmt::format("{} runs in stream {}{}", actor(activity), activity.stream_number,
                                         created ? ", the stream created at" : ""),
                             created});
  } else {
    finding.notes.push_back({fmt::format("{} runs in {}", actor(activity), activity.stream)});
  }
}

void add_side(report::Finding& finding, const Entry& entry, std::string_view when) {
  add_side(finding, *entry.activity, entry.use, when);
  if (entry.folded)
    finding.notes.push_back({"it may also have been a later operation of the same kind in that stream"});
}

std::string stream_advice(const Activity& later, const Activity& earlier) {
  if (earlier.staged_bytes != 0) {
    return fmt::format(
        "{} from pageable memory can return before the data has arrived: upload with cudaMemcpyAsync in the stream of "
        "{}, or call cudaDeviceSynchronize after the upload",
        earlier.call, actor(later));
  }
  if (later.stream == kGraphBranch || earlier.stream == kGraphBranch) {
    return "make one node of the graph depend on the other; while capturing, use cudaEventRecord and "
           "cudaStreamWaitEvent";
  }
  const bool involves_default = later.stream == kDefaultStream || earlier.stream == kDefaultStream;
  return fmt::format("{}record an event after {} and pass it to cudaStreamWaitEvent before {}, or use one stream",
                     involves_default ? "a non-blocking stream is not ordered with the default stream: " : "",
                     actor(earlier), actor(later));
}

}  // namespace

report::Finding between_streams(const Activity& activity, const Use& use, const Entry& earlier, uint64_t offset) {
  report::Finding finding{.kind = report::Kind::kMissingSync};
  finding.message = fmt::format("{} {} {} while {} may still be {} it in another stream", actor(activity),
                                use.writes ? "writes" : "reads", describe(*use.allocation), actor(*earlier.activity),
                                earlier.use.writes ? "writing" : "reading");
  if (activity.kernel != nullptr) finding.kernel = activity.kernel->name;
  add_side(finding, activity, use, "");
  add_side(finding, earlier, "unordered ");
  add_note(finding, fmt::format("both touch byte {} of the memory allocated at", offset), use.allocation->allocated_at);
  finding.help = stream_advice(activity, *earlier.activity);
  if (const uint64_t staged = earlier.activity->staged_bytes; staged != 0 && staged <= kPromptUploadBytes) {
    finding.severity = report::Severity::kNote;
    finding.notes.push_back({"in practice an upload of up to 64 KiB arrives in time, but CUDA does not promise that"});
  }
  return finding;
}

report::Finding against_host(bool writes, const Entry& pending, uint64_t offset) {
  const engine::Allocation& allocation = *pending.use.allocation;
  report::Finding finding{.kind = report::Kind::kMissingSync};
  finding.message =
      fmt::format("the host {} {} while {} may still be {} it", writes ? "writes" : "reads", describe(allocation),
                  actor(*pending.activity), pending.use.writes ? "writing" : "reading");
  if (auto location = report::capture_host_site()()) {
    location->label = writes ? "write" : "read";
    finding.locations.push_back(*location);
  }
  add_side(finding, pending, "unfinished ");
  add_note(finding, fmt::format("both touch byte {} of the memory allocated at", offset), allocation.allocated_at);
  finding.help = fmt::format(
      "{} returns before its work is done: call cudaStreamSynchronize or cudaDeviceSynchronize "
      "first",
      pending.activity->kernel != nullptr ? "a launch" : pending.activity->call);
  return finding;
}

report::Finding equal_stores(const Activity& activity, const Use& use, const Entry& earlier, uint64_t offset) {
  report::Finding finding = between_streams(activity, use, earlier, offset);
  finding.severity = report::Severity::kNote;
  finding.message = fmt::format("{} and {} write the same values to {} from different streams",
                                actor(*earlier.activity), actor(activity), describe(*use.allocation));
  finding.help = "that is harmless while the values agree; otherwise " + finding.help;
  return finding;
}

report::Finding before_dependency(const Activity& activity, const Use& use, const Entry& earlier, uint64_t offset) {
  report::Finding finding = between_streams(activity, use, earlier, offset);
  finding.message = fmt::format("{} may start early, and {} {} without waiting for {}, which {} it", actor(activity),
                                use.writes ? "writes" : "reads", describe(*use.allocation), actor(*earlier.activity),
                                earlier.use.writes ? "writes" : "reads");
  finding.help =
      "call cudaGridDependencySynchronize() before this access, or launch without "
      "cudaLaunchAttributeProgrammaticStreamSerialization";
  return finding;
}

report::Finding freed_in_use(const Entry& pending) {
  report::Finding finding{.kind = report::Kind::kMissingSync};
  finding.message = fmt::format("frees {} of a pool while {} may still be {} it", describe(*pending.use.allocation),
                                actor(*pending.activity), pending.use.writes ? "writing" : "reading");
  add_side(finding, pending, "unfinished ");
  add_note(finding, "allocated at", pending.use.allocation->allocated_at);
  finding.help = "call cudaFreeAsync in that stream: cudaFree does not wait when the memory came from cudaMallocAsync";
  return finding;
}

}  // namespace warpwise::checks::host
