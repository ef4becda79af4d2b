// Launches that the program never waits for, made in the way that the argument names.
#include <string>
#include <thread>

// Spins for `cycles`, and then faults if it is given nowhere to write.
__global__ void spin(long long cycles, int* done) {
  for (const long long start = clock64(); clock64() - start < cycles;) {
  }
  *done = 1;
}

constexpr long long kShort = 100'000'000;    // About 50 ms.
constexpr long long kLong = 14'000'000'000;  // Longer than `warpwise time` waits.

int* allocate() {
  int* done = nullptr;
  cudaMalloc(&done, sizeof *done);
  return done;
}

void launch_three(cudaStream_t stream, int* done, const std::string& how) {
  spin<<<1, 1, 0, stream>>>(kShort, done);
  spin<<<2, 1, 0, stream>>>(kShort, done);
  spin<<<3, 1, 0, stream>>>(how == "graph_hang" ? kLong : kShort, how == "graph_fault" ? nullptr : done);
}

cudaGraphNode_t add_spin(cudaGraph_t graph, int* done) {
  long long cycles = kShort;
  void* arguments[] = {&cycles, &done};
  const cudaKernelNodeParams kernel{reinterpret_cast<void*>(spin), dim3(4), dim3(1), 0, arguments};
  cudaGraphNode_t node = nullptr;
  cudaGraphAddKernelNode(&node, graph, nullptr, 0, &kernel);
  return node;
}

void add_branch_not_taken(cudaGraph_t graph, int* done) {
  cudaGraphNodeParams branch{cudaGraphNodeTypeConditional};
  cudaGraphConditionalHandleCreate(&branch.conditional.handle, graph, 0, cudaGraphCondAssignDefault);
  branch.conditional.type = cudaGraphCondTypeIf;
  branch.conditional.size = 1;
  cudaGraphNode_t node = nullptr;
  cudaGraphAddNode(&node, graph, nullptr, nullptr, 0, &branch);
  add_spin(branch.conditional.phGraph_out[0], done);
}

void launch_graph(cudaStream_t stream, const std::string& how) {
  int* const done = allocate();
  cudaGraph_t graph = nullptr;
  cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal);
  launch_three(stream, done, how);
  cudaStreamEndCapture(stream, &graph);
  // Kernels that are not meant to run must not be called lost.
  cudaGraphNode_t disabled = nullptr;
  if (how == "idle_nodes") {
    disabled = add_spin(graph, done);
    add_branch_not_taken(graph, done);
  }
  cudaGraphExec_t executable = nullptr;
  cudaGraphInstantiate(&executable, graph);
  if (disabled != nullptr) cudaGraphNodeSetEnabled(executable, disabled, 0);
  cudaGraphLaunch(executable, stream);
}

int main(int argc, char** argv) {
  const std::string how = argc > 1 ? argv[1] : "graph";
  if (how == "thread") {
    std::thread([&] { launch_three(nullptr, allocate(), how); }).join();
  } else if (how == "thread_graph") {
    std::thread([&] { launch_graph(cudaStreamPerThread, how); }).join();
  } else {
    cudaStream_t stream = nullptr;
    cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking);
    if (how == "around_graph") launch_three(stream, allocate(), how);
    launch_graph(stream, how);
    if (how == "around_graph") launch_three(stream, allocate(), how);
    if (how == "reset") cudaDeviceReset();
  }
}
