// Captures the upload of a few coefficients and a kernel that uses them, then replays the graph.
// Mistake: the graph keeps the address of a vector that is destroyed before the replay.
#include <cstdio>
#include <vector>

__global__ void line(const int* coefficients, int* out) {
  out[threadIdx.x] = coefficients[0] + coefficients[1] * threadIdx.x;
}

void enqueue(int* d_coefficients, int* d_out, cudaStream_t stream) {
#ifdef FIXED
  static
#endif
      std::vector<int>
          coefficients = {7, 3};
  cudaMemcpyAsync(d_coefficients, coefficients.data(), 8, cudaMemcpyHostToDevice, stream);  // fault: use-after-free
  line<<<1, 32, 0, stream>>>(d_coefficients, d_out);
}

int main() {
  int *d_coefficients, *d_out, out[32];
  cudaMalloc(&d_coefficients, 8);
  cudaMalloc(&d_out, sizeof out);
  cudaStream_t stream;
  cudaGraph_t graph;
  cudaGraphExec_t replay;
  cudaStreamCreate(&stream);
  cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal);
  enqueue(d_coefficients, d_out, stream);
  cudaStreamEndCapture(stream, &graph);
  cudaGraphInstantiate(&replay, graph);
  cudaGraphLaunch(replay, stream);  // fault: use-after-free
  cudaStreamSynchronize(stream);
  cudaMemcpy(out, d_out, sizeof out, cudaMemcpyDeviceToHost);
  int wrong = 0;
  for (int i = 0; i < 32; ++i) wrong += out[i] != 7 + 3 * i;
  printf("wrong %d\n", wrong);
  cudaGraphExecDestroy(replay);
  cudaGraphDestroy(graph);
  cudaStreamDestroy(stream);
  cudaFree(d_coefficients);
  cudaFree(d_out);
  return wrong != 0;
}
