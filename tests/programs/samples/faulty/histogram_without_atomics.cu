// Counts how often each letter occurs in a text.
// Mistake: many threads increment the same global counter with a plain ++.
#include <array>
#include <cstdio>
#include <string>

__global__ void countLetters(const char* text, int length, unsigned* counts) {
  int pos = blockIdx.x * blockDim.x + threadIdx.x;
  if (pos >= length) return;
  int letter = text[pos] - 'a';
#ifdef FIXED
  atomicAdd(&counts[letter], 1u);
#else
  counts[letter]++;  // fault: race
#endif
}

int main() {
  const int length = 5000;
  std::string text;
  std::array<unsigned, 26> expected{}, counts{};
  for (int i = 0; i < length; i++) {
    text += char('a' + (i * i + i / 7) % 26);
    expected[text.back() - 'a']++;
  }

  char* d_text;
  unsigned* d_counts;
  cudaMalloc(&d_text, length);
  cudaMalloc(&d_counts, sizeof(counts));
  cudaMemcpy(d_text, text.data(), length, cudaMemcpyHostToDevice);
  cudaMemset(d_counts, 0, sizeof(counts));
  countLetters<<<(length + 255) / 256, 256>>>(d_text, length, d_counts);
  cudaMemcpy(counts.data(), d_counts, sizeof(counts), cudaMemcpyDeviceToHost);
  cudaFree(d_text);
  cudaFree(d_counts);

  unsigned total = 0;
  for (unsigned c : counts) total += c;
  printf("%u letters, %u of them 'e': %s\n", total, counts['e' - 'a'], counts == expected ? "ok" : "WRONG");
  return counts != expected;
}
