#include "report/explanations.hpp"

#include <array>

namespace warpwise::report {
namespace {

using enum Kind;
using enum Severity;

// clang-format off
constexpr std::array<Explanation, kKindCount> kExplanations = {{
{kOutOfBounds, kError, "an access outside the array that its pointer belongs to",
R"(The usual cause is a grid that was rounded up to whole blocks, so that the last block has threads
with no element. A GPU seldom notices: allocations are padded and lie side by side, so the access
lands in other data.)",
R"(__global__ void scale(float* x, int n) {
  int i = blockIdx.x * blockDim.x + threadIdx.x;
  x[i] *= 2;
}
scale<<<(n + 255) / 256, 256>>>(x, n);)",
R"(  if (i < n) x[i] *= 2;)"},

{kMisaligned, kError, "an access whose address is not a multiple of its size",
R"(A GPU reads a 4, 8 or 16-byte value only from an address that is a multiple of that size. cudaMalloc
aligns the start of a buffer, but a cast in the middle of one can point anywhere.)",
R"(float* samples = buffer + 1;  // After a one-word header.
float4 four = reinterpret_cast<float4*>(samples)[i];)",
R"(float* samples = buffer + 4;  // The header is padded to 16 bytes.)"},

{kUseAfterFree, kError, "a use of memory that has been freed",
R"(A pointer outlived its allocation, often because an object that owns the memory was copied or went
out of scope. On a GPU the old contents may linger, so the program seems to work until the memory is
reused.)",
R"(cudaFree(table);
lookup<<<blocks, 256>>>(table, keys);)",
R"(lookup<<<blocks, 256>>>(table, keys);
cudaFree(table);)"},

{kHostPointer, kError, "a kernel follows a pointer to host memory",
R"(Memory from malloc, new, a vector or the host's stack is out of a kernel's reach on most systems.
The pointer may also hide inside a structure that was copied to the device.)",
R"(std::vector<float> x(n);
scale<<<blocks, 256>>>(x.data(), n);)",
R"(float* on_device;
cudaMalloc(&on_device, n * sizeof(float));
cudaMemcpy(on_device, x.data(), n * sizeof(float), cudaMemcpyHostToDevice);
scale<<<blocks, 256>>>(on_device, n);)"},

{kDevicePointer, kError, "the host follows a pointer to device memory",
R"(Memory from cudaMalloc is not mapped on the host, so reading or writing it there crashes. Copy the
value, or allocate with cudaMallocManaged.)",
R"(cudaMalloc(&total, sizeof(int));
sum<<<blocks, 256>>>(x, total);
printf("%d\n", *total);)",
R"(int result;
cudaMemcpy(&result, total, sizeof result, cudaMemcpyDeviceToHost);
printf("%d\n", result);)"},

{kUninitialized, kError, "a branch, an address or a result depends on memory that nothing set",
R"(cudaMalloc, shared memory and local arrays start with whatever was there before. That is often zero
on a first run, which hides the mistake. Merely copying unset bytes is no fault.)",
R"(cudaMalloc(&total, sizeof(int));
count<<<blocks, 256>>>(x, total);  // atomicAdd(total, 1))",
R"(cudaMalloc(&total, sizeof(int));
cudaMemset(total, 0, sizeof(int));
count<<<blocks, 256>>>(x, total);)"},

{kUnwrittenOutput, kError, "a download of elements that nothing wrote",
R"(The launch had too few threads, or its stride skipped elements. On a GPU those elements keep what an
earlier run left there, which can be the right answer.)",
R"(add<<<n / 256, 256>>>(a, b, sum, n);  // n = 1000 gives 768 threads.
cudaMemcpy(host, sum, n * sizeof(int), cudaMemcpyDeviceToHost);)",
R"(add<<<(n + 255) / 256, 256>>>(a, b, sum, n);)"},

{kRace, kError, "two threads use the same memory in no fixed order, and one writes",
R"(Only barriers, atomics with fences, and the ends of kernels order one thread's access after
another's. Lanes of one warp are no exception, and __syncthreads orders nothing between blocks. The
result may be right on one GPU and wrong on the next.)",
R"(__shared__ float tile[256];
tile[t] = in[t];
out[t] = tile[255 - t];)",
R"(tile[t] = in[t];
__syncthreads();
out[t] = tile[255 - t];)"},

