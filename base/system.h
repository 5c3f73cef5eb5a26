// Small wrappers round system calls: the processor count, clocks, temporary files, and complete reads and
// writes.
#ifndef VR_BASE_SYSTEM_H
#define VR_BASE_SYSTEM_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

// How many processors this process may use.
unsigned vr_processor_count(void);

// Both clocks are in nanoseconds. The coarse one costs next to nothing, but moves only every few
// milliseconds. The calling thread's processor time takes a system call.
int64_t vr_coarse_clock(void);
int64_t vr_thread_clock(void);

// TMPDIR, or /tmp.
const char *vr_temporary_folder(void);
// A private file there that has no name, so that nothing is left behind. On failure -1, with errno set.
int vr_temporary_file(void);

// After a failed read (POLLIN) or write (POLLOUT): whether to try again. It waits for a pipe to be ready.
bool vr_may_retry(int file, short event);
// These retry after a short or interrupted transfer. On failure they return false, with errno set.
bool vr_write_all(int file, const void *bytes, size_t size);
bool vr_read_all_at(int file, void *bytes, size_t size, uint64_t offset);

#endif
