// Lists the files of a run that is a directory.
#ifndef VR_RUN_WALK_H
#define VR_RUN_WALK_H

#include "runtime/run/run.h"

// Adds an input, not yet identified, for each file under the directory that the run names.
bool vr_walk(vr_run *run, vr_error *error);

#endif
