#include "report/topics.hpp"

namespace warpwise::report {
namespace {

// clang-format off
constexpr Topic kTopics[] = {
// The columns of the tables.
{"kernel|variant",
R"(A kernel is a function that many threads of a GPU run at once. The tables name it with its template
arguments. In a sweep, a variant is one combination of the values that were tried.)"},
{"grid|blocks",
R"(The grid is the blocks of a launch, the first value in <<<grid, block>>>. Round it up with
(n + threads - 1) / threads, and have the kernel test i < n. `warpwise plan N` works it out.)"},
{"block|block-size|thread|threads",
R"(A block is a group of threads on one multiprocessor, which can share memory and wait for each other.
128 to 512 threads, a multiple of 32, suit most kernels. Blocks run in any order and only some at a
time, so one must never wait for another. `warpwise plan N --block SIZE` judges a size.)"},
{"occupancy|resident-threads|threads-at-once",
R"(A multiprocessor hides one warp's wait by running another. Occupancy is the share of its warp slots
that the launch can fill, which block slots, registers and shared memory can each limit. More of it
helps only a launch that is limited by `latency`.)"},
{"predicted|predicted-on|time|lower-bound",
R"(The time that the launch would add to a stream of such launches on the chosen device, with warm caches.
It comes from a model, and nothing is measured. With a ≥ before it, the launch does something that the
model leaves out, such as printf, and the line under the table says what.)"},
{"limited-by|limit|bottleneck",
R"(The resource that would need the longest for the launch on its own. Only a change that relieves it can
gain much. Each value has an explanation too, as in `warpwise explain latency`.)"},
{"flops|flop/s|flop",
R"(Floating-point additions, multiplications and divisions in a second of the predicted time. A multiply-add
counts as two.)"},
{"bytes/s|bytes-per-second|bandwidth|gb/s",
R"(The global memory that the launch uses in a second of the predicted time. A byte counts once if it is
read and once if it is written, however often that happens.)"},
{"of-peak|peak|peak-share|roofline",
R"(The larger of two shares: FLOP/s of the most that the card can do on these types, and bytes a second of
the most that memory can move, or L2 if the data stays there. Above about 80%, only less work or less
data can help. The roofline in the --html page draws both limits.)"},
{"launches|called-at|launched-at",
R"(How many launches share the row, because it would read the same for each. A kernel of Thrust or CUB has
a row for each line of your program that calls it.)"},

// The values of "limited by".
{"launch",
R"(Any launch costs about 2 µs, and this one's work takes less. Give it more work, merge it with its
neighbours, or leave it: no change inside the kernel will show.)"},
{"block-start",
R"(A GPU starts blocks at a limited rate, about one every 0.6 ns on an H100, and these blocks end sooner
than that allows. Use larger blocks, or give each thread more elements.)"},
{"issue|warp-instructions|instructions",
R"(A multiprocessor starts at most four warp instructions a cycle, and fewer on integers. The launch is
doing arithmetic, so it gains only from fewer instructions, or from more busy lanes in each.)"},
{"double-precision|double|doubles",
R"(The units for doubles are busy. They have half the rate of floats on an A100 or H100, and 1/32 or 1/64
of it on a GeForce card. See also `slow-double`.)"},
{"special-functions",
R"(Divisions, roots, exponentials, sines and conversions to integers share a unit with an eighth of the
rate of float arithmetic. Compute a reciprocal once and multiply by it.)"},
{"tensor-cores",
R"(The units that multiply small matrices, for wmma and mma, are busy. That is where a matrix product
should end up. A narrower type is the only step left.)"},
{"textures|texture",
R"(The texture units are busy. Plain loads use the same cache and are faster, so use a texture only for
what else it does: interpolation, wrapping at edges, or converting formats.)"},
{"barriers|barrier|syncthreads",
R"(At __syncthreads() each thread waits for its whole block. A launch is limited by barriers when its warps
do little between two. Let each thread do more, or work within a warp by shuffles.)"},
{"shared-memory|shared|wavefront|wavefronts|bank|banks",
R"(Shared memory belongs to a block and has 32 banks of 4 bytes. In one pass, called a wavefront, each bank
serves one word. See `bank-conflict` if there are more than the ideal number, and else `low-reuse`.)"},
{"l1-cache|l1",
R"(Each multiprocessor's cache delivers 128 bytes a cycle, also when every load hits. See `uncoalesced` if
lanes are far apart, and else `low-reuse`.)"},
{"constant-cache|constant-memory|constant",
R"(Constant memory serves one address at a time to a whole warp, and its first cache holds 2 KiB. It suits
a few values that all lanes read together. See `constant-serialized`.)"},
{"l2-cache|l2|cache|caches",
R"(All multiprocessors share L2. Every store goes there, and every load that misses L1. Data of up to about
half its size stays between launches, so timing a small array in a loop measures the cache.)"},
{"memory|global-memory",
R"(The data does not stay in L2, so it moves at the rate of the card's memory. With coalesced accesses, only
moving less helps: narrower types, or doing several steps in one pass.)"},
{"atomics|atomic",
R"(Atomics on one address take turns, and so do threads that want one lock. Combine the values within a warp
or a block first, and let one thread add the result.)"},
{"latency",
R"(Each step waits for the one before, mostly for a load, and there are too few other warps to run
meanwhile. Launch more threads, raise the `occupancy`, or let each thread start several loads before it
uses the first.)"},

// The counters, and the guide.
{"warp|warps|lane|lanes|active-lanes|half-warp",
R"(A warp is 32 neighbouring threads of a block, its lanes, which share each instruction. It costs the same
whether one lane is active or all, so threads that finish early save time only if their whole warp does.
Compute capability 1.x serves memory to 16 lanes at a time, so there 16 threads can cost what 32 do.)"},
{"multiprocessor|multiprocessors|sm|cores",
R"(A GPU is a number of multiprocessors, 132 on an H100, each with its own registers, shared memory and L1.
Count the threads that a card holds by multiprocessors and warps, never by cores.)"},
{"sector|sectors|request|requests|sectors-per-request|coalescing|coalesced",
R"(A request is one warp's load or store, and global memory serves it in sectors of 32 bytes. Neighbouring
floats need 4 sectors, and scattered ones 32. See `uncoalesced`.)"},
{"registers|register|local-memory|launch-bounds",
R"(A thread keeps its values in up to 255 registers, of its multiprocessor's 65536. The more it takes, the
fewer threads fit. With too few, values go to local memory, which is far slower. See `spill`.)"},
{"grid-stride|grid-stride-loop|chunk",
R"(A grid-stride loop covers any amount of data with any grid, and keeps a warp's lanes on neighbouring
elements, which a contiguous chunk for each thread does not:

    for (int i = blockIdx.x * blockDim.x + threadIdx.x; i < n; i += gridDim.x * blockDim.x) y[i] += a * x[i];)"},
{"2d|2d-blocks|1d|shape",
R"(A block's shape is a convenience for indexing. Threads are numbered with x running fastest and cut into
warps of 32, so let threadIdx.x run along the contiguous dimension of the data.)"},
{"tiling|tile|matrix-product|matmul",
R"(A tile is a piece of the data that a block copies into shared memory and uses many times. A fast matrix
product is coalesced, then tiled, and then has each thread compute several results. See `low-reuse`.)"},
{"rounding|float|floats|dot-product",
R"(A float has 24 significant bits, and a sum depends on the order of its terms. Compare results with a
tolerance that scales with the values. See `rounded-output` and `precision-loss`.)"},
{"compaction|scan|compact",
R"(To keep only some elements, give each a flag of 0 or 1. The exclusive scan of the flags is each kept
element's place in the output. warpwise::compact in the kernel library does this.)"},
{"stale-memory|poison",
R"(cudaMalloc does not clear memory, so a wrong launch can download an earlier run's right answer. warpwise
fills fresh memory with poison. See `unwritten-output`.)"},
{"opencl|hip|sycl",
R"(A thread, a warp and a block are a work-item, a sub-group and a work-group there. Coalescing, divergence
and rounding carry over, but the numbers do not. warpwise itself runs only CUDA.)"},
};
// clang-format on

}  // namespace

std::span<const Topic> topics() { return kTopics; }

}  // namespace warpwise::report
