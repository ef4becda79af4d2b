// Points the functions of NVIDIA's runtime at ours, wherever a program has a copy: linked into it or into a library, or
// loaded from a path of its own. Each function's first bytes become a jump, so NVIDIA's code is never entered.
//
// That must happen before the file's constructors register its kernels. The start-up code of every ELF file first calls
// __gmon_start__ if anyone defines it, also after dlopen, and so we do.
//
// This library is preloaded into every process of a run, shells and compilers too. It therefore links nothing but the C
// library, not even libelf: whatever it loaded would take the place of the program's own copy.
#include "front/static/redirect.h"

#include <dlfcn.h>
#include <fcntl.h>
#include <link.h>
#include <stdint.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#include "front/common/hooks.h"
#include "front/static/own_library.h"

// The functions that one loaded file defines.
typedef struct {
  uintptr_t bias;
  const Elf64_Sym *begin, *end;
  const char* names;
  size_t name_bytes;
} Symbols;

static const char* function_name(const Symbols* symbols, const Elf64_Sym* symbol) {
  const bool defines_function = ELF64_ST_TYPE(symbol->st_info) == STT_FUNC && symbol->st_shndx != SHN_UNDEF;
  return defines_function && symbol->st_name < symbols->name_bytes ? symbols->names + symbol->st_name : "";
}

static bool defines(const Symbols* symbols, const char* name) {
  for (const Elf64_Sym* symbol = symbols->begin; symbol != symbols->end; ++symbol) {
    if (strcmp(function_name(symbols, symbol), name) == 0) return true;
  }
  return false;
}

static bool is_runtime_name(const char* name) {
  if (strncmp(name, "__", 2) == 0) name += 2;
  return strncmp(name, "cuda", 4) == 0 && name[4] >= 'A' && name[4] <= 'Z' && strchr(name, '.') == NULL;
}

static void refuse(const char* message, const char* help) {
  ((__typeof__(warpwise_refuse)*)dlsym(own_library("libwarpwise_core.so"), "warpwise_refuse"))(message, help);
}

static void refuse_function(const char* name) {
  char message[256];
  snprintf(message, sizeof message, "%s is not supported", name);
  refuse(message, "it is newer than the CUDA runtime that warpwise knows");
}

// Functions start at multiples of 16, so even the shortest has room for a jump. With an argument it takes 23 bytes.
static void write_jump(uintptr_t from, const void* to, const void* argument) {
  uint8_t code[23], *next = code;
  if (argument != NULL) {
    next = mempcpy(mempcpy(next, "\x48\xBF", 2), (const void*)&argument, 8);  // movabs $argument, %rdi
  }
  next = mempcpy(mempcpy(next, "\x49\xBB", 2), (const void*)&to, 8);  // movabs $to, %r11
  next = mempcpy(next, "\x41\xFF\xE3", 3);                            // jmp *%r11
  memcpy((void*)from, code, next - code);
}

static void* replacement(void* runtime, const char* name, const char* version) {
  void* versioned = dlvsym(runtime, name, version);
  return versioned != NULL ? versioned : dlsym(runtime, name);
}

static void redirect_all(const Symbols* symbols, const char* path) {
  char message[512];
  // CUDA 12 added the first of these names and CUDA 13 dropped it. Older structures differ from both.
  const bool cuda12 = defines(symbols, "cudaGetDeviceProperties_v2");
  if (!cuda12 && !defines(symbols, "__cudaGetKernel")) {
    snprintf(message, sizeof message, "%s has a CUDA runtime that is older than release 12", path);
    refuse(message, "rebuild it with CUDA 12 or 13");
  }
  const char* version = cuda12 ? "libcudart.so.12" : "libcudart.so.13";
  void* runtime = own_library("libcudart.so.13");

  // The runtime is one stretch of code. A name like its own outside that stretch is the program's.
  uintptr_t first = UINTPTR_MAX, end = 0;
  for (const Elf64_Sym* symbol = symbols->begin; symbol != symbols->end; ++symbol) {
    const char* name = function_name(symbols, symbol);
    if (!is_runtime_name(name) || replacement(runtime, name, version) == NULL) continue;
    const uintptr_t address = symbols->bias + symbol->st_value;
    if (address < first) first = address;
    if (address + symbol->st_size > end) end = address + symbol->st_size;
  }
  const uintptr_t page = first / getpagesize() * getpagesize();
  if (mprotect((void*)page, end - page, PROT_READ | PROT_WRITE | PROT_EXEC) != 0) {
    snprintf(message, sizeof message, "this system does not let warpwise replace the CUDA runtime in %s", path);
    refuse(message, "link it with -cudart shared");
  }
  for (const Elf64_Sym* symbol = symbols->begin; symbol != symbols->end; ++symbol) {
    const char* name = function_name(symbols, symbol);
    const uintptr_t address = symbols->bias + symbol->st_value;
    if (!is_runtime_name(name) || address < first || address >= end) continue;
    const void* ours = replacement(runtime, name, version);
    if (ours != NULL) {
      write_jump(address, ours, NULL);
    } else if (symbol->st_size > 16) {
      write_jump(address, (const void*)refuse_function, name);
    }
  }
  mprotect((void*)page, end - page, PROT_READ | PROT_EXEC);
  dlerror();  // The program must not take our failed look-ups for its own.
}

