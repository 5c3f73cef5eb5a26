// Sources to a pack: parse, check, plan, emit.
#ifndef VR_COMPILER_COMPILE_H
#define VR_COMPILER_COMPILE_H

#include "compiler/modules/compilation.h"

// Fills an empty pack, which the caller frees whatever the result. False if there was an error.
bool vr_compile(const vr_compilation *compilation, vr_diagnostics *diagnostics, vr_pack *pack);

#endif
