// Graph nodes
#include <bit>

#include "core/graph.hpp"
#include "front/cudart/commands.hpp"

using namespace warpwise::cudart;

namespace {

// The runtime has two structures with the same members for most kinds of node.
KernelLaunch kernel_of(Call& call, const auto& parameters) {
  return prepare_launch(call, call.device_or_first(),
                        launch_call(parameters.func, parameters.gridDim, parameters.blockDim, parameters.kernelParams,
                                    parameters.sharedMemBytes, parameters.extra));
}

Fill fill_of(const auto& parameters) {
  const unsigned element = parameters.elementSize;
  require(element == 1 || element == 2 || element == 4, "is given an element size other than 1, 2 or 4");
  return {{address_of(parameters.dst), parameters.pitch},
          {parameters.width * element, parameters.height},
          parameters.value,
          element};
}

HostCall host_call_of(const auto& parameters) { return {&given(parameters.fn), parameters.userData}; }

AllocateMemory allocation_of(Call& call, auto& parameters) {
  Device& device = call.device(parameters.poolProps.location.id);
  auto buffer = call.process.buffers.allocate(*device.primary, Family::kDevice, warpwise::engine::MemoryKind::kDevice,
                                              parameters.bytesize, call.site());
  buffer->pool = device.heap.graph_pool;
  parameters.dptr = pointer_to(buffer->allocation.address);
  return {std::move(buffer)};
}

ChildGraph child_of(Call& call, cudaGraph_t graph) { return {call.find<Graph>(graph)->clone()}; }

Command command_of(Call& call, cudaGraphNodeParams& parameters) {
  switch (parameters.type) {
    case cudaGraphNodeTypeEmpty:
      return Nothing{};
    case cudaGraphNodeTypeKernel:
      return kernel_of(call, parameters.kernel);
    case cudaGraphNodeTypeMemcpy:
      return copy_3d(call, parameters.memcpy.copyParams);
    case cudaGraphNodeTypeMemset:
      return fill_of(parameters.memset);
    case cudaGraphNodeTypeHost:
      return host_call_of(parameters.host);
    case cudaGraphNodeTypeGraph:
      return child_of(call, parameters.graph.graph);
    case cudaGraphNodeTypeWaitEvent:
      return WaitEvent{call.find<Event>(parameters.eventWait.event)};
    case cudaGraphNodeTypeEventRecord:
      return RecordEvent{call.find<Event>(parameters.eventRecord.event)};
    case cudaGraphNodeTypeMemAlloc:
      return allocation_of(call, parameters.alloc);
    case cudaGraphNodeTypeMemFree:
      return FreeMemory{address_of(parameters.free.dptr)};
    case cudaGraphNodeTypeConditional:
      return conditional_of(call, parameters.conditional);
    default:
      unsupported("a semaphore node");
  }
}

void check(Call& call, const Command& command) {
  if (const auto* copy = std::get_if<Copy>(&command)) validate(call, *copy);
  if (const auto* fill = std::get_if<Fill>(&command)) validate(call, *fill);
}

void require_kind(bool matches) { require(matches, "is given a node of another kind"); }

template <class Kind>
Kind& command_in(Call& call, cudaGraphNode_t node) {
  auto* command = std::get_if<Kind>(&call.find<Node>(node)->command);
  require_kind(command != nullptr);
  return *command;
}

// Where a new node goes.
struct Place {
  cudaGraphNode_t* node;
  cudaGraph_t graph;
  const cudaGraphNode_t* after;
  size_t count;
};

void add(Call& call, const Place& place, Command command) {
  check(call, command);
  require(place.after != nullptr || place.count == 0, "is given a null array of dependencies");
  const std::vector<Handle> after(place.after, place.after + place.count);
  given(place.node) = call.find<Graph>(place.graph)->add(std::move(command), call.source(), after).handle();
}

void set(Call& call, cudaGraphNode_t handle, Command command) {
  Node& node = *call.find<Node>(handle);
  require_kind(node.command.index() == command.index());
  check(call, command);
  if (auto* launch = std::get_if<KernelLaunch>(&command)) {
    launch->cluster = std::get<KernelLaunch>(node.command).cluster;
    check_clusters(call.process, *launch);
  }
  node.command = std::move(command);
  node.source = call.source();
}

void set(Call& call, cudaGraphExec_t executable, cudaGraphNode_t original, Command command) {
  Node& node = call.find<Executable>(executable)->graph->copy_of(original);
  if (const auto* child = std::get_if<ChildGraph>(&command)) {
    Graph& current = *command_in<ChildGraph>(call, node.handle()).graph;
    require(!current.compare(*child->graph), "is given a graph of another shape");
    return current.update(*child->graph);
  }
  set(call, node.handle(), std::move(command));
}

}  // namespace

