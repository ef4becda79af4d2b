// Graphs
#include <fmt/core.h>

#include <fstream>

#include "runtime/call.hpp"
#include "runtime/graph.hpp"

using namespace warpwise::runtime;

namespace {

using Handles = std::vector<cudaGraphNode_t>;

// With a null array the caller only asks how many there are. Every edge is of the default kind.
void list(const Handles& nodes, cudaGraphNode_t* array, size_t* count, cudaGraphEdgeData* edges = nullptr) {
  if (array != nullptr) {
    for (size_t i = 0; i < given(count); ++i) array[i] = i < nodes.size() ? nodes[i] : nullptr;
    if (edges != nullptr) std::fill_n(edges, *count, cudaGraphEdgeData{});
  }
  given(count) = array != nullptr ? std::min(*count, nodes.size()) : nodes.size();
}

template <class Wanted>
Handles nodes_where(const Graph& graph, Wanted wanted) {
  Handles handles;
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
  const auto executable = std::make_shared<Executable>();
  executable->graph = Graph::from(graph)->clone();
  executable->graph->plan(call.context.streams);
  executable->flags = flags;
  given(handle) = executable->hand_out();
}

void require_memory_freed(const Executable& executable) {
  if ((executable.flags & cudaGraphInstantiateFlagAutoFreeOnLaunch) != 0) return;
  for (const auto& node : executable.graph->nodes) {
    const auto* allocate = std::get_if<AllocateMemory>(&node->command);
    if (allocate == nullptr || !allocate->buffer->held_by_program) continue;
    misuse(cudaErrorInvalidValue, "is given a graph whose last launch allocated memory that was not freed",
           "free it first, or instantiate with cudaGraphInstantiateFlagAutoFreeOnLaunch");
  }
}

}  // namespace

cudaError_t cudaGraphCreate(cudaGraph_t* graph, unsigned flags) {
  return serve([&](Call&) {
    require_flags(flags, 0);
    given(graph) = std::make_shared<Graph>()->hand_out();
  });
}

cudaError_t cudaGraphDestroy(cudaGraph_t graph) {
  return serve([&](Call&) { Graph::from(graph)->destroy(); });
}

cudaError_t cudaGraphClone(cudaGraph_t* clone, cudaGraph_t graph) {
  return serve([&](Call&) { given(clone) = Graph::from(graph)->clone()->hand_out(); });
}

cudaError_t cudaGraphNodeFindInClone(cudaGraphNode_t* node, cudaGraphNode_t original, cudaGraph_t clone) {
  return serve([&](Call&) { given(node) = Graph::from(clone)->copy_of(original).handle(); });
}

cudaError_t cudaGraphDestroyNode(cudaGraphNode_t handle) {
  return serve([&](Call&) {
    const auto node = Node::from(handle);
    node->graph->remove(*node);
  });
}

cudaError_t cudaGraphNodeGetType(cudaGraphNode_t node, cudaGraphNodeType* type) {
  return serve([&](Call&) { given(type) = type_of(Node::from(node)->command); });
}

cudaError_t cudaGraphGetNodes(cudaGraph_t graph, cudaGraphNode_t* nodes, size_t* count) {
  return serve([&](Call&) { list(nodes_where(*Graph::from(graph), [](const Node&) { return true; }), nodes, count); });
}

cudaError_t cudaGraphGetRootNodes(cudaGraph_t graph, cudaGraphNode_t* nodes, size_t* count) {
  return serve([&](Call&) {
    list(nodes_where(*Graph::from(graph), [](const Node& node) { return node.dependencies.empty(); }), nodes, count);
  });
}

