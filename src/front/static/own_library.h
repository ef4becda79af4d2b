// warpwise's other libraries, which lie beside the preloaded one.
#pragma once

// Loads it, or ends the process with a message.
void* own_library(const char* name);
