// A line on stderr that says what is running and for how long, if stderr is a terminal.
#ifndef VR_COMMANDS_PROGRESS_H
#define VR_COMMANDS_PROGRESS_H

#include <stddef.h>

typedef struct vr_progress vr_progress;

// NULL if there is no terminal to show it on; the other functions then do nothing.
vr_progress *vr_progress_start(size_t total);
// Any thread may call these two. The name must last from one to the other.
void vr_progress_begin(vr_progress *progress, const char *name);
void vr_progress_end(vr_progress *progress, const char *name);
// Wipes the line, and frees it.
void vr_progress_stop(vr_progress *progress);

#endif
