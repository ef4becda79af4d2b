#include "engine/decode/grid_sync.hpp"

#include <algorithm>

#include "ptx/parser.hpp"

namespace warpwise::engine {
namespace {

// The handle is the grid's workspace, which only a cooperative launch has. One thread of each block draws a ticket from
// a counter there, and waits until the counter has reached the next multiple of the number of blocks.
constexpr std::string_view kSource = R"(
.version 7.0
.target sm_70
.address_size 64

.weak .func (.param .b64 handle) cudaCGGetIntrinsicHandle(.param .b32 scope) {
  .reg .b32 %low, %high;
  .reg .b64 %workspace;
  mov.u32 %low, %envreg2;
  mov.u32 %high, %envreg1;
  mov.b64 %workspace, {%low, %high};
  st.param.b64 [handle], %workspace;
  ret;
}

.weak .func (.param .b32 status) cudaCGSynchronize(.param .b64 handle, .param .b32 flags) {
  .reg .pred %p;
  .reg .b32 %x, %y, %z;
  .reg .b64 %counter, %blocks, %ticket, %round, %seen;
  ld.param.b64 %counter, [handle];
  setp.eq.u64 %p, %counter, 0;
  @%p trap;
  barrier.sync 0;
  mov.u32 %x, %tid.x;
  mov.u32 %y, %tid.y;
  mov.u32 %z, %tid.z;
  or.b32 %x, %x, %y;
  or.b32 %x, %x, %z;
  setp.ne.u32 %p, %x, 0;
  @%p bra DONE;
  mov.u32 %x, %nctaid.x;
  mov.u32 %y, %nctaid.y;
  mov.u32 %z, %nctaid.z;
  mul.lo.u32 %y, %y, %z;
  mul.wide.u32 %blocks, %x, %y;
  atom.global.add.release.gpu.u64 %ticket, [%counter+8], 1;
  div.u64 %round, %ticket, %blocks;
  mad.lo.u64 %ticket, %round, %blocks, %blocks;
WAIT:
  ld.global.acquire.gpu.u64 %seen, [%counter+8];
  setp.lt.u64 %p, %seen, %ticket;
  @%p bra WAIT;
DONE:
  barrier.sync 0;
  st.param.b32 [status], 0;
  ret;
}
)";

}  // namespace

void supply_grid_sync(std::vector<ptx::Module>& modules) {
  const auto needs_it = [](const ptx::Module& module) {
    return std::ranges::any_of(module.functions, [](const ptx::Function& function) {
      return !function.defined && function.name == "cudaCGGetIntrinsicHandle";
    });
  };
  if (std::ranges::any_of(modules, needs_it)) modules.push_back(ptx::parse(kSource));
}

}  // namespace warpwise::engine
