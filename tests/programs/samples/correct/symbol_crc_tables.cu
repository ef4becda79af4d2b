// CRC-32 of records, hex encoded, using only module variables: a constant table uploaded in two halves,
// initialised tables and pointers, an implicitly zeroed counter, and copies to and from symbols.
#include <cstdio>
#include <cstdlib>
#include <vector>

#define CHECK(call)                                            \
  do {                                                         \
    cudaError_t e_ = (call);                                   \
    if (e_ != cudaSuccess) {                                   \
      printf("line %d: %s\n", __LINE__, cudaGetErrorName(e_)); \
      exit(2);                                                 \
    }                                                          \
  } while (0)
static unsigned rnd() {
  static unsigned s = 12345;
  s = s * 1664525u + 1013904223u;
  return s >> 8;
}
template <class T>
unsigned fnv(const std::vector<T>& v) {
  unsigned h = 2166136261u;
  for (size_t i = 0; i < v.size() * sizeof(T); i++) h = (h ^ ((const unsigned char*)v.data())[i]) * 16777619u;
  return h;
}
static int verdict(bool ok) {
  puts(ok ? "PASS" : "FAIL");
  return !ok;
}

constexpr int RECORDS = 128, LENGTH = 37;
struct Format {
  char separator;
  unsigned seed;
  const char* digits;
};

__constant__ unsigned crc_table[256];
__device__ char lower[17] = "0123456789abcdef", upper[17] = "0123456789ABCDEF";
__constant__ Format formats[2] = {{',', 0xffffffffu, lower}, {';', 0x1234u, upper}};
__device__ unsigned char records[RECORDS][LENGTH];
__device__ char text[RECORDS * 9];
namespace counters {
__device__ unsigned odd;
}

__global__ void checksum() {
  int i = blockIdx.x * blockDim.x + threadIdx.x;
  const Format& format = formats[i % 2];
  unsigned crc = format.seed;
  for (int j = 0; j < LENGTH; j++) crc = crc_table[(crc ^ records[i][j]) & 255] ^ crc >> 8;
  for (int j = 0; j < 8; j++) text[i * 9 + j] = format.digits[crc >> (28 - 4 * j) & 15];
  text[i * 9 + 8] = format.separator;
  if (crc & 1) atomicAdd(&counters::odd, 1);
}

static unsigned shift_byte(unsigned crc) {
  for (int bit = 0; bit < 8; bit++) crc = crc >> 1 ^ (crc & 1 ? 0xedb88320u : 0);
  return crc;
}

int main() {
  unsigned table[256], odd = 0, want_odd = 0;
  for (int i = 0; i < 256; i++) table[i] = shift_byte(i);
  CHECK(cudaMemcpyToSymbol(crc_table, table, sizeof table / 2));
  CHECK(cudaMemcpyToSymbol(crc_table, table + 128, sizeof table / 2, sizeof table / 2));
  void* address;
  size_t size;
  CHECK(cudaGetSymbolAddress(&address, records));
  CHECK(cudaGetSymbolSize(&size, records));
  std::vector<unsigned char> data(size);
  for (auto& byte : data) byte = rnd();
  CHECK(cudaMemcpy(address, data.data(), size, cudaMemcpyHostToDevice));
  checksum<<<RECORDS / 32, 32>>>();
  CHECK(cudaGetLastError());
  std::vector<char> got(RECORDS * 9), want;
  CHECK(cudaMemcpyFromSymbol(got.data(), text, got.size()));
  CHECK(cudaMemcpyFromSymbol(&odd, counters::odd, sizeof odd));
  for (int i = 0; i < RECORDS; i++) {
    unsigned crc = i % 2 ? 0x1234u : 0xffffffffu;
    for (int j = 0; j < LENGTH; j++) crc = shift_byte(crc ^ data[i * LENGTH + j]);
    char field[10];
    snprintf(field, sizeof field, i % 2 ? "%08X;" : "%08x,", crc);
    want.insert(want.end(), field, field + 9);
    want_odd += crc & 1;
  }
  printf("%.36s\ntext %08x, %u odd, %zu bytes read\n", got.data(), fnv(got), odd, size);
  return verdict(got == want && odd == want_odd);
}
