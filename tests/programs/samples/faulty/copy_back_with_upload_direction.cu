// Counts the set bits of 300 words.
// Mistake: the copy back was pasted from the upload and still says cudaMemcpyHostToDevice.
#include <bitset>
#include <cstdio>

__global__ void countBits(const unsigned* words, int* bits, int n) {
  int i = threadIdx.x + blockIdx.x * blockDim.x;
  if (i < n) bits[i] = __popc(words[i]);
}

int main() {
  const int n = 300;
  unsigned h_words[n];
  int h_bits[n] = {};
  for (int i = 0; i < n; i++) h_words[i] = 2654435761u * (i + 1);

  unsigned* d_words;
  int* d_bits;
  cudaMalloc(&d_words, n * sizeof(unsigned));
  cudaMalloc(&d_bits, n * sizeof(int));

  cudaMemcpy(d_words, h_words, n * sizeof(unsigned), cudaMemcpyHostToDevice);
  countBits<<<3, 128>>>(d_words, d_bits, n);
#ifdef FIXED
  cudaMemcpy(h_bits, d_bits, n * sizeof(int), cudaMemcpyDeviceToHost);
#else
  cudaMemcpy(h_bits, d_bits, n * sizeof(int), cudaMemcpyHostToDevice);  // fault: api-misuse
#endif

  int total = 0, wrong = 0;
  for (int i = 0; i < n; i++) {
    total += h_bits[i];
    wrong += h_bits[i] != (int)std::bitset<32>(h_words[i]).count();
  }
  printf("bits %d, wrong %d\n", total, wrong);
  cudaFree(d_words);
  cudaFree(d_bits);
  return wrong != 0;
}
