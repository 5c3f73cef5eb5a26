// Turns values into bytes that the same process reads back during the same run, as it does with spilled rows.
// That is faster and shorter than codec.h, because the bytes are trusted and may point to lasting values.
#ifndef VR_MODEL_STASH_H
#define VR_MODEL_STASH_H

#include "model/value.h"

// Appends the values.
void vr_stash(vr_buffer *out, const vr_value *values, size_t count);
// Reads as many back, and returns where their bytes end. What is not lasting is copied into the arena.
const char *vr_unstash(const char *bytes, vr_value *values, size_t count, vr_arena *arena);

#endif
