// Graphs of commands. To run one, its nodes are dealt out to streams, chain by chain, so that two nodes are ordered
// exactly where the graph orders them and the checks between streams apply to its branches too.
#pragma once

#include "runtime/streams.hpp"

namespace warpwise::runtime {

struct Node : Handled<Node, cudaGraphNode_t, cudaErrorInvalidValue> {
  static constexpr const char* kNoun = "a graph node";

  Graph* graph = nullptr;
  Command command;
  Source source;
  std::vector<Node*> dependencies;
  Attributes attributes;
  std::vector<void*> argument_pointers;  // What cudaGraphKernelNodeGetParams last returned.

  // In a clone or an executable graph.
  cudaGraphNode_t original = nullptr;
  bool enabled = true;
  std::shared_ptr<Stream> branch;  // Null for the stream that the graph is launched in.
};

// Something of the program's that graphs keep alive.
struct UserObject : Handled<UserObject, cudaUserObject_t, cudaErrorInvalidValue> {
  static constexpr const char* kNoun = "a user object";

  UserObject(Context& context, HostCall destructor) : context(context), destructor(destructor) {}
  ~UserObject();

  using References = std::vector<std::shared_ptr<UserObject>>;
  void retain(References& holder, unsigned count) { holder.insert(holder.end(), count, shared_from_this()); }
  void release(References& holder, unsigned count) const;

  Context& context;
  HostCall destructor;
  References program_references;
};

struct Graph : Handled<Graph, cudaGraph_t, cudaErrorInvalidValue> {
  static constexpr const char* kNoun = "a graph";

  Node& add(Command command, Source source, std::span<const cudaGraphNode_t> dependencies);
  // Throws unless the node belongs to this graph.
  Node& node(cudaGraphNode_t handle);
  // Throws unless this graph has a copy of that node.
  Node& copy_of(cudaGraphNode_t original);
  void remove(Node& node);
  std::shared_ptr<Graph> clone();

  // Sorts the nodes so that each follows its dependencies. Throws if there is a cycle.
  void sort();
  // Sorts, and deals the nodes out to branches. `run` needs that.
  void plan(Streams& streams);
  // Whether `wanted`, a clone which this sorts, differs from this sorted graph only in its nodes' parameters.
  cudaGraphExecUpdateResultInfo compare(Graph& wanted) const;
  // Takes those parameters.
  void update(Graph& wanted);
  Mark run(Context& context, Stream& stream, const Mark& start) const;

  std::vector<std::shared_ptr<Node>> nodes;
  std::unordered_map<cudaGraphNode_t, Node*> copies;  // By original.
  UserObject::References user_objects;
};

struct Executable : Handled<Executable, cudaGraphExec_t, cudaErrorInvalidValue> {
  static constexpr const char* kNoun = "an executable graph";

  std::shared_ptr<Graph> graph;
  unsigned long long flags = 0;
  Mark last_launch;
};

cudaGraphNodeType type_of(const Command& command);

}  // namespace warpwise::runtime
