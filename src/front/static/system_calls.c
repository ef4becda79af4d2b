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

typedef struct {  // struct msghdr
  const void* name;
  unsigned name_size;
  const Piece* pieces;
  size_t count;
  const void* control;
  size_t control_size;
  int flags;
} Message;

typedef struct {  // struct mmsghdr
  Message message;
  unsigned transferred;
} ListedMessage;

static void before_bytes(const void* bytes, size_t size, bool writes) {
  if (warpwise_system_call_hook != NULL) warpwise_system_call_hook(bytes, size, writes);
}

enum { kMostPieces = 1024 };  // The kernel refuses more, and cuts a list of messages short there.

static void before_pieces(const Piece* pieces, size_t count, bool writes) {
  if (pieces == NULL || count > kMostPieces || warpwise_system_call_hook == NULL) return;
  for (size_t i = 0; i < count; ++i) before_bytes(pieces[i].bytes, pieces[i].size, writes);
}

static void before_message(const Message* message, bool writes) {
  if (message != NULL && warpwise_system_call_hook != NULL) before_pieces(message->pieces, message->count, writes);
}

static void before_messages(const ListedMessage* list, unsigned count, bool writes) {
  for (unsigned i = 0; list != NULL && i < count && i < kMostPieces; ++i) before_message(&list[i].message, writes);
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
#define WARPWISE_VECTOR_CALL(name, writes)                                                                          \
  WARPWISE_INTERPOSE(name, (int file, const Piece* pieces, int count, long a, long b), (file, pieces, count, a, b), \
                     before_pieces(pieces, count, writes))
#define WARPWISE_MESSAGE_CALL(name, writes)                                                       \
  WARPWISE_INTERPOSE(name, (int file, const Message* message, int flags), (file, message, flags), \
                     before_message(message, writes))
#define WARPWISE_MESSAGES_CALL(name, writes)                                                         \
  WARPWISE_INTERPOSE(name, (int file, const ListedMessage* list, unsigned count, int flags, long a), \
                     (file, list, count, flags, a), before_messages(list, count, writes))
#define WARPWISE_CHECKED_STREAM_CALL(name)                                                          \
  WARPWISE_INTERPOSE(name, (const void* bytes, size_t room, size_t size, size_t count, void* file), \
                     (bytes, room, size, count, file), before_bytes(bytes, size* count, true))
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
WARPWISE_VECTOR_CALL(preadv, true)
WARPWISE_VECTOR_CALL(preadv2, true)
WARPWISE_VECTOR_CALL(preadv64, true)
WARPWISE_VECTOR_CALL(preadv64v2, true)
WARPWISE_VECTOR_CALL(writev, false)
WARPWISE_VECTOR_CALL(pwritev, false)
WARPWISE_VECTOR_CALL(pwritev2, false)
WARPWISE_VECTOR_CALL(pwritev64, false)
WARPWISE_VECTOR_CALL(pwritev64v2, false)
WARPWISE_MESSAGE_CALL(recvmsg, true)
WARPWISE_MESSAGE_CALL(sendmsg, false)
WARPWISE_MESSAGES_CALL(recvmmsg, true)
WARPWISE_MESSAGES_CALL(sendmmsg, false)
WARPWISE_INTERPOSE(getrandom, (void* bytes, size_t size, unsigned flags), (bytes, size, flags),
                   before_bytes(bytes, size, true))
WARPWISE_STREAM_CALL(fread, true)
WARPWISE_STREAM_CALL(fread_unlocked, true)
WARPWISE_STREAM_CALL(fwrite, false)
WARPWISE_STREAM_CALL(fwrite_unlocked, false)

// What _FORTIFY_SOURCE turns some of those into.
WARPWISE_DESCRIPTOR_CALL(__read_chk, true)
WARPWISE_DESCRIPTOR_CALL(__pread_chk, true)
WARPWISE_DESCRIPTOR_CALL(__pread64_chk, true)
WARPWISE_DESCRIPTOR_CALL(__recv_chk, true)
WARPWISE_CHECKED_STREAM_CALL(__fread_chk)
WARPWISE_CHECKED_STREAM_CALL(__fread_unlocked_chk)
