// Leaves out the rows of CUDA calls that only repeat another.
//
// With backtraces on, a CUDA call has a second row, of class 67 and without a version in its name, which also
// covers the profiler's own time. So a row is *doubtful* unless it has a versioned name or is the driver's,
// whose names have no version. It is a repeat if a row that is not doubtful has the same thread and
// correlation id. Otherwise it is the only record of its call, and must be kept.
//
// The scan sends no doubtful row. The two rows of a call are nearly always neighbours, so it pairs them among
// the last few rows, in constant memory. Only if some row is left unpaired does SQL search the whole table
// for the doubtful rows that are to be kept.
#ifndef VR_READERS_NSYS_REPEATS_H
#define VR_READERS_NSYS_REPEATS_H

#include "runtime/readers/nsys/export.h"

enum { VR_NSYS_NEIGHBOURS = 16 };

typedef struct {
  int64_t thread, correlation;
  bool is_versioned, is_driver, is_backtrace;
  bool is_waiting; // it is doubtful, and has not been paired yet
} vr_nsys_call;

// The pairing of the rows that one thread reads. It starts as zeroes.
typedef struct {
  vr_nsys_call first[VR_NSYS_NEIGHBOURS], recent[VR_NSYS_NEIGHBOURS];
  size_t count, waiting;
  bool has_unpaired;
} vr_nsys_pairing;

// The name must end in a NUL.
bool vr_nsys_has_version(const char *name);
// Takes the next row, and returns whether it is doubtful.
bool vr_nsys_pair_call(vr_nsys_pairing *pairing, const vr_sql_value *cells, bool has_version);
// Whether every doubtful row was paired. `next` is the pairing of the rows that follow, or NULL.
bool vr_nsys_finish_pairing(vr_nsys_pairing *pairing, const vr_nsys_pairing *next);
// The doubtful rows that repeat no other.
vr_sql_rows vr_nsys_unrepeated_calls(vr_database *database);

#endif
