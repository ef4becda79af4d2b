// Graphs
#include <fmt/core.h>

#include <fstream>

#include "core/graph.hpp"
#include "front/cudart/api.hpp"

using namespace warpwise::cudart;

namespace {

using Nodes = std::vector<cudaGraphNode_t>;

// With a null array the caller only asks how many there are. Every edge is of the default kind.
void list(const Nodes& nodes, cudaGraphNode_t* array, size_t* count, cudaGraphEdgeData* edges = nullptr) {
  if (array != nullptr) {
    for (size_t i = 0; i < given(count); ++i) array[i] = i < nodes.size() ? nodes[i] : nullptr;
    if (edges != nullptr) std::fill_n(edges, *count, cudaGraphEdgeData{});
  }
  given(count) = array != nullptr ? std::min(*count, nodes.size()) : nodes.size();
}

template <class Wanted>
Nodes nodes_where(const Graph& graph, Wanted wanted) {
  Nodes handles;
  for (const auto& node : graph.nodes) {
    if (wanted(*node)) handles.push_back(node->handle());
  }
  return handles;
}

bool depends(const Node& node, const Node& on) {
  return std::ranges::find(node.dependencies, &on) != node.dependencies.end();
}

void instantiate(Call& call, cudaGraphExec_t* handle, cudaGraph_t graph, unsigned long long flags) {
  if ((flags & cudaGraphInstantiateFlagDeviceLaunch) != 0) unsupported("a graph that kernels launch");
  call.process.captures.forbid_unless_relaxed(call);
  const auto executable = call.make<Executable>(*call.find<Graph>(graph), call.device().streams);
  executable->flags = flags;
  executable->frees_on_launch = (flags & cudaGraphInstantiateFlagAutoFreeOnLaunch) != 0;
  given(handle) = call.hand_out(executable);
}

cudaGraphNodeType type_of(const Command& command) {
  constexpr std::array<cudaGraphNodeType, std::variant_size_v<Command>> kTypes = {
      cudaGraphNodeTypeEmpty,       cudaGraphNodeTypeKernel,   cudaGraphNodeTypeMemcpy,  cudaGraphNodeTypeMemset,
      cudaGraphNodeTypeHost,        cudaGraphNodeTypeHost,     cudaGraphNodeTypeGraph,   cudaGraphNodeTypeWaitEvent,
      cudaGraphNodeTypeEventRecord, cudaGraphNodeTypeMemAlloc, cudaGraphNodeTypeMemFree, cudaGraphNodeTypeKernel,
      cudaGraphNodeTypeConditional};
  return kTypes[command.index()];
}

}  // namespace

cudaError_t cudaGraphCreate(cudaGraph_t* graph, unsigned flags) {
  return serve([&](Call& call) {
    require_flags(flags, 0);
    given(graph) = call.hand_out(call.make<Graph>());
  });
}

cudaError_t cudaGraphDestroy(cudaGraph_t graph) {
  return serve([&](Call& call) { call.find<Graph>(graph)->destroy(); });
}

cudaError_t cudaGraphClone(cudaGraph_t* clone, cudaGraph_t graph) {
  return serve([&](Call& call) {
    const auto original = call.find<Graph>(graph);
    require(!original->has_memory_nodes(), "is given a graph that allocates or frees memory", Status::kNotSupported);
    given(clone) = call.hand_out(original->clone());
  });
}

cudaError_t cudaGraphNodeFindInClone(cudaGraphNode_t* node, cudaGraphNode_t original, cudaGraph_t clone) {
  return serve([&](Call& call) { given(node) = call.find<Graph>(clone)->copy_of(original).handle(); });
}

cudaError_t cudaGraphDestroyNode(cudaGraphNode_t handle) {
  return serve([&](Call& call) {
    const auto node = call.find<Node>(handle);
    node->graph->remove(*node);
  });
}

cudaError_t cudaGraphNodeGetType(cudaGraphNode_t node, cudaGraphNodeType* type) {
  return serve([&](Call& call) { given(type) = type_of(call.find<Node>(node)->command); });
}

cudaError_t cudaGraphGetNodes(cudaGraph_t graph, cudaGraphNode_t* nodes, size_t* count) {
  return serve(
      [&](Call& call) { list(nodes_where(*call.find<Graph>(graph), [](const Node&) { return true; }), nodes, count); });
}