cudaError_t cudaGraphAddEmptyNode(cudaGraphNode_t* node, cudaGraph_t graph, const cudaGraphNode_t* after,
                                  size_t count) {
  return serve([&](Call& call) { add(call, {node, graph, after, count}, Nothing{}); });
}

cudaError_t cudaGraphAddNode(cudaGraphNode_t* node, cudaGraph_t graph, const cudaGraphNode_t* after,
                             const cudaGraphEdgeData* /*edges*/, size_t count, cudaGraphNodeParams* parameters) {
  return serve([&](Call& call) { add(call, {node, graph, after, count}, command_of(call, given(parameters))); });
}

cudaError_t cudaGraphNodeSetParams(cudaGraphNode_t node, cudaGraphNodeParams* parameters) {
  return serve([&](Call& call) { set(call, node, command_of(call, given(parameters))); });
}

cudaError_t cudaGraphExecNodeSetParams(cudaGraphExec_t executable, cudaGraphNode_t node,
                                       cudaGraphNodeParams* parameters) {
  return serve([&](Call& call) { set(call, executable, node, command_of(call, given(parameters))); });
}

cudaError_t cudaGraphAddKernelNode(cudaGraphNode_t* node, cudaGraph_t graph, const cudaGraphNode_t* after, size_t count,
                                   const cudaKernelNodeParams* parameters) {
  return serve([&](Call& call) { add(call, {node, graph, after, count}, kernel_of(call, given(parameters))); });
}

cudaError_t cudaGraphKernelNodeSetParams(cudaGraphNode_t node, const cudaKernelNodeParams* parameters) {
  return serve([&](Call& call) { set(call, node, kernel_of(call, given(parameters))); });
}

cudaError_t cudaGraphExecKernelNodeSetParams(cudaGraphExec_t executable, cudaGraphNode_t node,
                                             const cudaKernelNodeParams* parameters) {
  return serve([&](Call& call) { set(call, executable, node, kernel_of(call, given(parameters))); });
}

cudaError_t cudaGraphKernelNodeGetParams(cudaGraphNode_t node, cudaKernelNodeParams* parameters) {
  return serve([&](Call& call) {
    auto& [function, grid, block, shared_bytes, arguments, cooperative, named_by, cluster, dependent, runtime] =
        command_in<KernelLaunch>(call, node);
    std::vector<void*>& pointers = call.find<Node>(node)->argument_pointers;
    pointers.clear();
    for (const auto& parameter : function->kernel->parameters) pointers.push_back(arguments.data() + parameter.offset);
    given(parameters) = {const_cast<void*>(named_by),
                         {grid.x, grid.y, grid.z},
                         {block.x, block.y, block.z},
                         static_cast<unsigned>(shared_bytes),
                         pointers.data()};
  });
}

cudaError_t cudaGraphKernelNodeSetAttribute(cudaGraphNode_t node, cudaLaunchAttributeID id,
                                            const cudaLaunchAttributeValue* value) {
  return serve([&](Call& call) {
    KernelLaunch& launch = command_in<KernelLaunch>(call, node);
    LaunchCall request{.cooperative = launch.cooperative, .cluster = launch.cluster};
    apply_attribute(id, given(value), request);
    KernelLaunch changed = launch;
    changed.cooperative = request.cooperative;
    changed.cluster = request.cluster;
    check_clusters(call.process, changed);
    launch = std::move(changed);
    call.find<Node>(node)->attributes[id] = std::bit_cast<Attributes::mapped_type>(*value);
  });
}