cudaError_t cudaGraphGetEdges(cudaGraph_t graph, cudaGraphNode_t* from, cudaGraphNode_t* to, cudaGraphEdgeData* edges,
                              size_t* count) {
  return serve([&](Call&) {
    Handles tails, heads;
    for (const auto& node : Graph::from(graph)->nodes) {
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
  return serve([&](Call&) {
    Handles handles;
    for (Node* dependency : Node::from(node)->dependencies) handles.push_back(dependency->handle());
    list(handles, nodes, count, edges);
  });
}

cudaError_t cudaGraphNodeGetDependentNodes(cudaGraphNode_t handle, cudaGraphNode_t* nodes, cudaGraphEdgeData* edges,
                                           size_t* count) {
  return serve([&](Call&) {
    const auto node = Node::from(handle);
    list(nodes_where(*node->graph, [&](const Node& other) { return depends(other, *node); }), nodes, count, edges);
  });
}

// An edge that lets a kernel start early is taken as an ordinary one.
cudaError_t cudaGraphAddDependencies(cudaGraph_t handle, const cudaGraphNode_t* from, const cudaGraphNode_t* to,
                                     const cudaGraphEdgeData* /*edges*/, size_t count) {
  return serve([&](Call&) {
    const auto graph = Graph::from(handle);
    for (size_t i = 0; i < count; ++i) {
      Node &tail = graph->node(from[i]), &head = graph->node(to[i]);
      require(!depends(head, tail), "is given an edge that the graph already has");
      head.dependencies.push_back(&tail);
    }
  });
}

cudaError_t cudaGraphRemoveDependencies(cudaGraph_t handle, const cudaGraphNode_t* from, const cudaGraphNode_t* to,
                                        const cudaGraphEdgeData* /*edges*/, size_t count) {
  return serve([&](Call&) {
    const auto graph = Graph::from(handle);
    for (size_t i = 0; i < count; ++i) {
      require(std::erase(graph->node(to[i]).dependencies, &graph->node(from[i])) != 0,
              "is given an edge that the graph does not have");
    }
  });
}

cudaError_t cudaGraphDebugDotPrint(cudaGraph_t graph, const char* path, unsigned /*detail*/) {
  return serve([&](Call&) {
    std::ofstream file(&given(path));
    file << "digraph dot {\n";
    for (const auto& node : Graph::from(graph)->nodes) {
      const auto* launch = std::get_if<KernelLaunch>(&node->command);
      const uint64_t id = address_of(node->handle());
      file << fmt::format("{} [label=\"{}\"];\n", id, launch != nullptr ? launch->function->symbol : node->source.call);
      for (Node* dependency : node->dependencies)
        file << fmt::format("{} -> {};\n", address_of(dependency->handle()), id);
    }
    if (!(file << "}\n" << std::flush)) fail(cudaErrorOperatingSystem);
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
  return serve([&](Call&) { Executable::from(executable)->destroy(); });
}

cudaError_t cudaGraphExecGetFlags(cudaGraphExec_t executable, unsigned long long* flags) {
  return serve([&](Call&) { given(flags) = Executable::from(executable)->flags; });
}

// No finding if it fails: programs try an update, and instantiate anew when it is refused.
cudaError_t cudaGraphExecUpdate(cudaGraphExec_t handle, cudaGraph_t graph, cudaGraphExecUpdateResultInfo* info) {
  return serve([&](Call&) {
    Graph& current = *Executable::from(handle)->graph;
    const auto wanted = Graph::from(graph)->clone();
    given(info) = current.compare(*wanted);
    if (info->result != cudaGraphExecUpdateSuccess) fail(cudaErrorGraphExecUpdateFailure);
    current.update(*wanted);
  });
}

cudaError_t cudaGraphUpload(cudaGraphExec_t executable, cudaStream_t stream) {
  return serve([&](Call& call) {
    Executable::from(executable);
    submit(call, stream, Nothing{});
  });
}

// Launches of one executable graph follow each other, whatever their streams.
cudaError_t cudaGraphLaunch(cudaGraphExec_t handle, cudaStream_t stream_handle) {
  return serve([&](Call& call) {
    const auto executable = Executable::from(handle);
    const auto stream = call.stream(stream_handle);
    if (stream->capturing.capture) return void(submit(call, *stream, ChildGraph{executable->graph->clone()}));
    require_memory_freed(*executable);
    if (executable->last_launch) call.context.streams.enqueue(*stream, Nothing{}, {}, {executable->last_launch});
    executable->last_launch = submit(call, *stream, ChildGraph{executable->graph});
  });
}

cudaError_t cudaGraphNodeSetEnabled(cudaGraphExec_t executable, cudaGraphNode_t node, unsigned enabled) {
  return serve([&](Call&) { Executable::from(executable)->graph->copy_of(node).enabled = enabled != 0; });
}

cudaError_t cudaGraphNodeGetEnabled(cudaGraphExec_t executable, cudaGraphNode_t node, unsigned* enabled) {
  return serve([&](Call&) { given(enabled) = Executable::from(executable)->graph->copy_of(node).enabled ? 1 : 0; });
}

cudaError_t cudaUserObjectCreate(cudaUserObject_t* handle, void* object, cudaHostFn_t destroy, unsigned references,
                                 unsigned /*flags*/) {
  return serve([&](Call& call) {
    require(references > 0, "is given no reference to begin with");
    const auto created = std::make_shared<UserObject>(call.context, HostCall{&given(destroy), object});
    created->program_references.assign(references, created);
    given(handle) = created->handle();
  });
}

cudaError_t cudaUserObjectRetain(cudaUserObject_t handle, unsigned count) {
  return serve([&](Call&) {
    const auto object = UserObject::from(handle);
    object->retain(object->program_references, count);
  });
}

cudaError_t cudaUserObjectRelease(cudaUserObject_t handle, unsigned count) {
  return serve([&](Call&) {
    const auto object = UserObject::from(handle);
    object->release(object->program_references, count);
  });
}

cudaError_t cudaGraphRetainUserObject(cudaGraph_t graph, cudaUserObject_t handle, unsigned count, unsigned flags) {
  return serve([&](Call&) {
    const auto object = UserObject::from(handle);
    object->retain(Graph::from(graph)->user_objects, count);
    if (flags == cudaGraphUserObjectMove) object->release(object->program_references, count);
  });
}

cudaError_t cudaGraphReleaseUserObject(cudaGraph_t graph, cudaUserObject_t handle, unsigned count) {
  return serve([&](Call&) { UserObject::from(handle)->release(Graph::from(graph)->user_objects, count); });
}
