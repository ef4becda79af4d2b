#include "core/graph.hpp"

#include <unordered_set>

#include "core/call.hpp"

namespace warpwise::core {

// Like any host function it runs without the lock, and only once the graphs that were launched have finished.
UserObject::~UserObject() {
  device.streams.create(false)->enqueue(destructor, {}, device.process.scheduler.unreached_tails());
}

void UserObject::release(References& holder, unsigned count) const {
  for (unsigned i = 0; i < count; ++i) {
    const auto reference = std::ranges::find(holder, this, &std::shared_ptr<UserObject>::get);
    require(reference != holder.end(), "releases more references than were retained");
    holder.erase(reference);
  }
}

Node& Graph::add(Command command, Source source, std::span<const Handle> dependencies) {
  auto added = std::make_shared<Node>(handles_);
  added->graph = this;
  added->command = std::move(command);
  added->source = std::move(source);
  for (Handle dependency : dependencies) added->dependencies.push_back(&node(dependency));
  return *nodes.emplace_back(std::move(added));
}

Node& Graph::node(Handle handle) {
  Node& found = *handles_.find<Node>(handle);
  require(found.graph == this, "is given a node of another graph");
  return found;
}

Node& Graph::copy_of(Handle original) {
  const auto entry = copies.find(original.value);
  require(entry != copies.end(), "is given a node that was not in the graph when this one was made from it");
  return *entry->second;
}

void Graph::remove(Node& node) {
  copies.erase(node.original.value);
  for (const auto& other : nodes) std::erase(other->dependencies, &node);
  nodes.erase(std::ranges::find(nodes, &node, &std::shared_ptr<Node>::get));
}

std::shared_ptr<Graph> Graph::clone() {
  auto twin = std::make_shared<Graph>(handles_);
  twin->user_objects = user_objects;
  twin->conditions = conditions;
  for (const auto& node : nodes) {
    Node& copy = twin->add(node->command, node->source, {});
    copy.attributes = node->attributes;
    copy.original = node->handle();
    twin->copies[copy.original.value] = &copy;
    if (auto* child = std::get_if<ChildGraph>(&copy.command)) child->graph = child->graph->clone();
    if (auto* conditional = std::get_if<Conditional>(&copy.command)) {
      for (auto& body : conditional->bodies) (body = body->clone())->sort();
    }
  }
  for (const auto& node : nodes) {
    Node& copy = twin->copy_of(node->handle());
    for (Node* dependency : node->dependencies) copy.dependencies.push_back(&twin->copy_of(dependency->handle()));
  }
  return twin;
}

bool Graph::has_memory_nodes() const {
  return std::ranges::any_of(nodes, [](const auto& node) {
    return std::holds_alternative<AllocateMemory>(node->command) || std::holds_alternative<FreeMemory>(node->command);
  });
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
        sorted.push_back(share(*node));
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
      node->branch = streams.create(false, checks::host::kGraphBranch);
    }
    ends.insert(node.get());
    if (auto* child = std::get_if<ChildGraph>(&node->command)) child->graph->plan(streams);
  }
}

std::optional<Mismatch> Graph::compare(Graph& wanted) const {
  if (wanted.nodes.size() != nodes.size()) return Mismatch{Mismatch::Cause::kTopology};
  wanted.sort();
  std::unordered_map<const Node*, const Node*> twins;
  for (size_t i = 0; i < nodes.size(); ++i) {
    const Node &own = *nodes[i], &other = *wanted.nodes[i];
    twins[&own] = &other;
    if (!std::ranges::equal(own.dependencies, other.dependencies, {}, [&](Node* node) { return twins.at(node); })) {
      return Mismatch{Mismatch::Cause::kTopology, other.original};
    }
    if (own.command.index() != other.command.index()) return Mismatch{Mismatch::Cause::kKindOfNode, other.original};
    if (const auto* child = std::get_if<ChildGraph>(&own.command)) {
      if (auto inner = child->graph->compare(*std::get<ChildGraph>(other.command).graph)) return inner;
    }
  }
  return std::nullopt;
}

void Graph::update(Graph& wanted) {
  user_objects = wanted.user_objects;
  conditions = wanted.conditions;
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

Mark Graph::run(Stream& stream, const Mark& start) const {
  std::unordered_map<const Node*, Mark> finished;
  std::map<uint32_t, Mark> branch_ends;  // By timeline.
  Marks begun{start};
  for (const auto& condition : conditions)
    begun = {stream.enqueue(Conditional{Conditional::Kind::kReset, condition}, {})};
  for (const auto& node : nodes) {
    Marks after = begun;
    for (const Node* dependency : node->dependencies) after.push_back(finished.at(dependency));
    Stream& branch = node->branch ? *node->branch : stream;
    branch_ends[branch.timeline] = finished[node.get()] =
        branch.enqueue(node->enabled ? node->command : Nothing{}, node->source, std::move(after));
  }
  Marks ends;
  ends.reserve(branch_ends.size());
  for (const auto& [timeline, end] : branch_ends) ends.push_back(end);
  return stream.enqueue(Nothing{}, {}, std::move(ends));
}

Executable::Executable(Handles& handles, Graph& original, Streams& streams)
    : Handled(handles), graph(original.clone()) {
  if (!original.instance.expired() && original.has_memory_nodes()) {
    misuse(Status::kNotSupported, "is given a graph that allocates or frees memory and has an instance already",
           "destroy that executable graph first");
  }
  graph->plan(streams);
  original.instance = graph;
}

void Executable::launch(Call& call, Stream& stream) {
  Captures::forbid_in(stream);
  for (const auto& node : graph->nodes) {
    const auto* allocate = std::get_if<AllocateMemory>(&node->command);
    if (allocate == nullptr || !allocate->buffer->held_by_program || frees_on_launch) continue;
    misuse(Status::kInvalidValue, "is given a graph whose last launch allocated memory that was not freed",
           "free it first, or instantiate with cudaGraphInstantiateFlagAutoFreeOnLaunch");
  }
  if (last_launch) stream.enqueue(Nothing{}, {}, {last_launch});
  last_launch = submit(call, stream, ChildGraph{graph});
}

}  // namespace warpwise::core
