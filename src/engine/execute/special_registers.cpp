#include "engine/execute/special_registers.hpp"

#include "engine/execute/grid.hpp"

namespace warpwise::engine {
namespace {

using device::Dim3;
using enum SpecialRegister::Varies;

template <uint32_t Dim3::*Axis>
uint64_t thread_index(const Block& block, uint32_t thread) {
  return block.grid->config.block.position(thread).*Axis;
}
template <uint32_t Dim3::*Axis>
uint64_t block_index(const Block& block, uint32_t) {
  return block.grid->config.grid.position(block.index).*Axis;
}
template <Dim3 LaunchConfig::*Extent, uint32_t Dim3::*Axis>
uint64_t extent(const Block& block, uint32_t) {
  return block.grid->config.*Extent.*Axis;
}
template <uint32_t Dim3::*Axis>
uint64_t cluster_extent(const Block& block, uint32_t) {
  return block.grid->cluster_shape.*Axis;
}
template <uint32_t Dim3::*Axis>
uint64_t index_in_cluster(const Block& block, uint32_t) {
  return block.grid->cluster_shape.position(block.rank).*Axis;
}
template <uint32_t Dim3::*Axis>
uint64_t cluster_index(const Block& block, uint32_t) {
  return block_index<Axis>(block, 0) / cluster_extent<Axis>(block, 0);
}
template <uint32_t Dim3::*Axis>
uint64_t clusters(const Block& block, uint32_t) {
  return block.grid->config.grid.*Axis / cluster_extent<Axis>(block, 0);
}
uint64_t is_explicit_cluster(const Block& block, uint32_t) {
  return block.grid->config.cluster || required_cluster(*block.kernel.entry) ? 1 : 0;
}
template <uint64_t Value>
uint64_t fixed(const Block&, uint32_t) {
  return Value;
}
// The lanes below this thread's, its own, and those above.
template <bool Below, bool Own, bool Above>
uint64_t lane_mask(const Block&, uint32_t thread) {
  const unsigned lane = thread % kLanes;
  return (Below ? lanes_below(lane) : 0) | (Own ? lane_bit(lane) : 0) | (Above ? ~lanes_below(lane + 1) : 0);
}
// Cooperative groups find the grid's barrier through two of the driver's registers.
template <unsigned Shift>
uint64_t workspace(const Block& block, uint32_t) {
  return block.grid->workspace != nullptr ? static_cast<uint32_t>(block.grid->workspace->address >> Shift) : 0;
}

// Without a cluster launch, each block is a cluster of its own.
constexpr SpecialRegister kSpecialRegisters[] = {
    {"%tid.x", kByThread, thread_index<&Dim3::x>},
    {"%tid.y", kByThread, thread_index<&Dim3::y>},
    {"%tid.z", kByThread, thread_index<&Dim3::z>},
    {"%ctaid.x", kByBlock, block_index<&Dim3::x>},
    {"%ctaid.y", kByBlock, block_index<&Dim3::y>},
    {"%ctaid.z", kByBlock, block_index<&Dim3::z>},
    {"%ntid.x", kByLaunch, extent<&LaunchConfig::block, &Dim3::x>},
    {"%ntid.y", kByLaunch, extent<&LaunchConfig::block, &Dim3::y>},
    {"%ntid.z", kByLaunch, extent<&LaunchConfig::block, &Dim3::z>},
    {"%nctaid.x", kByLaunch, extent<&LaunchConfig::grid, &Dim3::x>},
    {"%nctaid.y", kByLaunch, extent<&LaunchConfig::grid, &Dim3::y>},
    {"%nctaid.z", kByLaunch, extent<&LaunchConfig::grid, &Dim3::z>},
    {"%laneid", kByThread, [](const Block&, uint32_t thread) -> uint64_t { return thread % kLanes; }},
    {"%warpid", kByThread, [](const Block&, uint32_t thread) -> uint64_t { return thread / kLanes; }},
    {"%nwarpid", kByLaunch, fixed<64>},
    {"%lanemask_eq", kByThread, lane_mask<false, true, false>},
    {"%lanemask_lt", kByThread, lane_mask<true, false, false>},
    {"%lanemask_le", kByThread, lane_mask<true, true, false>},
    {"%lanemask_gt", kByThread, lane_mask<false, false, true>},
    {"%lanemask_ge", kByThread, lane_mask<false, true, true>},
    {"%smid", kByBlock, [](const Block& b, uint32_t) -> uint64_t { return b.index % b.grid->config.multiprocessors; }},
    {"%nsmid", kByLaunch, [](const Block& b, uint32_t) -> uint64_t { return b.grid->config.multiprocessors; }},
    {"%gridid", kByLaunch, [](const Block& b, uint32_t) -> uint64_t { return b.grid->start_ticks; }},
    {"%dynamic_smem_size", kByLaunch,
     [](const Block& b, uint32_t) -> uint64_t { return b.grid->config.dynamic_shared_bytes; }},
    {"%total_smem_size", kByLaunch,
     [](const Block& b, uint32_t) -> uint64_t {
       return b.kernel.static_shared_bytes + b.grid->config.dynamic_shared_bytes;
     }},
    {"%envreg1", kByLaunch, workspace<32>},
    {"%envreg2", kByLaunch, workspace<0>},
    {"%is_explicit_cluster", kByLaunch, is_explicit_cluster},
    {"%cluster_ctarank", kByBlock, [](const Block& b, uint32_t) -> uint64_t { return b.rank; }},
    {"%cluster_nctarank", kByLaunch, [](const Block& b, uint32_t) { return b.grid->cluster_shape.volume(); }},
    {"%cluster_ctaid.x", kByBlock, index_in_cluster<&Dim3::x>},
    {"%cluster_ctaid.y", kByBlock, index_in_cluster<&Dim3::y>},
    {"%cluster_ctaid.z", kByBlock, index_in_cluster<&Dim3::z>},
    {"%cluster_nctaid.x", kByLaunch, cluster_extent<&Dim3::x>},
    {"%cluster_nctaid.y", kByLaunch, cluster_extent<&Dim3::y>},
    {"%cluster_nctaid.z", kByLaunch, cluster_extent<&Dim3::z>},
    {"%clusterid.x", kByBlock, cluster_index<&Dim3::x>},
    {"%clusterid.y", kByBlock, cluster_index<&Dim3::y>},
    {"%clusterid.z", kByBlock, cluster_index<&Dim3::z>},
    {"%nclusterid.x", kByLaunch, clusters<&Dim3::x>},
    {"%nclusterid.y", kByLaunch, clusters<&Dim3::y>},
    {"%nclusterid.z", kByLaunch, clusters<&Dim3::z>},
};

}  // namespace

std::span<const SpecialRegister> special_registers() { return kSpecialRegisters; }

}  // namespace warpwise::engine
