// Conditional nodes of graphs
#include "core/nested_work.hpp"
#include "front/cudart/commands.hpp"

using namespace warpwise::cudart;

Conditional warpwise::cudart::conditional_of(Call& call, cudaConditionalNodeParams& parameters) {
  require(parameters.type <= cudaGraphCondTypeSwitch, "is given an unknown type of conditional node");
  Conditional node{static_cast<Conditional::Kind>(parameters.type),
                   call.find<Condition>(pointer_to(parameters.handle))};
  constexpr std::array kMostBodies = {2U, 1U, 1U << 20};
  require(parameters.size >= 1 && parameters.size <= kMostBodies[parameters.type],
          "is given a number of bodies that this type of conditional node cannot have");
  auto handles = std::make_shared<std::vector<cudaGraph_t>>();
  for (unsigned i = 0; i < parameters.size; ++i)
    handles->push_back(node.bodies.emplace_back(call.make<Graph>())->handle());
  parameters.phGraph_out = handles->data();
  node.as_given = std::move(handles);
  return node;
}

cudaError_t cudaGraphConditionalHandleCreate(cudaGraphConditionalHandle* handle, cudaGraph_t graph,
                                             unsigned default_value, unsigned flags) {
  return serve([&](Call& call) {
    require_flags(flags, cudaGraphCondAssignDefault);
    const auto condition = call.make<Condition>();
    if (flags != 0) condition->default_value = default_value;
    given(handle) = condition->handle().value;
    call.find<Graph>(graph)->conditions.push_back(condition);
  });
}