cudaError_t cudaGraphGetRootNodes(cudaGraph_t graph, cudaGraphNode_t* nodes, size_t* count) {
  return serve([&](Call& call) {
    list(nodes_where(*call.find<Graph>(graph), [](const Node& node) { return node.dependencies.empty(); }), nodes,
         count);
  });
}

cudaError_t cudaGraphGetEdges(cudaGraph_t graph, cudaGraphNode_t* from, cudaGraphNode_t* to, cudaGraphEdgeData* edges,
                              size_t* count) {
  return serve([&](Call& call) {
    Nodes tails, heads;
    for (const auto& node : call.find<Graph>(graph)->nodes) {
      for (Node* dependency : node->dependencies) tails.push_back(dependency->handle());
      heads.resize(tails.size(), node->handle());
    }
    size_t room = given(count);
    list(tails, from, &room);
    list(heads, to, count, edges);
  });
}

cudaError_t cudaGraphNodeGetDependencies(cudaGraphNode_t node, cudaGraphNode_t* nodes, cudaGraphEdgeData* edges,
                                         size_t* count) {
  return serve([&](Call& call) {
    Nodes handles;
    for (Node* dependency : call.find<Node>(node)->dependencies) handles.push_back(dependency->handle());
    list(handles, nodes, count, edges);
  });
}

cudaError_t cudaGraphNodeGetDependentNodes(cudaGraphNode_t handle, cudaGraphNode_t* nodes, cudaGraphEdgeData* edges,
                                           size_t* count) {
  return serve([&](Call& call) {
    const auto node = call.find<Node>(handle);
    list(nodes_where(*node->graph, [&](const Node& other) { return depends(other, *node); }), nodes, count, edges);
  });
}

// An edge that lets a kernel start early is taken as an ordinary one.
cudaError_t cudaGraphAddDependencies(cudaGraph_t handle, const cudaGraphNode_t* from, const cudaGraphNode_t* to,
                                     const cudaGraphEdgeData* /*edges*/, size_t count) {
  return serve([&](Call& call) {
    const auto graph = call.find<Graph>(handle);
    for (size_t i = 0; i < count; ++i) {
      Node &tail = graph->node(from[i]), &head = graph->node(to[i]);
      require(!depends(head, tail), "is given an edge that the graph already has");
      head.dependencies.push_back(&tail);
    }
  });
}

cudaError_t cudaGraphRemoveDependencies(cudaGraph_t handle, const cudaGraphNode_t* from, const cudaGraphNode_t* to,
                                        const cudaGraphEdgeData* /*edges*/, size_t count) {
  return serve([&](Call& call) {
    const auto graph = call.find<Graph>(handle);
    for (size_t i = 0; i < count; ++i) {
      require(std::erase(graph->node(to[i]).dependencies, &graph->node(from[i])) != 0,
              "is given an edge that the graph does not have");
    }
  });
}

cudaError_t cudaGraphDebugDotPrint(cudaGraph_t graph, const char* path, unsigned /*detail*/) {
  return serve([&](Call& call) {
    std::ofstream file(&given(path));
    file << "digraph dot {\n";
    for (const auto& node : call.find<Graph>(graph)->nodes) {
      const auto* launch = std::get_if<KernelLaunch>(&node->command);
      const uint64_t id = node->handle().value;
      file << fmt::format("{} [label=\"{}\"];\n", id, launch != nullptr ? launch->function->symbol : node->source.call);
      for (Node* dependency : node->dependencies) file << fmt::format("{} -> {};\n", dependency->handle().value, id);
    }
    if (!(file << "}\n" << std::flush)) fail(Status::kOperatingSystem);
  });
}

cudaError_t cudaGraphInstantiate(cudaGraphExec_t* executable, cudaGraph_t graph, unsigned long long flags) {
  return serve([&](Call& call) { instantiate(call, executable, graph, flags); });
}

cudaError_t cudaGraphInstantiateWithFlags(cudaGraphExec_t* executable, cudaGraph_t graph, unsigned long long flags) {
  return serve([&](Call& call) { instantiate(call, executable, graph, flags); });
}

