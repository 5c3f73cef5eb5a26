// What the caller wants evaluated, and how.
#ifndef VR_PLANNING_JOB_H
#define VR_PLANNING_JOB_H

#include "pack/pack.h"

typedef struct {
  const vr_pack *pack;    // verified
  const vr_value *params; // one for each of the pack's; missing where none was given
  const bool *selected;   // one for each of the pack's rules; NULL selects all
  unsigned threads;       // how many threads read at once; 0 means one for each processor
  uint64_t memory_limit;  // of the process, so that large data can go to a file in time; 0 if there is none
  struct vr_mpi_group *group; // NULL if this process works alone
  bool without_filters;       // push no filter into SQL, which must change no result
  bool with_counts;           // count each check's rows; the counts are true only `without_filters`
  bool with_timelines;        // gather the rows round offenders, which takes another scan
  vr_value steps; // a regex for the steps' markers; if set, another scan finds the causes of any offenders
  const struct vr_editor *editor; // changes the rows of traces as they are read; or NULL
} vr_job;

#endif
