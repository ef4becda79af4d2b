// Maps 512 codes through a lookup table held by a small owning class.
// Mistake: the view is taken from a temporary, whose destructor frees the table before the kernel runs.
#include <iostream>
#include <vector>

struct View {
  int* data;
  int size;
};

class DeviceArray {
 public:
  explicit DeviceArray(const std::vector<int>& host) : size_(host.size()) {
    cudaMalloc(&data_, size_ * sizeof(int));
    cudaMemcpy(data_, host.data(), size_ * sizeof(int), cudaMemcpyHostToDevice);
  }
  DeviceArray(const DeviceArray&) = delete;
  ~DeviceArray() { cudaFree(data_); }
  View view() const { return {data_, size_}; }

 private:
  int* data_ = nullptr;
  int size_;
};

__global__ void translate(View codes, View table) {
  int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i < codes.size) codes.data[i] = table.data[codes.data[i] % table.size];  // fault: use-after-free
}

int main() {
  std::vector<int> codes(512), squares(100), result(512);
  for (int i = 0; i < 512; ++i) codes[i] = i * 3;
  for (int i = 0; i < 100; ++i) squares[i] = i * i;

  DeviceArray deviceCodes(codes);
#ifdef FIXED
  DeviceArray deviceSquares(squares);
  View table = deviceSquares.view();
#else
  View table = DeviceArray(squares).view();
#endif
  translate<<<4, 128>>>(deviceCodes.view(), table);
  cudaMemcpy(result.data(), deviceCodes.view().data, 512 * sizeof(int), cudaMemcpyDeviceToHost);

  long long sum = 0;
  int wrong = 0;
  for (int i = 0; i < 512; ++i) {
    sum += result[i];
    wrong += result[i] != squares[codes[i] % 100];
  }
  std::cout << "sum " << sum << ", wrong " << wrong << '\n';
  return wrong != 0;
}