cudaError_t cudaGraphInstantiateWithParams(cudaGraphExec_t* executable, cudaGraph_t graph,
                                           cudaGraphInstantiateParams* parameters) {
  return serve([&](Call& call) {
    given(parameters).errNode_out = nullptr;
    parameters->result_out = cudaGraphInstantiateError;
    instantiate(call, executable, graph, parameters->flags);
    parameters->result_out = cudaGraphInstantiateSuccess;
  });
}

cudaError_t cudaGraphExecDestroy(cudaGraphExec_t executable) {
  return serve([&](Call& call) { call.find<Executable>(executable)->destroy(); });
}

cudaError_t cudaGraphExecGetFlags(cudaGraphExec_t executable, unsigned long long* flags) {
  return serve([&](Call& call) { given(flags) = call.find<Executable>(executable)->flags; });
}

// No finding if it fails: programs try an update, and instantiate anew when it is refused.
cudaError_t cudaGraphExecUpdate(cudaGraphExec_t handle, cudaGraph_t graph, cudaGraphExecUpdateResultInfo* info) {
  return serve([&](Call& call) {
    Graph& current = *call.find<Executable>(handle)->graph;
    const auto wanted = call.find<Graph>(graph)->clone();
    given(info) = {cudaGraphExecUpdateSuccess};
    if (const auto mismatch = current.compare(*wanted)) {
      const bool topology = mismatch->cause == Mismatch::Cause::kTopology;
      *info = {topology ? cudaGraphExecUpdateErrorTopologyChanged : cudaGraphExecUpdateErrorNodeTypeChanged,
               mismatch->node};
      fail(Status::kGraphExecUpdateFailure);
    }
    current.update(*wanted);
  });
}

cudaError_t cudaGraphUpload(cudaGraphExec_t executable, cudaStream_t stream) {
  return serve([&](Call& call) {
    call.find<Executable>(executable);
    submit(call, stream, Nothing{});
  });
}

cudaError_t cudaGraphLaunch(cudaGraphExec_t executable, cudaStream_t stream) {
  return serve([&](Call& call) { call.find<Executable>(executable)->launch(call, *call.stream(stream)); });
}

cudaError_t cudaGraphNodeSetEnabled(cudaGraphExec_t executable, cudaGraphNode_t node, unsigned enabled) {
  return serve([&](Call& call) { call.find<Executable>(executable)->graph->copy_of(node).enabled = enabled != 0; });
}

cudaError_t cudaGraphNodeGetEnabled(cudaGraphExec_t executable, cudaGraphNode_t node, unsigned* enabled) {
  return serve(
      [&](Call& call) { given(enabled) = call.find<Executable>(executable)->graph->copy_of(node).enabled ? 1 : 0; });
}

cudaError_t cudaUserObjectCreate(cudaUserObject_t* handle, void* object, cudaHostFn_t destroy, unsigned references,
                                 unsigned /*flags*/) {
  return serve([&](Call& call) {
    require(references > 0, "is given no reference to begin with");
    const auto created = call.make<UserObject>(call.device_or_first(), HostCall{&given(destroy), object});
    created->program_references.assign(references, created);
    given(handle) = created->handle();
  });
}

cudaError_t cudaUserObjectRetain(cudaUserObject_t handle, unsigned count) {
  return serve([&](Call& call) {
    const auto object = call.find<UserObject>(handle);
    object->retain(object->program_references, count);
  });
}

cudaError_t cudaUserObjectRelease(cudaUserObject_t handle, unsigned count) {
  return serve([&](Call& call) {
    const auto object = call.find<UserObject>(handle);
    object->release(object->program_references, count);
  });
}

cudaError_t cudaGraphRetainUserObject(cudaGraph_t graph, cudaUserObject_t handle, unsigned count, unsigned flags) {
  return serve([&](Call& call) {
    const auto object = call.find<UserObject>(handle);
    object->retain(call.find<Graph>(graph)->user_objects, count);
    if (flags == cudaGraphUserObjectMove) object->release(object->program_references, count);
  });
}

cudaError_t cudaGraphReleaseUserObject(cudaGraph_t graph, cudaUserObject_t handle, unsigned count) {
  return serve(
      [&](Call& call) { call.find<UserObject>(handle)->release(call.find<Graph>(graph)->user_objects, count); });
}
