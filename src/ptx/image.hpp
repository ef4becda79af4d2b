// Code that a program loads while it runs: PTX text, a fat binary or a cubin. All of these throw Error on damaged
// input.
#pragma once

#include <span>

#include "ptx/fatbin.hpp"

namespace warpwise::ptx {

// The bytes of what lies at this address, whose end only its own format tells. There are several only for the wrapper
// of relocatable code.
std::vector<std::string_view> images_at(const void* start);

// The result points into the arguments. `source` is the PTX that a cubin was made from, if that is known. Otherwise it
// is looked for in the cubin, which holds it after -lineinfo or -G.
std::vector<FatBinary> read_image(std::string_view bytes, std::string_view source = {});

// One image, which read_image takes apart again. A single unit stays plain PTX.
std::string join_units(std::span<const std::string> texts);

}  // namespace warpwise::ptx