cudaError_t cudaGraphKernelNodeGetAttribute(cudaGraphNode_t node, cudaLaunchAttributeID id,
                                            cudaLaunchAttributeValue* value) {
  return serve([&](Call& call) {
    given(value) = std::bit_cast<cudaLaunchAttributeValue>(call.find<Node>(node)->attributes[id]);
  });
}

cudaError_t cudaGraphKernelNodeCopyAttributes(cudaGraphNode_t to, cudaGraphNode_t from) {
  return serve([&](Call& call) {
    command_in<KernelLaunch>(call, to).cooperative = command_in<KernelLaunch>(call, from).cooperative;
    command_in<KernelLaunch>(call, to).cluster = command_in<KernelLaunch>(call, from).cluster;
    call.find<Node>(to)->attributes = call.find<Node>(from)->attributes;
  });
}

cudaError_t cudaGraphAddMemcpyNode(cudaGraphNode_t* node, cudaGraph_t graph, const cudaGraphNode_t* after, size_t count,
                                   const cudaMemcpy3DParms* parameters) {
  return serve([&](Call& call) { add(call, {node, graph, after, count}, copy_3d(call, given(parameters))); });
}

cudaError_t cudaGraphMemcpyNodeSetParams(cudaGraphNode_t node, const cudaMemcpy3DParms* parameters) {
  return serve([&](Call& call) { set(call, node, copy_3d(call, given(parameters))); });
}

cudaError_t cudaGraphExecMemcpyNodeSetParams(cudaGraphExec_t executable, cudaGraphNode_t node,
                                             const cudaMemcpy3DParms* parameters) {
  return serve([&](Call& call) { set(call, executable, node, copy_3d(call, given(parameters))); });
}

cudaError_t cudaGraphAddMemcpyNode1D(cudaGraphNode_t* node, cudaGraph_t graph, const cudaGraphNode_t* after,
                                     size_t count, void* to, const void* from, size_t size, cudaMemcpyKind kind) {
  return serve([&](Call& call) { add(call, {node, graph, after, count}, linear_copy(to, from, size, kind)); });
}

cudaError_t cudaGraphMemcpyNodeSetParams1D(cudaGraphNode_t node, void* to, const void* from, size_t size,
                                           cudaMemcpyKind kind) {
  return serve([&](Call& call) { set(call, node, linear_copy(to, from, size, kind)); });
}

cudaError_t cudaGraphExecMemcpyNodeSetParams1D(cudaGraphExec_t executable, cudaGraphNode_t node, void* to,
                                               const void* from, size_t size, cudaMemcpyKind kind) {
  return serve([&](Call& call) { set(call, executable, node, linear_copy(to, from, size, kind)); });
}

cudaError_t cudaGraphAddMemcpyNodeToSymbol(cudaGraphNode_t* node, cudaGraph_t graph, const cudaGraphNode_t* after,
                                           size_t count, const void* symbol, const void* from, size_t size,
                                           size_t offset, cudaMemcpyKind kind) {
  return serve([&](Call& call) {
    add(call, {node, graph, after, count}, copy_to_symbol(call, symbol, from, size, offset, kind));
  });
}

cudaError_t cudaGraphMemcpyNodeSetParamsToSymbol(cudaGraphNode_t node, const void* symbol, const void* from,
                                                 size_t size, size_t offset, cudaMemcpyKind kind) {
  return serve([&](Call& call) { set(call, node, copy_to_symbol(call, symbol, from, size, offset, kind)); });
}

cudaError_t cudaGraphExecMemcpyNodeSetParamsToSymbol(cudaGraphExec_t executable, cudaGraphNode_t node,
                                                     const void* symbol, const void* from, size_t size, size_t offset,
                                                     cudaMemcpyKind kind) {
  return serve(
      [&](Call& call) { set(call, executable, node, copy_to_symbol(call, symbol, from, size, offset, kind)); });
}

