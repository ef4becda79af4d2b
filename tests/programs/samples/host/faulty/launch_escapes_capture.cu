// Captures two steps into a graph, and replays it on new input.
// Mistake: the first step is launched without the stream, so it runs once during capture and is not in the graph.
#include <cstdio>

__global__ void triple(const int* in, int* out) { out[threadIdx.x] = 3 * in[threadIdx.x]; }
__global__ void add_one(const int* in, int* out) { out[threadIdx.x] = in[threadIdx.x] + 1; }

int main() {
  int in[32], out[32], *d_in, *d_mid, *d_out;
  cudaMalloc(&d_in, sizeof in);
  cudaMalloc(&d_mid, sizeof in);
  cudaMalloc(&d_out, sizeof in);
  cudaMemset(d_in, 0, sizeof in);
  cudaStream_t stream;
  cudaGraph_t graph;
  cudaGraphExec_t replay;
  cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking);
  cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal);
#ifdef FIXED
  triple<<<1, 32, 0, stream>>>(d_in, d_mid);
#else
  triple<<<1, 32>>>(d_in, d_mid);  // fault: api-misuse|missing-sync
#endif
  add_one<<<1, 32, 0, stream>>>(d_mid, d_out);
  cudaStreamEndCapture(stream, &graph);
  cudaGraphInstantiate(&replay, graph);
  cudaDeviceSynchronize();

  for (int i = 0; i < 32; ++i) in[i] = i + 1;
  cudaMemcpyAsync(d_in, in, sizeof in, cudaMemcpyHostToDevice, stream);
  cudaGraphLaunch(replay, stream);
  cudaMemcpyAsync(out, d_out, sizeof out, cudaMemcpyDeviceToHost, stream);
  cudaStreamSynchronize(stream);
  int wrong = 0;
  for (int i = 0; i < 32; ++i) wrong += out[i] != 3 * in[i] + 1;
  printf("last %d, wrong %d\n", out[31], wrong);
  cudaGraphExecDestroy(replay);
  cudaGraphDestroy(graph);
  cudaStreamDestroy(stream);
  cudaFree(d_in);
  cudaFree(d_mid);
  cudaFree(d_out);
  return wrong != 0;
}
