// Saves parsing for a caller that evaluates one run many times, as `vrun mutate` does. The first scan of a
// trace file reads all its fields into temporary files, field by field. Every scan then gets the fields that
// it wants from there, through an ordinary sink, so an editor sees the rows as if a reader had sent them.
//
//   run.row_cache = vr_row_cache_open(&run);
//   ... vr_evaluate_run(job, &run, ...), any number of times, but one at a time ...
//   vr_row_cache_close(run.row_cache);
#ifndef VR_TRACE_ROW_CACHE_H
#define VR_TRACE_ROW_CACHE_H

#include "runtime/readers/reader.h"
#include "runtime/sink/owner.h"

typedef struct vr_row_cache vr_row_cache;

// The run's inputs must not change while the cache is open.
vr_row_cache *vr_row_cache_open(const vr_run *run);
void vr_row_cache_close(vr_row_cache *cache);

// Does what the scan of the input's reader would, for a sink that was opened with `setup`. The cache may be
// NULL. Threads may scan different files at once.
vr_read_status vr_row_cache_scan(vr_row_cache *cache, const vr_input *input, const vr_sink_setup *setup,
                                 vr_sink *sink, vr_error *error);

#endif
