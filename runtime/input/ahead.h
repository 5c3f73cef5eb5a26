// Decompresses a file on a thread of its own, a little ahead of the thread that parses it.
#ifndef VR_INPUT_AHEAD_H
#define VR_INPUT_AHEAD_H

#include "runtime/input/bytes.h"

typedef struct vr_ahead vr_ahead;

// The bytes are the new thread's until it is stopped. NULL if no thread can be had.
vr_ahead *vr_ahead_start(vr_bytes *bytes);
// As vr_bytes_read().
bool vr_ahead_read(vr_ahead *ahead, char *buffer, size_t size, size_t *got, vr_error *error);
void vr_ahead_stop(vr_ahead *ahead);

#endif
