// Graphs of commands. To run one, its nodes are dealt out to streams, chain by chain, so that two nodes are ordered
// exactly where the graph orders them and the checks between streams apply to its branches too.
#pragma once

#include "core/streams.hpp"

namespace warpwise::core {

struct Node : Handled {
  static constexpr const char* kNoun = "a graph node";
  static constexpr Status kInvalid = Status::kInvalidValue;

  using Handled::Handled;

  Graph* graph = nullptr;
  Command command;
  Source source;
  std::vector<Node*> dependencies;
  Attributes attributes;
  std::vector<void*> argument_pointers;  // What cudaGraphKernelNodeGetParams last returned.

  // In a clone or an executable graph.
  Handle original;
  bool enabled = true;
  std::shared_ptr<Stream> branch;  // Null for the stream that the graph is launched in.
};

// Something of the program's that graphs keep alive.
struct UserObject : Handled {
  static constexpr const char* kNoun = "a user object";
  static constexpr Status kInvalid = Status::kInvalidValue;

  UserObject(Handles& handles, Device& device, HostCall destructor)
      : Handled(handles), device(device), destructor(destructor) {}
  ~UserObject() override;

  using References = std::vector<std::shared_ptr<UserObject>>;
  void retain(References& holder, unsigned count) { holder.insert(holder.end(), count, share(*this)); }
  void release(References& holder, unsigned count) const;

  Device& device;
  HostCall destructor;
  References program_references;
};

// Why one graph cannot take the parameters of another.
struct Mismatch {
  enum class Cause : uint8_t { kTopology, kKindOfNode };
  Cause cause = Cause::kTopology;
  Handle node;  // In the other graph's original, if one node is to blame.
};

struct Graph : Handled {
  static constexpr const char* kNoun = "a graph";
  static constexpr Status kInvalid = Status::kInvalidValue;

  using Handled::Handled;

  Node& add(Command command, Source source, std::span<const Handle> dependencies);
  // Throws unless the node belongs to this graph.
  Node& node(Handle handle);
  // Throws unless this graph has a copy of that node.
  Node& copy_of(Handle original);
  void remove(Node& node);
  std::shared_ptr<Graph> clone();
  // Such a graph owns addresses, so the program can neither clone it nor instantiate it twice at a time.
  bool has_memory_nodes() const;

  // Sorts the nodes so that each follows its dependencies. Throws if there is a cycle.
  void sort();
  // Sorts, and deals the nodes out to branches. `run` needs that.
  void plan(Streams& streams);
  // How `wanted`, a clone which this sorts, differs from this sorted graph in more than its nodes' parameters.
  std::optional<Mismatch> compare(Graph& wanted) const;
  // Takes those parameters.
  void update(Graph& wanted);
  Mark run(Stream& stream, const Mark& start) const;

  std::vector<std::shared_ptr<Node>> nodes;
  std::unordered_map<uint64_t, Node*> copies;  // By original.
  UserObject::References user_objects;
  std::weak_ptr<Graph> instance;  // The copy that the latest executable graph took.
  std::vector<std::shared_ptr<Condition>> conditions;
};

struct Executable : Handled {
  static constexpr const char* kNoun = "an executable graph";
  static constexpr Status kInvalid = Status::kInvalidValue;

  // Takes a copy of the graph.
  Executable(Handles& handles, Graph& original, Streams& streams);

  // Launches of one executable graph follow each other, whatever their streams.
  void launch(Call& call, Stream& stream);

  std::shared_ptr<Graph> graph;
  unsigned long long flags = 0;  // As the program gave them.
  bool frees_on_launch = false;
  Mark last_launch;
};

}  // namespace warpwise::core
