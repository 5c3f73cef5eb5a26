// The scalar functions.
#ifndef VR_VM_BUILTINS_H
#define VR_VM_BUILTINS_H

#include "common/functions.h"
#include "common/value.h"

vr_value vr_call(vr_arena *arena, vr_function function, const vr_value *arguments);

#endif
