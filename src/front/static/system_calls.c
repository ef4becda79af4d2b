// A system call does not trap on a protected page: it fails with EFAULT. A right program could meet that when it reads
// a file into one half of a pinned buffer while the other is being copied. So these stand in front of libc's functions.
//
// The file leaves out libc's headers, whose inline and renamed forms of these functions would get in the way.
#include <dlfcn.h>

#include "front/common/hooks.h"

__attribute__((visibility("default"))) WarpwiseSystemCallHook warpwise_system_call_hook;

typedef struct {  // struct iovec
  const void* bytes;
  size_t size;
} Piece;

static void before_bytes(const void* bytes, size_t size, bool writes) {
  if (warpwise_system_call_hook != NULL) warpwise_system_call_hook(bytes, size, writes);
}

static void before_pieces(const Piece* pieces, int count, bool writes) {
  for (int i = 0; i < count && warpwise_system_call_hook != NULL; ++i)
    before_bytes(pieces[i].bytes, pieces[i].size, writes);
}

// NOLINTBEGIN(bugprone-macro-parentheses): `parameters` and `arguments` bring their own.
#define WARPWISE_INTERPOSE(name, parameters, arguments, before)   \
  __attribute__((visibility("default"))) size_t name parameters { \
    static __typeof__(name)* original;                            \
    if (original == NULL) original = dlsym(RTLD_NEXT, #name);     \
    before;                                                       \
    return original arguments;                                    \
  }
// NOLINTEND(bugprone-macro-parentheses)

// Each of these has up to three more arguments, all passed in integer registers.
#define WARPWISE_DESCRIPTOR_CALL(name, writes)                                                                         \
  WARPWISE_INTERPOSE(name, (int file, void* bytes, size_t size, long a, long b, long c), (file, bytes, size, a, b, c), \
                     before_bytes(bytes, size, writes))
#define WARPWISE_VECTOR_CALL(name, writes)                                                    \
  WARPWISE_INTERPOSE(name, (int file, const Piece* pieces, int count), (file, pieces, count), \
                     before_pieces(pieces, count, writes))
#define WARPWISE_STREAM_CALL(name, writes)                                                                         \
  WARPWISE_INTERPOSE(name, (const void* bytes, size_t size, size_t count, void* file), (bytes, size, count, file), \
                     before_bytes(bytes, size* count, writes))

WARPWISE_DESCRIPTOR_CALL(read, true)
WARPWISE_DESCRIPTOR_CALL(pread, true)
WARPWISE_DESCRIPTOR_CALL(pread64, true)
WARPWISE_DESCRIPTOR_CALL(recv, true)
WARPWISE_DESCRIPTOR_CALL(recvfrom, true)
WARPWISE_DESCRIPTOR_CALL(write, false)
WARPWISE_DESCRIPTOR_CALL(pwrite, false)
WARPWISE_DESCRIPTOR_CALL(pwrite64, false)
WARPWISE_DESCRIPTOR_CALL(send, false)
WARPWISE_DESCRIPTOR_CALL(sendto, false)
WARPWISE_VECTOR_CALL(readv, true)
WARPWISE_VECTOR_CALL(writev, false)
WARPWISE_STREAM_CALL(fread, true)
WARPWISE_STREAM_CALL(fread_unlocked, true)
WARPWISE_STREAM_CALL(fwrite, false)
WARPWISE_STREAM_CALL(fwrite_unlocked, false)
