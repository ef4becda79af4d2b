# WARPWISE_SANITIZE and WARPWISE_FUZZ instrument all C and C++ code.

if(WARPWISE_SANITIZE OR WARPWISE_FUZZ)
  set(sanitizers -fsanitize=address$<COMMA>undefined -fno-sanitize-recover=all)
  if(WARPWISE_FUZZ)
    list(APPEND sanitizers -fsanitize=fuzzer-no-link)
  endif()
  add_compile_options("$<$<COMPILE_LANGUAGE:C,CXX>:${sanitizers};-g1;-fno-omit-frame-pointer>")
  add_link_options("$<HOST_LINK:${sanitizers}>")
  set(WARPWISE_WERROR OFF)  # Instrumented code draws false warnings from GCC.
endif()

# Users' programs are not instrumented, so the command has to load the sanitizer into them along with our runtime.
if(WARPWISE_SANITIZE)
  execute_process(COMMAND ${CMAKE_CXX_COMPILER} -print-file-name=libasan.so
                  OUTPUT_VARIABLE sanitizer_runtime OUTPUT_STRIP_TRAILING_WHITESPACE)
  set(WARPWISE_SANITIZER_DEFINITIONS WARPWISE_SANITIZER_RUNTIME="${sanitizer_runtime}")
endif()
