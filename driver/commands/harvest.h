// Gathers one run from the places that a command may write to, with no file in it twice.
#ifndef VR_COMMANDS_HARVEST_H
#define VR_COMMANDS_HARVEST_H

#include "runtime/run/run.h"

// A file under whatever name, as it was at one time.
typedef struct {
  uint64_t device, inode, size;
  int64_t modified;
} vr_stamp;

typedef VR_ARRAY(vr_stamp) vr_stamps;

// Notes the files under the working directory, before the command starts.
void vr_harvest_note(vr_stamps *before);
// Adds the files of an INPUT.
bool vr_harvest_input(vr_run *run, const char *path, vr_error *error);
// Adds the files under the working directory that have been made or changed since they were noted.
bool vr_harvest_written(vr_run *run, const vr_stamps *before, vr_error *error);

#endif
