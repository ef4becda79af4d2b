// warpwise's other libraries, which lie beside the preloaded one.
#pragma once

// Loads it, or ends the process with a message.
void* own_library(const char* name);

// The function of NVIDIA's that one of ours stands in front of. `files` names its library's releases, and ends with
// null.
void* original_function(const char* name, const char* const* files);
