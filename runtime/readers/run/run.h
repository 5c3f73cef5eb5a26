// A run: the files of one input, each with the reader that recognises it.
#ifndef VR_READERS_RUN_RUN_H
#define VR_READERS_RUN_RUN_H

#include "common/error.h"
#include "common/model.h"

typedef struct {
  const char *path;     // to open
  const char *shown;    // in messages, and as the `file` field: the path as the user would type it
  const char *relative; // within the run, for `files.path` and globs
  uint64_t size;
  const char *off_limits;         // if set, why it is only listed and cannot be opened; `path` is then empty
  const struct vr_reader *reader; // NULL if it is of no known format
  const char *unknown;            // then perhaps a sentence on what it is instead
  bool is_alias;                  // a link to another file of the run, whose records are read under that name
  bool is_log;                    // its lines are in `log`
  bool is_output;                 // they are in `output` too
  bool is_listed;                 // it is in `files`, as a --log file is not
  const char *streams;            // of output: the path of a file with one of the marks below for each line
  bool has_spare_thread;          // while it is being scanned: one that can decompress it
  const struct vr_given_rows *given; // the rows of a test, which stand in for a file
} vr_input;

enum { VR_MARK_STDOUT = '1', VR_MARK_STDERR = '2' };

typedef struct {
  vr_arena arena;
  const char *name;          // as the user gave it
  VR_ARRAY(vr_input) inputs; // in natural order of their paths, then the extra logs
} vr_run;

// Lists a file, or everything under a directory, and recognises each file. A run that is missing or empty is
// an error, as is a file that is damaged past recognition although its name promises a trace. The caller
// closes the run whatever the result.
bool vr_run_open(vr_run *run, const char *path, vr_error *error);
// The same for a directory that may be empty.
bool vr_run_open_folder(vr_run *run, const char *path, vr_error *error);
// `path` must be a file that can be read more than once.
bool vr_run_add_log(vr_run *run, const char *path, const char *shown, vr_error *error);
// Fails, saying what the run holds, unless some file has a reader or is a log.
bool vr_run_require_known(const vr_run *run, vr_error *error);
void vr_run_close(vr_run *run);

// Whether the glob of read_json() or read_csv() picks this file. One without a slash looks at names alone.
bool vr_input_matches(const vr_input *input, vr_text glob);

#endif
