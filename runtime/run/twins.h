// Finds the files of a run that are another one compressed, as `gzip -k` and `gunzip -k` leave them.
#ifndef VR_RUN_TWINS_H
#define VR_RUN_TWINS_H

#include "runtime/run/run.h"

// Leaves each such file only listed. Its path must differ only in the compressor's ending, and its contents
// not at all, so that two ranks never become one. The run's files have been identified.
void vr_set_twins_aside(vr_run *run);

#endif