cudaError_t cudaGraphAddMemcpyNodeFromSymbol(cudaGraphNode_t* node, cudaGraph_t graph, const cudaGraphNode_t* after,
                                             size_t count, void* to, const void* symbol, size_t size, size_t offset,
                                             cudaMemcpyKind kind) {
  return serve([&](Call& call) {
    add(call, {node, graph, after, count}, copy_from_symbol(call, to, symbol, size, offset, kind));
  });
}

cudaError_t cudaGraphMemcpyNodeSetParamsFromSymbol(cudaGraphNode_t node, void* to, const void* symbol, size_t size,
                                                   size_t offset, cudaMemcpyKind kind) {
  return serve([&](Call& call) { set(call, node, copy_from_symbol(call, to, symbol, size, offset, kind)); });
}

cudaError_t cudaGraphExecMemcpyNodeSetParamsFromSymbol(cudaGraphExec_t executable, cudaGraphNode_t node, void* to,
                                                       const void* symbol, size_t size, size_t offset,
                                                       cudaMemcpyKind kind) {
  return serve(
      [&](Call& call) { set(call, executable, node, copy_from_symbol(call, to, symbol, size, offset, kind)); });
}

cudaError_t cudaGraphMemcpyNodeGetParams(cudaGraphNode_t node, cudaMemcpy3DParms* parameters) {
  return serve([&](Call& call) { given(parameters) = parameters_of(command_in<Copy>(call, node)); });
}

cudaError_t cudaGraphAddMemsetNode(cudaGraphNode_t* node, cudaGraph_t graph, const cudaGraphNode_t* after, size_t count,
                                   const cudaMemsetParams* parameters) {
  return serve([&](Call& call) { add(call, {node, graph, after, count}, fill_of(given(parameters))); });
}

cudaError_t cudaGraphMemsetNodeSetParams(cudaGraphNode_t node, const cudaMemsetParams* parameters) {
  return serve([&](Call& call) { set(call, node, fill_of(given(parameters))); });
}

cudaError_t cudaGraphExecMemsetNodeSetParams(cudaGraphExec_t executable, cudaGraphNode_t node,
                                             const cudaMemsetParams* parameters) {
  return serve([&](Call& call) { set(call, executable, node, fill_of(given(parameters))); });
}

cudaError_t cudaGraphMemsetNodeGetParams(cudaGraphNode_t node, cudaMemsetParams* parameters) {
  return serve([&](Call& call) {
    const auto& [to, extent, value, element] = command_in<Fill>(call, node);
    given(parameters) = {pointer_to(to.address), to.pitch, value, element, extent.row_bytes / element, extent.rows};
  });
}

cudaError_t cudaGraphAddHostNode(cudaGraphNode_t* node, cudaGraph_t graph, const cudaGraphNode_t* after, size_t count,
                                 const cudaHostNodeParams* parameters) {
  return serve([&](Call& call) { add(call, {node, graph, after, count}, host_call_of(given(parameters))); });
}

cudaError_t cudaGraphHostNodeSetParams(cudaGraphNode_t node, const cudaHostNodeParams* parameters) {
  return serve([&](Call& call) { set(call, node, host_call_of(given(parameters))); });
}

cudaError_t cudaGraphExecHostNodeSetParams(cudaGraphExec_t executable, cudaGraphNode_t node,
                                           const cudaHostNodeParams* parameters) {
  return serve([&](Call& call) { set(call, executable, node, host_call_of(given(parameters))); });
}

cudaError_t cudaGraphHostNodeGetParams(cudaGraphNode_t node, cudaHostNodeParams* parameters) {
  return serve([&](Call& call) {
    given(parameters) = {command_in<HostCall>(call, node).function, command_in<HostCall>(call, node).argument};
  });
}

cudaError_t cudaGraphAddChildGraphNode(cudaGraphNode_t* node, cudaGraph_t graph, const cudaGraphNode_t* after,
                                       size_t count, cudaGraph_t child) {
  return serve([&](Call& call) { add(call, {node, graph, after, count}, child_of(call, child)); });
}