{kBarrierDivergence, kError, "only some threads of a block reach a barrier",
R"(Every thread of the block must reach the same __syncthreads. Under a condition that differs between
threads it may hang, or let threads through before the data is ready.)",
R"(if (i < n) {
  tile[t] = in[i];
  __syncthreads();
})",
R"(tile[t] = i < n ? in[i] : 0;
__syncthreads();)"},

{kWarpMask, kError, "the mask of a shuffle or vote does not match the lanes that take part",
R"(Each lane named in the mask of a _sync function must make the same call, and a shuffle may read only
from such a lane. Otherwise the value is undefined.)",
R"(if (i < n) v += __shfl_down_sync(0xffffffff, v, 16);)",
R"(if (i >= n) v = 0;
v += __shfl_down_sync(0xffffffff, v, 16);)"},

{kInvalidLaunch, kError, "a launch that the device refuses",
R"(The block, the grid, the shared memory or the registers exceed a limit, or a dimension is zero. The
kernel does not run at all, and only cudaGetLastError says so. `warpwise plan` finds a shape that
fits.)",
R"(blur<<<1, dim3(512, 512)>>>(image);  // A block holds at most 1024 threads.)",
R"(blur<<<dim3(32, 32), dim3(16, 16)>>>(image);)"},

{kApiMisuse, kError, "a CUDA call with arguments that cannot be right",
R"(Examples are a copy in the wrong direction, or freeing what cudaMalloc did not return. Most such
calls return an error that the program does not look at, and do nothing.)",
R"(cudaMemcpy(host, device, bytes, cudaMemcpyHostToDevice);)",
R"(cudaMemcpy(host, device, bytes, cudaMemcpyDeviceToHost);)"},

{kMissingSync, kError, "memory is used while work on it may still be running",
R"(A launch or an asynchronous copy returns before it has run. The host must wait for it before
touching the memory, and another stream must wait for an event.)",
R"(cudaMallocManaged(&x, n * sizeof(int));
fill<<<blocks, 256>>>(x, n);
printf("%d\n", x[0]);)",
R"(fill<<<blocks, 256>>>(x, n);
cudaDeviceSynchronize();
printf("%d\n", x[0]);)"},

{kHang, kError, "threads wait for something that will never happen",
R"(Each thread that is left waits at a barrier or spins on a value that no running thread will change.
After --timeout this is a warning that says where each warp was, since the kernel may only be slow.)",
R"(while (atomicCAS(lock, 0, 1) != 0) {}
if (*count == limit) return;  // Keeps the lock.
++*count;
__threadfence();
atomicExch(lock, 0);)",
R"(while (atomicCAS(lock, 0, 1) != 0) {}
__threadfence();
if (*count < limit) ++*count;
__threadfence();
atomicExch(lock, 0);)"},

{kPrecisionLoss, kWarning, "a floating-point result has lost most of its digits",
R"(A float holds about 7 digits. Adding small terms to a large total drops them, and subtracting nearly
equal values leaves only their rounding errors. Add in a tree, in a wider type, or with
compensation. The kernel library adds with no error at all: `warpwise::atomic_add` in place of a
float `atomicAdd`, and `warpwise::sum`, `dot`, `sum_rows` and `sum_columns` for whole arrays.)",
R"(float total = 0;
for (int i = 0; i < 50000000; ++i) total += x[i];  // With ones, stops at 16777216.)",
R"(double total = 0;)"},

{kNan, kWarning, "an operation makes a NaN out of ordinary inputs",
R"(0 / 0, the root or logarithm of a negative number, and infinity minus infinity give NaN, and so does
nearly everything computed from it. The finding names the line where it was born.)",
R"(unit[i] = v[i] / length;  // Both are 0 for an empty vector.)",
R"(unit[i] = length > 0 ? v[i] / length : 0;)"},

{kWatchdog, kWarning, "a launch would outlast the time limit of a GPU that drives a display",
R"(The system resets such a GPU when one launch takes more than a few seconds (2 on Windows), and the
program's later calls fail. Split the work into shorter launches.)",
R"(simulate<<<blocks, 256>>>(state, 1000000);)",
R"(for (int part = 0; part < 100; ++part) simulate<<<blocks, 256>>>(state, 10000);)"},

{kDeadKernel, kWarning, "the compiler removed all the work of a kernel",
R"(Work whose result is never stored has no effect, so the compiler drops it. Timing such a kernel
measures only the launch.)",
R"(__global__ void spin(float v) {
  for (int i = 0; i < 1000; ++i) v = v * v + 1;
})",
R"(__global__ void spin(float v, float* out) {
  for (int i = 0; i < 1000; ++i) v = v * v + 1;
  out[blockIdx.x * blockDim.x + threadIdx.x] = v;
})"},

