// Inputs, and the layers that turn one into bytes, text or lines.
//
// A *run* is what one execution left behind: a file, a directory or an archive (runtime/run/run.h opens one).
// An *input* is one item of a run that can be opened, as often as readers like: a file on disk, bytes in
// memory, or a *spool*, which is a nameless temporary copy of a pipe. An archive's member is an input whose
// `path` is a temporary file, and whose `shown` is a name such as `artefact.zip/dir/file`.
//
// Readers do not open paths themselves. They use one of these layers, each built on the one before, so that
// every format gets compression and encodings alike:
//
//   bytes.h   undoes gzip, zstd, xz and bzip2
//   stream.h  can also convert to UTF-8, and drop a terminal's colour codes
//   lines.h   splits that into lines
//
// For example, vr_lines_open() gives plain UTF-8 lines for a `job.log.gz` that holds UTF-16 with CRLF.
#ifndef VR_INPUT_INPUT_H
#define VR_INPUT_INPUT_H

#include "base/error.h"
#include "model/tables.h"

typedef enum { VR_INPUT_FILE, VR_INPUT_MEMORY, VR_INPUT_SPOOL } vr_input_kind;

// Why no reader takes a file that may hold a trace.
typedef enum {
  VR_NOT_PACKED,
  VR_PACKED_ARCHIVE,  // tar or zip, not yet unpacked
  VR_PACKED_UNPACKED, // the same, once its members have joined the run
  VR_PACKED_FOREIGN,  // an archive or a compression that vrule does not read, such as 7z
  VR_PACKED_TRACE,    // a profiler's own format, such as .nsys-rep
} vr_packing;

typedef struct {
  vr_input_kind kind;
  const char *path;     // of a file; empty for the other kinds
  vr_text memory;       // the contents, if they are in memory
  int spool;            // the descriptor of a spool, which its creator closes
  const char *shown;    // in messages, and as the `file` field: the path as the user would type it
  const char *relative; // within the run, for `files.path` and globs
  uint64_t size;
  const char *off_limits;         // if set, why it is only listed and cannot be opened; `path` is then empty
  const struct vr_reader *reader; // NULL if it is of no known format
  const char *unknown;            // then perhaps a sentence on what it is instead
  const struct vr_reader *set_aside; // its reader, if only rules that name its format read it: see beside.h
  const char *damage;                // of such a file, the error that those rules get
  bool is_newer;                     // it is of a kind that is set aside when the run has an older trace
  const char *original;              // if it is a copy of another file of the run, that one's `relative`
  vr_packing packing;                // if vrule cannot read it, `unknown` says what to do
  bool is_one_line;                  // such as a CSV file that has only its header
  bool is_alias;           // a link to another file of the run, whose records are read under that name
  bool may_hold_code;      // it is a binary, in which `code` looks for GPU kernels
  bool is_log;             // its lines are in `log`
  bool is_output;          // they are in `output` too
  bool is_listed;          // it is in `files`, as a --log file is not
  bool ends_lines_with_cr; // its start has a CR and no LF
  const char *streams;     // of output: a mark for each line; see vr_open_stream_marks()
  bool has_spare_thread;   // a second thread is free to decompress it during the scan
  const struct vr_fixture_rows *fixture; // the rows of a test, which stand in for a file
} vr_input;

enum { VR_MARK_STDOUT = '1', VR_MARK_STDERR = '2' };

typedef struct {
  vr_arena arena;
  const char *name;                // as the user gave it
  VR_ARRAY(vr_input) inputs;       // in natural order of their paths, then the extra logs
  VR_ARRAY(const char *) unpacked; // the temporary directories that hold archives' members
  uint32_t only_if_named;          // a bit for each format that is checked only by the rules that name it
  struct vr_row_cache *row_cache;  // NULL unless the run is evaluated many times; its creator closes it
  struct vr_mpi_group *group;      // the processes that share the reading of its files, or NULL
} vr_run;

// The start of a file, decompressed, by which readers recognise their format.
typedef struct {
  vr_text bytes; // up to 64 KiB
  vr_text text;  // the same, as VR_STREAM_TEXT gives it
  bool is_whole;
} vr_head;

#endif
