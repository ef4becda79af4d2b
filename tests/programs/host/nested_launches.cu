// Kernels that launch kernels, and graphs whose kernels decide what runs next. The output was recorded on an H100,
// but for the last number of `memory`, where that card left the bytes of the copy and the memset at 0.
// run: -rdc=true
#include <cstdio>
#include <cstring>

__device__ int trail[32], length;

__global__ void leave(int mark) { trail[atomicAdd(&length, 1)] = mark; }

void show(const char* title) {
  int marks[32], count = 0;
  const cudaError_t status = cudaDeviceSynchronize();
  cudaMemcpyFromSymbol(marks, trail, sizeof marks);
  cudaMemcpyFromSymbol(&count, length, sizeof count);
  printf("%s (%d):", title, status);
  for (int i = 0; i < count; ++i) printf(" %d", marks[i]);
  printf("\n");
  count = 0;
  cudaMemcpyToSymbol(length, &count, sizeof count);
}

__global__ void with_tail(int mark) {
  leave<<<1, 1, 0, cudaStreamTailLaunch>>>(mark + 1);
  leave<<<1, 1, 0, cudaStreamFireAndForget>>>(mark);
}

__global__ void in_order() {
  with_tail<<<1, 1, 0, cudaStreamTailLaunch>>>(5);
  leave<<<1, 1, 0, cudaStreamTailLaunch>>>(7);
  cudaStream_t first, second;
  cudaEvent_t done;
  cudaStreamCreateWithFlags(&first, cudaStreamNonBlocking);
  cudaStreamCreateWithFlags(&second, cudaStreamNonBlocking);
  cudaEventCreateWithFlags(&done, cudaEventDisableTiming);
  with_tail<<<1, 1, 0, first>>>(1);
  leave<<<1, 1, 0, first>>>(3);
  cudaEventRecord(done, first);
  cudaStreamWaitEvent(second, done, 0);
  leave<<<1, 1, 0, second>>>(4);
  cudaEventDestroy(done);
  cudaStreamDestroy(first);
  cudaStreamDestroy(second);
}

template <int kStep>
__global__ void count_down(char small, double large) {
  extern __shared__ int cell[];
  cell[99] = small;
  trail[length++] = cell[99] + static_cast<int>(large);
  if (small > 0) count_down<kStep><<<1, 1, 400>>>(small - kStep, large);
}

__global__ void sum_and_free(int* values) {
  trail[length++] = values[0] + trail[20] + trail[21];
  cudaFree(values);
}

__global__ void with_memory() {
  int* values = nullptr;
  trail[length++] = cudaMalloc(&values, sizeof(int));
  values[0] = 5;
  trail[length++] = cudaMemsetAsync(trail + 20, 1, sizeof(int));
  trail[length++] = cudaMemcpyAsync(trail + 21, trail + 20, sizeof(int), cudaMemcpyDeviceToDevice);
  sum_and_free<<<1, 1>>>(values);
}

__global__ void decide(cudaGraphConditionalHandle handle, int value) { cudaGraphSetConditional(handle, value); }
__global__ void until(cudaGraphConditionalHandle handle, int count) { cudaGraphSetConditional(handle, length < count); }

template <class Work>
void capture(cudaGraph_t graph, cudaGraphNode_t* after, Work work) {
  cudaStream_t stream;
  cudaStreamCreate(&stream);
  cudaStreamBeginCaptureToGraph(stream, graph, after, nullptr, after != nullptr, cudaStreamCaptureModeGlobal);
  work(stream);
  cudaStreamEndCapture(stream, &graph);
  cudaStreamDestroy(stream);
}

// A negative value leaves the handle at its default of 1.
void run_conditional(const char* title, cudaGraphConditionalNodeType type, unsigned bodies, int value) {
  cudaGraph_t graph;
  cudaGraphCreate(&graph, 0);
  cudaGraphNodeParams parameters = {cudaGraphNodeTypeConditional};
  cudaGraphConditionalHandle& handle = parameters.conditional.handle;
  cudaGraphConditionalHandleCreate(&handle, graph, 1, cudaGraphCondAssignDefault);
  cudaGraphNode_t first = nullptr, node;
  size_t count = 1;
  if (value >= 0) capture(graph, nullptr, [&](cudaStream_t stream) { decide<<<1, 1, 0, stream>>>(handle, value); });
  if (value >= 0) cudaGraphGetNodes(graph, &first, &count);
  parameters.conditional.type = type;
  parameters.conditional.size = bodies;
  cudaGraphAddNode(&node, graph, &first, nullptr, value >= 0, &parameters);
  for (unsigned i = 0; i < bodies; ++i) {
    capture(parameters.conditional.phGraph_out[i], nullptr, [&](cudaStream_t stream) {
      leave<<<1, 1, 0, stream>>>(i);
      if (type == cudaGraphCondTypeWhile) until<<<1, 1, 0, stream>>>(handle, 3);
    });
  }
  capture(graph, &node, [](cudaStream_t stream) { leave<<<1, 1, 0, stream>>>(9); });
  cudaGraphExec_t executable;
  cudaGraphInstantiate(&executable, graph);
  cudaGraphDestroy(graph);
  for (int i = 0; i < 2; ++i) cudaGraphLaunch(executable, nullptr);
  show(title);
  cudaGraphExecDestroy(executable);
}

// case: refused
__global__ void refused() {
#ifdef FIXED
  leave<<<1, 1>>>(1);
#else
  leave<<<1, 2000>>>(1);  // fault: invalid-launch
#endif
  trail[0] = cudaPeekAtLastError();
  trail[1] = cudaGetLastError();
  trail[2] = cudaGetLastError();
  length = 3;
}

int main(int, char** argv) {
  if (strcmp(argv[1], "refused") == 0) {
    refused<<<1, 1>>>();
    show("refused");
  }
  // case: children
  if (strcmp(argv[1], "children") == 0) {
    in_order<<<1, 1>>>();
    show("order");
    count_down<2><<<1, 1, 400>>>(6, 100.0);
    show("recursion");
    with_memory<<<1, 1>>>();
    show("memory");
  }
  // case: conditions
  if (strcmp(argv[1], "conditions") == 0) {
    for (const int value : {-1, 0, 2}) {
      run_conditional("if", cudaGraphCondTypeIf, 1, value);
      run_conditional("if or else", cudaGraphCondTypeIf, 2, value);
      run_conditional("while", cudaGraphCondTypeWhile, 1, value);
      run_conditional("switch", cudaGraphCondTypeSwitch, 2, value);
    }
  }
}