{kLeak, kNote, "memory that the program never freed",
R"(The driver frees everything when a process ends, so this matters where the code runs many times in
one process.)",
R"(cudaMalloc(&scratch, bytes);
step<<<blocks, 256>>>(state, scratch);)",
R"(cudaMalloc(&scratch, bytes);
step<<<blocks, 256>>>(state, scratch);
cudaFree(scratch);)"},

{kRoundedOutput, kNote, "a result is an integer too large for its type to hold exactly",
R"(Above 16777216 a float cannot hold every integer. The kernel may be right, but a reference computed
on the host rounds too, in another order, so the two can differ in the last place.)",
R"(assert(result == expected);)",
R"(assert(fabsf(result - expected) <= 1e-6f * fabsf(expected));)"},

{kDivergence, kNote, "lanes of a warp sit idle while others work",
R"(The 32 lanes of a warp share each instruction, so a warp costs what its longest lane costs, and both
sides of a branch that splits it. Give similar work to neighbouring threads.)",
R"(if (threadIdx.x % 2 == 0) slow(item); else fast(item);)",
R"(if (threadIdx.x / 32 % 2 == 0) slow(item); else fast(item);  // With the items sorted to match.)"},

{kUncoalesced, kNote, "a warp fetches much more global memory than it uses",
R"(Memory moves in 32-byte sectors. When neighbouring lanes use addresses far apart, each needs a
sector of its own and most of it is wasted. Let neighbouring threads take neighbouring elements.)",
R"(for (int i = t * chunk; i < (t + 1) * chunk; ++i) y[i] += a * x[i];)",
R"(for (int i = t; i < n; i += gridDim.x * blockDim.x) y[i] += a * x[i];)"},

{kBankConflict, kNote, "lanes of a warp queue for one bank of shared memory",
R"(Successive words of shared memory lie in 32 banks, and a bank serves one word at a time. A column of
an array that is 32 words wide lies in one bank. One word of padding spreads it over all.)",
R"(__shared__ float tile[32][32];
float v = tile[threadIdx.x][threadIdx.y];)",
R"(__shared__ float tile[32][33];)"},

{kConstantSerialized, kNote, "lanes of a warp read different constant addresses",
R"(Constant memory serves one address to a whole warp at once, and different addresses one after
another. A table that is indexed by data belongs in shared or global memory.)",
R"(__constant__ float table[256];
out[i] = table[pixel[i]];)",
R"(__device__ float table[256];)"},

{kPartialWarp, kNote, "the block size leaves part of a warp empty",
R"(Blocks are run as whole warps of 32 lanes. A block of 48 threads costs as much as one of 64.)",
R"(add<<<(n + 47) / 48, 48>>>(a, b, sum, n);)",
R"(add<<<(n + 255) / 256, 256>>>(a, b, sum, n);)"},

{kLowOccupancy, kNote, "too few warps are resident to hide waiting",
R"(A multiprocessor hides the delay of memory by running other warps. A small grid, or blocks that need
much shared memory or many registers, leave it with none to run.)",
R"(__shared__ float tile[12000];  // Few such blocks fit at once.
filter<<<blocks, 64>>>(in, out);)",
R"(filter<<<blocks / 8, 512>>>(in, out);  // More warps share each tile.)"},

{kSmallBlocks, kNote, "starting the blocks takes longer than running them",
R"(A GPU starts blocks at a limited rate and holds a limited number at once, so many tiny blocks leave
it idle. 128 to 512 threads a block suits most kernels.)",
R"(add<<<(n + 31) / 32, 32>>>(a, b, sum, n);)",
R"(add<<<(n + 255) / 256, 256>>>(a, b, sum, n);)"},

{kSpill, kNote, "a thread keeps values in local memory that it could keep in registers",
R"(Local memory is global memory that belongs to one thread, and each store to it goes through to L2.
Values end up there when a limit on registers is too tight, or when an array has an index that is only
known at run time.)",
R"(__global__ void __launch_bounds__(256, 4) product(...)  // Leaves 64 registers for 64 sums and more.)",
R"(__global__ void __launch_bounds__(256) product(...))"},

