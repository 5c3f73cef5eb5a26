// The interface of every format's reader.
#ifndef VR_READERS_READER_H
#define VR_READERS_READER_H

#include "runtime/readers/run/run.h"
#include "runtime/readers/sink/sink.h"

typedef enum {
  VR_READ_OK,
  VR_READ_DAMAGED,  // no verdict is possible; the error names the file, the place and the cause
  VR_READ_REFUSED,  // the pack's own request was at fault, such as bad SQL, so its check fails
  VR_READ_RESURVEY, // the quick survey guessed wrong; the engine starts over with a thorough one
} vr_read_status;

// The start of a file, decompressed.
typedef struct {
  vr_text bytes; // up to 64 KiB
  vr_text text;  // the same, as VR_STREAM_TEXT gives it
  bool is_whole;
} vr_head;

// One process that a file holds.
typedef struct vr_process {
  vr_text key; // the same in every file of this reader that holds this process; if empty, it is like no other
  vr_text part;       // which of the process's records these are. The same key and part are read once
  int64_t rank;       // the launcher's, or -1
  unsigned loss;      // of two files with the same key and part, the one that has lost less detail is read
  const void *digest; // the reader's own summary of the records, if it needs one: see vr_sink_saved()
  const vr_input *companion; // another file of the run that the scan needs, or NULL
} vr_process;

typedef struct {
  bool thorough;   // guess nothing, even if that means reading the whole file
  vr_arena *arena; // for the texts
  const vr_run *run;
  VR_ARRAY(vr_process) processes;
} vr_survey;

typedef struct vr_reader {
  const char *name;
  vr_format format;
  bool is_sqlite; // sql() can query its files

  // By content. NULL for a reader that only looks inside logs.
  bool (*recognise)(const vr_input *input, const vr_head *head);
  // Whether a file with this name (less .gz or .zst) should be of this format, so that it is damaged if no
  // reader recognises it. May be NULL.
  bool (*promises)(vr_text name);
  // Lists the file's processes, cheaply. If NULL, each file is one process.
  bool (*survey)(const vr_input *input, vr_survey *survey, vr_error *error);
  // Sends the rows that the sink wants, and tells it what the file records. It notices damage anywhere in the
  // file, even when no rows are wanted. It may run on several threads at once, for different files.
  vr_read_status (*scan)(const vr_input *input, vr_sink *sink, vr_error *error);

  // The tables that it can find inside any log, and the scan that does so. It runs only if one is wanted.
  vr_tables log_tables;
  vr_read_status (*scan_log)(const vr_input *input, vr_sink *sink, vr_error *error);
  // A file that it recognises, but that would otherwise be a log, stays a log and is left to `scan_log`.
  bool yields_to_log;
} vr_reader;

// Every reader, in the order in which they are asked to recognise a file. NULL ends the list.
const vr_reader *const *vr_readers(void);

// The launcher's rank if the file's path gives one, as in `rank-3.json` or `rank_3/x.db`, or -1.
int64_t vr_rank_in_path(const vr_input *input);

#endif
