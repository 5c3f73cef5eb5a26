// Read-ahead: decompresses a file on a second thread, while the first parses what has been decompressed.
#ifndef VR_INPUT_AHEAD_H
#define VR_INPUT_AHEAD_H

#include "runtime/input/bytes.h"

typedef struct vr_ahead vr_ahead;

// Only the new thread may use `bytes` until it is stopped. Returns NULL if no thread can be started.
vr_ahead *vr_ahead_start(vr_bytes *bytes);
// As vr_bytes_read().
bool vr_ahead_read(vr_ahead *ahead, char *buffer, size_t size, size_t *got, vr_error *error);
// While it is paused, the thread gets no more work, and a caller that has caught up decompresses for itself.
void vr_ahead_pause(vr_ahead *ahead, bool is_paused);
void vr_ahead_stop(vr_ahead *ahead);

#endif
