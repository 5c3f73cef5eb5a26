// The runs that a command line names: its inputs, each with the --log files.
#ifndef VR_DRIVER_RUNS_H
#define VR_DRIVER_RUNS_H

#include "base/paths.h"
#include "runtime/engine/engine.h"

typedef struct {
  const char *path, *shown;
  int copy; // for a pipe, the open temporary file that holds its contents; otherwise -1
} vr_log;

// Start with a zeroed one, and call vr_runs_free() even after a failure.
typedef struct {
  const vr_words *inputs;
  VR_ARRAY(vr_log) logs;
} vr_runs;

// Validates the paths, and copies each log that is a pipe, since every run needs to read it. Without inputs
// there is one run, which holds only the logs.
bool vr_runs_prepare(vr_runs *runs, const vr_words *inputs, const vr_words *logs, vr_error *error);
size_t vr_runs_count(const vr_runs *runs);
// Adds the --log files to a run.
bool vr_runs_add_logs(const vr_runs *runs, vr_run *run, vr_error *error);
// Opens one input with the logs. Unless `takes_any_file` is set, an input of no known format is an error.
// The caller closes the run even after a failure.
bool vr_runs_open(const vr_runs *runs, size_t index, bool takes_any_file, vr_run *run, vr_error *error);
bool vr_runs_evaluate(const vr_runs *runs, const vr_job *job, vr_report *report, vr_error *error);
void vr_runs_free(vr_runs *runs);

// Whether a selected rule can read a file of no known format, through `files`, `code`, read_json() or
// read_csv().
bool vr_reads_any_file(const vr_job *job);
// Whether any of the pack's results depends on a run.
bool vr_pack_reads_input(const vr_pack *pack);

#endif
