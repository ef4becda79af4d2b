// How one body serves a routine in every precision, and in both widths of its integers.
//
// All arguments of these functions are integers or pointers, which x86-64 passes to a variadic function as to any
// other. So an exported function takes them as a list, and the parameters of its body say what is in that list.
// NVIDIA's header is not needed, which spares a build its package of several hundred megabytes.
#pragma once

#include <cstdarg>
#include <tuple>

#include "front/cublas/task.hpp"

namespace warpwise::cublas {

// A routine of OpenBLAS, by its Fortran name. Each argument is a pointer.
using Native = void (*)(...);

struct Form {
  const char* name;
  bool wide;
  Type type = kS;
  Native native = nullptr;
};

class Routine : public Task, public Form {
 public:
  Routine(core::Call& call, const Form& form, Session& session)
      : Task(call, session.stream, session.pointer_mode != 0), Form(form), session(session) {}

  Session& session;
};

template <class Parameter>
Parameter next_argument(va_list list, bool wide) {
  if constexpr (std::is_same_v<Parameter, Index>) {
    return wide ? va_arg(list, Index) : va_arg(list, int);
  } else if constexpr (std::is_enum_v<Parameter>) {
    return static_cast<Parameter>(va_arg(list, int));
  } else {
    return va_arg(list, Parameter);
  }
}

template <class... Parameters>
__attribute__((noinline)) int run_routine(const Form& form, void (*body)(Routine&, Parameters...), void* handle,
                                          [[maybe_unused]] va_list list) {
  const auto run = [&](core::Call& call) {
    const auto session = call.find<Session>(handle);
    Routine routine(call, form, *session);
    std::apply(body, std::tuple<Routine&, Parameters...>{routine, next_argument<Parameters>(list, form.wide)...});
  };
  return serve(run, form.name);
}

using In = const void*;
using Out = void*;

}  // namespace warpwise::cublas

#define WARPWISE_FORM(name, wide, body, ...)                                                 \
  WARPWISE_EXPORT int cublas##name(void* handle, ...) {                                      \
    va_list list;                                                                            \
    va_start(list, handle);                                                                  \
    const int status = run_routine({"cublas" #name, wide, __VA_ARGS__}, body, handle, list); \
    va_end(list);                                                                            \
    return status;                                                                           \
  }
#define WARPWISE_ROUTINE(name, body, ...) \
  WARPWISE_FORM(name, false, body, __VA_ARGS__) WARPWISE_FORM(name##_64, true, body, __VA_ARGS__)
#define WARPWISE_REAL(name, body) WARPWISE_ROUTINE(S##name, body, kS) WARPWISE_ROUTINE(D##name, body, kD)
#define WARPWISE_COMPLEX(name, body) WARPWISE_ROUTINE(C##name, body, kC) WARPWISE_ROUTINE(Z##name, body, kZ)
#define WARPWISE_ALL(name, body) WARPWISE_REAL(name, body) WARPWISE_COMPLEX(name, body)

// The same for routines that OpenBLAS computes: `native` is its name there, without the letter for the precision.
#define WARPWISE_NATIVE(letter, name, native, body) \
  extern "C" void native##_(...);                   \
  WARPWISE_ROUTINE(letter##name, body, k##letter, native##_)
#define WARPWISE_NATIVE_REAL(name, native, body) \
  WARPWISE_NATIVE(S, name, s##native, body) WARPWISE_NATIVE(D, name, d##native, body)
#define WARPWISE_NATIVE_COMPLEX(name, native, body) \
  WARPWISE_NATIVE(C, name, c##native, body) WARPWISE_NATIVE(Z, name, z##native, body)
#define WARPWISE_NATIVE_ALL(name, native, body) \
  WARPWISE_NATIVE_REAL(name, native, body) WARPWISE_NATIVE_COMPLEX(name, native, body)
