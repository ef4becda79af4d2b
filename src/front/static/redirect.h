// Overwrites the start of functions in a loaded file.
#pragma once

#include <link.h>

// Each function for whose name `replace` gives another jumps there, with that name as its only argument.
void redirect_functions(const struct link_map* loaded, const void* (*replace)(const char* name));