{kLowReuse, kNote, "the same data is fetched again and again",
R"(L1 and shared memory deliver 32 words a cycle, while the float units could use 8 times as many. A loop
that loads a value for each multiplication therefore waits for its loads. Keep what a block shares in
shared memory, and then let each thread compute several results from each value that it has loaded.)",
R"(for (int k = 0; k < 32; ++k) sum += a_tile[y][k] * b_tile[k][x];)",
R"(for (int k = 0; k < 32; ++k)
  for (int i = 0; i < 4; ++i)
    for (int j = 0; j < 4; ++j) sums[i][j] += a_tile[y + 16 * i][k] * b_tile[k][x + 16 * j];)"},

{kNarrowAccess, kNote, "each thread moves too few bytes at a time",
R"(A thread can load or store 16 bytes with one instruction. A kernel that streams through memory a byte
or a word for each thread needs many more blocks and requests, and has too few bytes under way to keep
memory busy. The arrays must be aligned to the wider type, and the last few elements need a plain loop.)",
R"(out[i] = in[i];  // Both are arrays of unsigned char.)",
R"(reinterpret_cast<uint4*>(out)[i] = reinterpret_cast<const uint4*>(in)[i];  // With 1/16 of the threads.)"},

{kSlowDouble, kNote, "arithmetic in double precision takes much of the time",
R"(A GeForce card runs doubles at 1/32 or 1/64 of the rate of floats, and conversions between the two are
slow on every card. A literal without an f is a double, and makes the whole expression one.)",
R"(y[i] = 0.5 * x[i] * (1.0 + tanh(0.8 * x[i]));)",
R"(y[i] = 0.5f * x[i] * (1.0f + tanhf(0.8f * x[i]));)"},

{kTail, kNote, "the last blocks run while most of the device is idle",
R"(A block stays on one multiprocessor. If a few multiprocessors get one block more than the others, the
launch lasts until they have finished. Smaller blocks spread more evenly, and a grid-stride loop can
take a grid that is a multiple of the number of multiprocessors.)",
R"(simulate<<<136, 1024>>>(state);  // On 132 multiprocessors.)",
R"(simulate<<<1088, 128>>>(state);)"},

{kAssert, kError, "an assertion in a kernel fails, or a thread traps",
R"(The launch ends, and every later CUDA call returns an error, so a program that does not look at them
goes on with results that were never computed. The cause is usually in the data that the kernel was
given. A test that provokes an assertion on purpose can suppress this finding on its line.)",
R"(assert(token < rows);  // The table was sized before the padding token was added.)",
R"(const int rows = words + 1;)"},

{kAliasing, kError, "memory is used under two names that the compiler takes to be apart",
R"(A load through __ldg, or through a const __restrict__ pointer, may be served from a cache that does not
see the launch's own stores, even after a barrier. Likewise all extern __shared__ arrays of a kernel
begin at the same address, so a store to one replaces an element of the other; that is a warning.)",
R"(levels[t] += 1;
__syncthreads();
out[t] = __ldg(&levels[t ^ 32]);)",
R"(out[t] = levels[t ^ 32];)"},

{kOverflow, kWarning, "an index or a result is too large for its type",
R"(A product of two ints is an int, so an offset into a buffer of more than 2^31 elements wraps round before
it is added to the pointer. A float overflows to infinity past 3.4e38, and a half already past 65504,
which is less than the square of 256.)",
R"(const float* row = table + blockIdx.x * stride;)",
R"(const float* row = table + size_t(blockIdx.x) * stride;)"},

{kDivisionByZero, kWarning, "the result of an integer division by zero is used",
R"(A GPU does not trap on an integer division or remainder by zero. It goes on with a value that means
nothing, usually all ones. A quotient that is computed and then thrown away is no fault.)",
R"(mean[i] = sum[i] / count[i];)",
R"(mean[i] = count[i] != 0 ? sum[i] / count[i] : 0;)"},

{kNondeterministic, kNote, "a result depends on the order of float atomics",
R"(Float addition rounds, so a sum depends on the order of its terms, and atomics arrive in another order
on each run. The last digits then vary. That is harmless unless runs must give the same bits.)",
R"(if (threadIdx.x == 0) atomicAdd(total, sum);)",
R"(if (threadIdx.x == 0) parts[blockIdx.x] = sum;  // A second launch adds the parts in order.)"},
}};
// clang-format on

constexpr bool lists_every_kind_in_order() {
  for (size_t i = 0; i < kKindCount; ++i) {
    if (kExplanations[i].kind != static_cast<Kind>(i)) return false;
  }
  return true;
}
static_assert(lists_every_kind_in_order());

}  // namespace

const Explanation& explanation_of(Kind kind) { return kExplanations.at(static_cast<size_t>(kind)); }

}  // namespace warpwise::report
