// Opens a run: a path goes in, and out comes the list of its inputs, each with the reader that recognises it.
//
// A check on seven of eight ranks would pass whatever the eighth did, and a trace that is read twice would
// double every count. So opening a run takes these steps, and fails rather than drop a file in silence:
//
//   walk.h             lists the files
//   identify.h         finds each one's reader from its first bytes, or else takes it for a log by its name
//   truncated.c        refuses an unrecognised file that looks like the start of a trace
//   archive.h          unpacks tar and zip, whose members then take the steps above
//   beside.h           sets aside the files of newer formats, if the run has an older trace
//   duplicates.h       marks the files that are copies of another
//   packed.c           refuses forms that vrule cannot read, such as 7z
//   unread_siblings.c  refuses an unrecognised file that is named like a recognised one
//
// For example, in a directory of `rank0.json`, `rank0.json.gz`, `job.log` and `notes.md`, the first gets the
// Chrome reader, the second is its copy, the third is a log, and the last is only listed in `files`.
#ifndef VR_RUN_RUN_H
#define VR_RUN_RUN_H

#include "runtime/input/input.h"

// Lists a file, or everything in a directory or an archive, and recognises each file. A run that is missing
// or empty is an error, as is a file that is damaged past recognition although its name promises a trace. The
// caller closes the run whatever the result.
bool vr_run_open(vr_run *run, const char *path, vr_error *error);
// The same for one member of an MPI group, all of whose members must call it. The group may be NULL.
bool vr_run_open_in_group(vr_run *run, const char *path, struct vr_mpi_group *group, vr_error *error);
// The same for a directory that may be empty.
bool vr_run_open_folder(vr_run *run, const char *path, vr_error *error);
// The second half of that, for a caller that has listed the directory with vr_walk() and left some files out.
bool vr_run_identify(vr_run *run, vr_error *error);
// Unpacks archives, finds the files that are copies, and fails on a packed file that would go unread. A
// caller that adds inputs of its own calls it afterwards.
bool vr_run_compare_files(vr_run *run, vr_error *error);
// `path` must be a file that can be read more than once.
bool vr_run_add_log(vr_run *run, const char *path, const char *shown, vr_error *error);
// The same for the spooled copy of a pipe, which must stay open as long as the run.
bool vr_run_add_spooled_log(vr_run *run, int spool, const char *shown, vr_error *error);
// Fails, saying what the run holds, unless some file has a reader or is a log.
bool vr_run_require_known(const vr_run *run, vr_error *error);
// Whether it is what a build left rather than an execution: it has binaries, and no trace or other results.
bool vr_run_is_build(const vr_run *run);
void vr_run_close(vr_run *run);

#endif
