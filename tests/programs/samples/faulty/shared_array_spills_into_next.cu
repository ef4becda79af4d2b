// Lays 64 boxes side by side and finds the centre of each.
// Mistake: 64 boxes have 65 edges; the last edge is stored past its shared array, where the other array lies.
#include <cstdio>

constexpr int BOXES = 64;
#ifdef FIXED
constexpr int EDGES = BOXES + 1;
#else
constexpr int EDGES = BOXES;
#endif

__global__ void centres(const int* widths, int* centre) {
  __shared__ int edge[EDGES];
  __shared__ int width[BOXES];
  const int b = threadIdx.x;

  if (b == 0) edge[0] = 0;
  width[b] = widths[b];
  __syncthreads();

  int right = 0;
  for (int k = 0; k <= b; k++) right += width[k];
  __syncthreads();

  edge[b + 1] = right;  // fault: out-of-bounds
  __syncthreads();

  centre[b] = edge[b] + width[b] / 2;
}

int main() {
  int widths[BOXES], centre[BOXES];
  for (int b = 0; b < BOXES; b++) widths[b] = 10 + 2 * (b % 7);

  int *d_widths, *d_centre;
  cudaMalloc(&d_widths, sizeof(widths));
  cudaMalloc(&d_centre, sizeof(centre));
  cudaMemcpy(d_widths, widths, sizeof(widths), cudaMemcpyHostToDevice);
  centres<<<1, BOXES>>>(d_widths, d_centre);
  cudaMemcpy(centre, d_centre, sizeof(centre), cudaMemcpyDeviceToHost);
  cudaFree(d_widths);
  cudaFree(d_centre);

  int left = 0, misplaced = 0;
  for (int b = 0; b < BOXES; b++) {
    if (centre[b] != left + widths[b] / 2) misplaced++;
    left += widths[b];
  }
  printf("first %d, last %d, misplaced %d\n", centre[0], centre[BOXES - 1], misplaced);
  return misplaced != 0;
}