cudaError_t cudaGraphExecChildGraphNodeSetParams(cudaGraphExec_t executable, cudaGraphNode_t node, cudaGraph_t child) {
  return serve([&](Call& call) { set(call, executable, node, child_of(call, child)); });
}

cudaError_t cudaGraphChildGraphNodeGetGraph(cudaGraphNode_t node, cudaGraph_t* graph) {
  return serve([&](Call& call) { given(graph) = command_in<ChildGraph>(call, node).graph->handle(); });
}

cudaError_t cudaGraphAddEventRecordNode(cudaGraphNode_t* node, cudaGraph_t graph, const cudaGraphNode_t* after,
                                        size_t count, cudaEvent_t event) {
  return serve([&](Call& call) { add(call, {node, graph, after, count}, RecordEvent{call.find<Event>(event)}); });
}

cudaError_t cudaGraphEventRecordNodeSetEvent(cudaGraphNode_t node, cudaEvent_t event) {
  return serve([&](Call& call) { set(call, node, RecordEvent{call.find<Event>(event)}); });
}

cudaError_t cudaGraphExecEventRecordNodeSetEvent(cudaGraphExec_t executable, cudaGraphNode_t node, cudaEvent_t event) {
  return serve([&](Call& call) { set(call, executable, node, RecordEvent{call.find<Event>(event)}); });
}

cudaError_t cudaGraphEventRecordNodeGetEvent(cudaGraphNode_t node, cudaEvent_t* event) {
  return serve([&](Call& call) { given(event) = command_in<RecordEvent>(call, node).event->handle(); });
}

cudaError_t cudaGraphAddEventWaitNode(cudaGraphNode_t* node, cudaGraph_t graph, const cudaGraphNode_t* after,
                                      size_t count, cudaEvent_t event) {
  return serve([&](Call& call) { add(call, {node, graph, after, count}, WaitEvent{call.find<Event>(event)}); });
}

cudaError_t cudaGraphEventWaitNodeSetEvent(cudaGraphNode_t node, cudaEvent_t event) {
  return serve([&](Call& call) { set(call, node, WaitEvent{call.find<Event>(event)}); });
}

cudaError_t cudaGraphExecEventWaitNodeSetEvent(cudaGraphExec_t executable, cudaGraphNode_t node, cudaEvent_t event) {
  return serve([&](Call& call) { set(call, executable, node, WaitEvent{call.find<Event>(event)}); });
}

cudaError_t cudaGraphEventWaitNodeGetEvent(cudaGraphNode_t node, cudaEvent_t* event) {
  return serve([&](Call& call) { given(event) = command_in<WaitEvent>(call, node).event->handle(); });
}

cudaError_t cudaGraphAddMemAllocNode(cudaGraphNode_t* node, cudaGraph_t graph, const cudaGraphNode_t* after,
                                     size_t count, cudaMemAllocNodeParams* parameters) {
  return serve([&](Call& call) { add(call, {node, graph, after, count}, allocation_of(call, given(parameters))); });
}

cudaError_t cudaGraphMemAllocNodeGetParams(cudaGraphNode_t node, cudaMemAllocNodeParams* parameters) {
  return serve([&](Call& call) {
    const Buffer& buffer = *command_in<AllocateMemory>(call, node).buffer;
    given(parameters) = {.poolProps = {.allocType = cudaMemAllocationTypePinned,
                                       .location = {cudaMemLocationTypeDevice, buffer.device.ordinal}},
                         .bytesize = buffer.allocation.size,
                         .dptr = pointer_to(buffer.allocation.address)};
  });
}

cudaError_t cudaGraphAddMemFreeNode(cudaGraphNode_t* node, cudaGraph_t graph, const cudaGraphNode_t* after,
                                    size_t count, void* pointer) {
  return serve([&](Call& call) { add(call, {node, graph, after, count}, FreeMemory{address_of(pointer)}); });
}

cudaError_t cudaGraphMemFreeNodeGetParams(cudaGraphNode_t node, void* pointer) {
  return serve([&](Call& call) {
    given(static_cast<void**>(pointer)) = pointer_to(command_in<FreeMemory>(call, node).address);
  });
}
