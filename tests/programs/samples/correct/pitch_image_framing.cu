// Converts a pitched RGB image to grey, pastes a crop of it into a frame painted with 2D memsets, and
// downloads the frame into a host buffer with its own stride. The row padding is never written.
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

constexpr int W = 101, H = 67, FRAME_W = 75, FRAME_H = 50, STRIDE = 80;
constexpr int CROP_X = 13, CROP_Y = 9, CROP_W = 61, CROP_H = 40, AT_X = 7, AT_Y = 5;

__host__ __device__ unsigned char luma(uchar3 p) { return (77 * p.x + 150 * p.y + 29 * p.z) >> 8; }

__global__ void to_grey(const uchar3* rgb, size_t rgb_pitch, unsigned char* grey, size_t grey_pitch) {
  int x = blockIdx.x * blockDim.x + threadIdx.x, y = blockIdx.y * blockDim.y + threadIdx.y;
  if (x < W && y < H) grey[y * grey_pitch + x] = luma(((const uchar3*)((const char*)rgb + y * rgb_pitch))[x]);
}

int main() {
  std::vector<uchar3> image(W * H);
  for (uchar3& p : image) {
    unsigned bits = rnd();
    p = make_uchar3(bits, bits >> 8, bits >> 16);
  }
  uchar3* rgb;
  unsigned char *grey, *frame;
  size_t rgb_pitch, grey_pitch, frame_pitch, row_bytes = W * sizeof(uchar3);
  CHECK(cudaMallocPitch(&rgb, &rgb_pitch, row_bytes, H));
  CHECK(cudaMallocPitch(&grey, &grey_pitch, W, H));
  CHECK(cudaMallocPitch(&frame, &frame_pitch, FRAME_W, FRAME_H));
  CHECK(cudaMemcpy2D(rgb, rgb_pitch, image.data(), row_bytes, row_bytes, H, cudaMemcpyHostToDevice));
  to_grey<<<dim3((W + 11) / 12, (H + 6) / 7), dim3(12, 7)>>>(rgb, rgb_pitch, grey, grey_pitch);
  CHECK(cudaGetLastError());
  CHECK(cudaMemset2D(frame, frame_pitch, 0x20, FRAME_W, FRAME_H));
  CHECK(cudaMemset2D(frame + 2 * frame_pitch + 3, frame_pitch, 0xe0, FRAME_W - 6, FRAME_H - 4));
  CHECK(cudaMemcpy2D(frame + AT_Y * frame_pitch + AT_X, frame_pitch, grey + CROP_Y * grey_pitch + CROP_X, grey_pitch,
                     CROP_W, CROP_H, cudaMemcpyDeviceToDevice));
  std::vector<unsigned char> got(STRIDE * FRAME_H, 0x55), want = got;
  CHECK(cudaMemcpy2D(got.data(), STRIDE, frame, frame_pitch, FRAME_W, FRAME_H, cudaMemcpyDefault));
  for (int y = 0; y < FRAME_H; y++)
    for (int x = 0; x < FRAME_W; x++) {
      bool mat = x >= 3 && x < FRAME_W - 3 && y >= 2 && y < FRAME_H - 2;
      bool picture = x >= AT_X && x < AT_X + CROP_W && y >= AT_Y && y < AT_Y + CROP_H;
      want[y * STRIDE + x] = picture ? luma(image[(y - AT_Y + CROP_Y) * W + x - AT_X + CROP_X]) : mat ? 0xe0 : 0x20;
    }
  printf("frame %08x\n", fnv(got));
  for (void* p : std::vector<void*>{rgb, grey, frame}) CHECK(cudaFree(p));
  return verdict(got == want);
}