// The full table if the file has one, and else that of its exports.
static Symbols read_symbols(const char* file, size_t size, uintptr_t bias) {
  Symbols symbols = {.bias = bias};
  const Elf64_Ehdr* header = (const Elf64_Ehdr*)file;
  if (size < sizeof *header || header->e_shoff > size || header->e_shnum * sizeof(Elf64_Shdr) > size - header->e_shoff)
    return symbols;
  const Elf64_Shdr* sections = (const Elf64_Shdr*)(file + header->e_shoff);
  for (const Elf64_Shdr* table = sections; table != sections + header->e_shnum; ++table) {
    const bool wanted = table->sh_type == SHT_SYMTAB || (table->sh_type == SHT_DYNSYM && symbols.begin == NULL);
    if (!wanted || table->sh_link >= header->e_shnum) continue;
    const Elf64_Shdr* names = &sections[table->sh_link];
    if (table->sh_offset + table->sh_size > size || names->sh_offset + names->sh_size > size) continue;
    symbols.begin = (const Elf64_Sym*)(file + table->sh_offset);
    symbols.end = symbols.begin + table->sh_size / sizeof(Elf64_Sym);
    symbols.names = file + names->sh_offset;
    symbols.name_bytes = names->sh_size;
  }
  return symbols;
}

static bool mentions(const Symbols* symbols, const char* text) {
  return symbols->names != NULL && memmem(symbols->names, symbols->name_bytes, text, strlen(text)) != NULL;
}

// Our own runtime is told by its use of the core.
static bool has_nvidias_runtime(const Symbols* symbols) {
  return mentions(symbols, "cudaRegisterFatBinary") && defines(symbols, "__cudaRegisterFatBinary") &&
         defines(symbols, "cudaGetLastError") && !mentions(symbols, "8warpwise5front");
}

static const char* path_of(const struct link_map* loaded) {
  return loaded->l_name[0] != 0 ? loaded->l_name : "/proc/self/exe";
}

static char* map_file(const char* path, struct stat* status) {
  const int descriptor = open(path, O_RDONLY | O_CLOEXEC);
  if (descriptor < 0) return MAP_FAILED;
  char* file =
      fstat(descriptor, status) == 0 ? mmap(NULL, status->st_size, PROT_READ, MAP_PRIVATE, descriptor, 0) : MAP_FAILED;
  close(descriptor);
  return file;
}

// The file stays mapped, for the names.
void redirect_functions(const struct link_map* loaded, const void* (*replace)(const char* name)) {
  struct stat status;
  const char* file = map_file(path_of(loaded), &status);
  if (file == MAP_FAILED) return;
  const Symbols symbols = read_symbols(file, status.st_size, loaded->l_addr);
  for (const Elf64_Sym* symbol = symbols.begin; symbol != symbols.end; ++symbol) {
    const char* name = function_name(&symbols, symbol);
    const void* ours = symbol->st_size > 16 ? replace(name) : NULL;
    const uintptr_t address = symbols.bias + symbol->st_value, page = address / getpagesize() * getpagesize();
    if (ours == NULL || mprotect((void*)page, address + 32 - page, PROT_READ | PROT_WRITE | PROT_EXEC) != 0) continue;
    write_jump(address, ours, name);
    mprotect((void*)page, address + 32 - page, PROT_READ | PROT_EXEC);
  }
}

static void visit(const struct link_map* loaded) {
  const char* path = path_of(loaded);
  struct stat status;
  char* file = map_file(path, &status);
  if (file == MAP_FAILED) return;
  const Symbols symbols = read_symbols(file, status.st_size, loaded->l_addr);
  if (has_nvidias_runtime(&symbols)) {
    redirect_all(&symbols, loaded->l_name[0] != 0 ? path : "the program");  // The file stays mapped, for the names.
  } else {
    munmap(file, status.st_size);
  }
}

__attribute__((visibility("default"))) void __gmon_start__(void) {
  Dl_info place;
  struct link_map* caller = NULL;
  const bool known = dladdr1(__builtin_return_address(0), &place, (void**)&caller, RTLD_DL_LINKMAP) != 0;
  if (known && caller != _r_debug.r_map) visit(caller);
}

// The executable is visited from here, because one that is built for gprof has a __gmon_start__ of its own.
__attribute__((constructor)) static void visit_executable(void) { visit(_r_debug.r_map); }
