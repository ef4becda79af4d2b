// Stands in front of cuRAND, whose own library stays in the program and makes the numbers. front/curand does the rest.
#include <dlfcn.h>
#include <stddef.h>

#include "front/static/own_library.h"

#define EXPORT __attribute__((visibility("default")))

static void* nvidias(const char* name) {
  return original_function(name, (const char* const[]){"libcurand.so.10", NULL});
}

static void* ours(const char* name) { return dlsym(own_library("libwarpwise_curand.so"), name); }

EXPORT int curandCreateGenerator(void** generator, int type) {
  int (*create)(void*, void*, void**, int) = ours("warpwise_curand_create");
  return create(nvidias("curandCreateGeneratorHost"), nvidias("curandDestroyGenerator"), generator, type);
}

EXPORT int curandDestroyGenerator(void* generator) {
  int (*destroy)(void*, void*) = ours("warpwise_curand_destroy");
  return destroy(nvidias(__func__), generator);
}

EXPORT int curandSetStream(void* generator, void* stream) {
  int (*set)(void*, void*, void*) = ours("warpwise_curand_set_stream");
  return set(nvidias(__func__), generator, stream);
}

// A generator for the host lacks the ordering that depends on the GPU, of which no sequence is promised.
EXPORT int curandSetGeneratorOrdering(void* generator, int order) {
  enum { kDefault = 101, kDynamic = 104 };
  return ((int (*)(void*, int))nvidias(__func__))(generator, order == kDynamic ? kDefault : order);
}

#define GENERATE(name, element_bytes)                                                               \
  EXPORT int name(void* generator, void* output, size_t count, double first, double second) {       \
    int (*generate)(const char*, void*, size_t, void*, void*, size_t, double, double) =             \
        ours("warpwise_curand_generate");                                                           \
    return generate(#name, nvidias(#name), element_bytes, generator, output, count, first, second); \
  }

GENERATE(curandGenerate, 4)
GENERATE(curandGenerateLongLong, 8)
GENERATE(curandGenerateUniform, 4)
GENERATE(curandGenerateUniformDouble, 8)
GENERATE(curandGenerateNormal, 4)
GENERATE(curandGenerateNormalDouble, 8)
GENERATE(curandGenerateLogNormal, 4)
GENERATE(curandGenerateLogNormalDouble, 8)
GENERATE(curandGeneratePoisson, 4)
