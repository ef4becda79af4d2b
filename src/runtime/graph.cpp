#include "runtime/graph.hpp"

#include <unordered_set>

#include "runtime/context.hpp"

namespace warpwise::runtime {

// Like any host function it runs without the lock, and only once the graphs that were launched have finished.
UserObject::~UserObject() {
  const auto stream = context.streams.create(cudaStreamNonBlocking);
  context.streams.enqueue(*stream, destructor, {}, context.scheduler.unreached_tails());
}

void UserObject::release(References& holder, unsigned count) const {
  for (unsigned i = 0; i < count; ++i) {
    const auto reference = std::ranges::find(holder, this, &std::shared_ptr<UserObject>::get);
    require(reference != holder.end(), "releases more references than were retained");
    holder.erase(reference);
  }
}

Node& Graph::add(Command command, Source source, std::span<const cudaGraphNode_t> dependencies) {
  auto added = std::make_shared<Node>();
  added->graph = this;
  added->command = std::move(command);
  added->source = std::move(source);
  for (cudaGraphNode_t dependency : dependencies) added->dependencies.push_back(&node(dependency));
  return *nodes.emplace_back(std::move(added));
}

Node& Graph::node(cudaGraphNode_t handle) {
  Node& found = *Node::from(handle);
  require(found.graph == this, "is given a node of another graph");
  return found;
}

Node& Graph::copy_of(cudaGraphNode_t original) {
  const auto entry = copies.find(original);
  require(entry != copies.end(), "is given a node that was not in the graph when this one was made from it");
  return *entry->second;
}

void Graph::remove(Node& node) {
  copies.erase(node.original);
  for (const auto& other : nodes) std::erase(other->dependencies, &node);
  nodes.erase(std::ranges::find(nodes, &node, &std::shared_ptr<Node>::get));
}

std::shared_ptr<Graph> Graph::clone() {
  auto twin = std::make_shared<Graph>();
  twin->user_objects = user_objects;
  for (const auto& node : nodes) {
    Node& copy = twin->add(node->command, node->source, {});
    copy.attributes = node->attributes;
    copy.original = node->handle();
    twin->copies[copy.original] = &copy;
    if (auto* child = std::get_if<ChildGraph>(&copy.command)) child->graph = child->graph->clone();
  }
  for (const auto& node : nodes) {
    Node& copy = twin->copy_of(node->handle());
    for (Node* dependency : node->dependencies) copy.dependencies.push_back(&twin->copy_of(dependency->handle()));
  }
  return twin;
}

// Depth first and without recursion, since a captured loop makes a chain of any length. An order that is already
// right stays as it is.
void Graph::sort() {
  std::vector<std::shared_ptr<Node>> sorted;
  std::unordered_map<const Node*, bool> placed;  // False while its dependencies are being placed.
  std::vector<std::pair<Node*, size_t>> path;
  const auto enter = [&](Node* node) {
    const auto [entry, added] = placed.try_emplace(node, false);
    require(added || entry->second, "is given a graph with a cycle");
    if (added) path.emplace_back(node, 0);
  };
  for (const auto& root : nodes) {
    for (enter(root.get()); !path.empty();) {
      auto& [node, next] = path.back();
      if (next < node->dependencies.size()) {
        enter(node->dependencies[next++]);
      } else {
        placed[node] = true;
        sorted.push_back(node->shared_from_this());
        path.pop_back();
      }
    }
  }
  nodes = std::move(sorted);
}

void Graph::plan(Streams& streams) {
  sort();
  std::unordered_set<const Node*> ends;  // Of the chains so far.
  for (const auto& node : nodes) {
    const auto continued = std::ranges::find_if(node->dependencies, [&](Node* other) { return ends.contains(other); });
    if (continued != node->dependencies.end()) {
      node->branch = (*continued)->branch;
      ends.erase(*continued);
    } else if (!ends.empty()) {
      node->branch = streams.create(cudaStreamNonBlocking, checks::host::kGraphBranch);
    }
    ends.insert(node.get());
    if (auto* child = std::get_if<ChildGraph>(&node->command)) child->graph->plan(streams);
  }
}

cudaGraphExecUpdateResultInfo Graph::compare(Graph& wanted) const {
  if (wanted.nodes.size() != nodes.size()) return {cudaGraphExecUpdateErrorTopologyChanged};
  wanted.sort();
  std::unordered_map<const Node*, const Node*> twins;
  for (size_t i = 0; i < nodes.size(); ++i) {
    const Node &own = *nodes[i], &other = *wanted.nodes[i];
    twins[&own] = &other;
    if (!std::ranges::equal(own.dependencies, other.dependencies, {}, [&](Node* node) { return twins.at(node); })) {
      return {cudaGraphExecUpdateErrorTopologyChanged, other.original};
    }
    if (own.command.index() != other.command.index()) return {cudaGraphExecUpdateErrorNodeTypeChanged, other.original};
    if (const auto* child = std::get_if<ChildGraph>(&own.command)) {
      const auto inner = child->graph->compare(*std::get<ChildGraph>(other.command).graph);
      if (inner.result != cudaGraphExecUpdateSuccess) return inner;
    }
  }
  return {cudaGraphExecUpdateSuccess};
}

void Graph::update(Graph& wanted) {
  user_objects = wanted.user_objects;
  for (size_t i = 0; i < nodes.size(); ++i) {
    Node &own = *nodes[i], &other = *wanted.nodes[i];
    own.source = other.source;
    if (const auto* child = std::get_if<ChildGraph>(&own.command)) {
      child->graph->update(*std::get<ChildGraph>(other.command).graph);
    } else {
      own.command = std::move(other.command);
    }
  }
}

Mark Graph::run(Context& context, Stream& stream, const Mark& start) const {
  std::unordered_map<const Node*, Mark> finished;
  std::map<uint32_t, Mark> branch_ends;  // By timeline.
  for (const auto& node : nodes) {
    Marks after{start};
    for (const Node* dependency : node->dependencies) after.push_back(finished.at(dependency));
    Stream& branch = node->branch ? *node->branch : stream;
    branch_ends[branch.timeline] = finished[node.get()] =
        context.streams.enqueue(branch, node->enabled ? node->command : Nothing{}, node->source, std::move(after));
  }
  Marks ends;
  ends.reserve(branch_ends.size());
  for (const auto& [timeline, end] : branch_ends) ends.push_back(end);
  return context.streams.enqueue(stream, Nothing{}, {}, std::move(ends));
}

cudaGraphNodeType type_of(const Command& command) {
  constexpr std::array<cudaGraphNodeType, std::variant_size_v<Command>> kTypes = {
      cudaGraphNodeTypeEmpty,       cudaGraphNodeTypeKernel,   cudaGraphNodeTypeMemcpy, cudaGraphNodeTypeMemset,
      cudaGraphNodeTypeHost,        cudaGraphNodeTypeHost,     cudaGraphNodeTypeGraph,  cudaGraphNodeTypeWaitEvent,
      cudaGraphNodeTypeEventRecord, cudaGraphNodeTypeMemAlloc, cudaGraphNodeTypeMemFree};
  return kTypes[command.index()];
}

}  // namespace warpwise::runtime
