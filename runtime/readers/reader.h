// The interface that the reader of every file format implements. One file goes in, and rows of the model's
// tables come out through a sink (runtime/sink/sink.h). The rest of vrule knows nothing about any format.
//
// A reader sees each file in three steps. For a rocprofv3 database, they are:
//
//   recognise  sees "SQLite format 3" and rocpd's table names in the file's first bytes;
//   survey     lists the processes in the file, such as one process of rank 3, without reading its rows;
//   scan       sends that process's calls, kernels and copies to the sink.
//
// The survey comes first because processes are numbered, and copies of one process are dropped, before any
// row is read. A quick survey may guess, for example that a file holds only one process. If the scan finds
// that the guess was wrong, it returns VR_READ_RESURVEY, and the run starts again with a thorough survey.
//
// To add a format, write a vr_reader and list it in VR_FORMATS (model/tables.h) or in readers.c.
#ifndef VR_READERS_READER_H
#define VR_READERS_READER_H

#include "runtime/input/file_names.h"
#include "runtime/sink/sink.h"

typedef struct {
  bool thorough;   // guess nothing, even if that means reading the whole file
  vr_arena *arena; // for the texts
  const vr_run *run;
  VR_ARRAY(vr_process) processes;
} vr_survey;

// Keeps a copy of a struct for the `digest` of a process.
static inline vr_text vr_survey_digest(const vr_survey *survey, const void *bytes, size_t size) {
  return (vr_text){vr_arena_copy(survey->arena, bytes, size), size};
}

typedef struct vr_reader {
  const char *name;
  vr_format format;
  bool is_sqlite;         // sql() can query its files
  bool has_raw_quotes;    // for read_csv(): its writer does not double a quote inside a cell
  bool has_open_array;    // for read_json(): a sound file may lack its last `]`
  bool is_console;        // its files may hold other output too, so one that is given by name is also a log
  const char *why_no_run; // if set, why one of its files cannot be a run by itself

  // Decides from the content whether the file is of this format. NULL for a reader that only looks inside
  // logs.
  bool (*recognise)(const vr_input *input, const vr_head *head);
  // Whether a file with this name (less .gz or .zst) should be of this format, so that it is damaged if no
  // reader recognises it. May be NULL.
  bool (*promises)(vr_text name);
  // For a reader of one of the first six formats: whether a file that it recognises is of a kind that release
  // 0.1 did not read (see runtime/run/beside.h). May be NULL.
  bool (*is_newer)(const vr_head *head);
  // Lists the file's processes, cheaply. If NULL, each file is one process.
  bool (*survey)(const vr_input *input, vr_survey *survey, vr_error *error);
  // Sends the rows that the sink wants, and tells it what the file records. It notices damage anywhere in the
  // file, even when no rows are wanted. It may run on several threads at once, for different files.
  vr_read_status (*scan)(const vr_input *input, vr_sink *sink, vr_error *error);

  // For a report of tests or benchmarks, the table that it fills. A log or another report may hold the same
  // results.
  vr_tables report_tables;
  // The tables that it can find inside any log, and the scan that does so. It runs only if one is wanted.
  vr_tables log_tables;
  vr_read_status (*scan_log)(const vr_input *input, vr_sink *sink, vr_error *error);
  // A file that it recognises, but that would otherwise be a log, stays a log and is left to `scan_log`.
  bool yields_to_log;
} vr_reader;

// Returns every reader, in the order in which they are tried on a file. NULL ends the list.
const vr_reader *const *vr_readers(void);

#endif
