// A sink is where a reader sends rows. It derives the fields that follow from others, and passes the rows to
// the engine in batches, so a reader needs to know nothing about rules. One sink serves one file on one
// thread. Its *projection* says which tables and fields the rules read; those are the *wanted* ones, and a
// reader may skip the rest. A *survey* is the reader's first look at a file, which lists its processes.
//
//   vr_value *row = vr_sink_row(sink, VR_T_KERNELS);
//   row[VR_F_NAME] = vr_sink_name(sink, name);
//   row[VR_F_START] = vr_integer(VR_DURATION, start);
//   vr_sink_emit(sink, VR_T_KERNELS, "dispatch", id);
//
// Readers fill no union table, and none of these fields: file, process, rank, launch, launched, blocking, and
// the `kind` of a timed row. Where a reader leaves them missing, `duration` follows from start and end,
// `grid` from blocks and workgroup, and `blocks` from grid and workgroup; the sink then wants those instead.
#ifndef VR_SINK_SINK_H
#define VR_SINK_SINK_H

#include "pack/field_usage.h"
#include "runtime/input/input.h"

typedef struct vr_sink vr_sink;

typedef enum {
  VR_READ_OK,
  VR_READ_DAMAGED,  // no verdict is possible; the error names the file, the place and the cause
  VR_READ_REFUSED,  // the pack's own request was at fault, such as bad SQL, so its check fails
  VR_READ_RESURVEY, // the quick survey guessed wrong; the engine starts over with a thorough one
} vr_read_status;

// One process that a file holds.
typedef struct {
  vr_text key; // the same in every file of this reader that holds this process; if empty, it is like no other
  vr_text part;       // which of the process's records these are. The same key and part are read once
  int64_t rank;       // the launcher's, or -1
  int64_t world_size; // how many ranks the file says that the job has, or 0
  unsigned loss;      // of two files with the same key and part, the one that has lost less detail is read
  // What the survey tells the scan, in the reader's own struct. It may be sent to another process, so it
  // holds no pointers. See also vr_sink_saved().
  vr_text digest;
  const vr_input *companion; // another file of the run that the scan needs, or NULL
} vr_process;

// What is wanted of one table. A reader may skip all else, and may set fields that are not wanted.
typedef struct {
  vr_columns columns;    // no fields at all if no row is wanted
  vr_text where;         // if not empty, rows for which this SQL is not true may be left out: see vr_filter
  const vr_value *binds; // its parameters: integers that fit int64_t, and texts
  size_t bind_count;
} vr_table_projection;

const vr_table_projection *vr_sink_projection(const vr_sink *sink, vr_table table);
bool vr_sink_projects(const vr_sink *sink, vr_table table);
static inline bool vr_sink_projects_field(const vr_sink *sink, vr_table table, vr_field field) {
  return (vr_sink_projection(sink, table)->columns.fields & VR_FIELD_BIT(field)) != 0;
}

// The processes that the survey listed for this file, and whether it was thorough.
size_t vr_sink_process_count(const vr_sink *sink);
const vr_process *vr_sink_surveyed(const vr_sink *sink, size_t index);
bool vr_sink_is_thorough(const vr_sink *sink);
// Says whose rows follow, by the survey's index; at first it is 0. False if another file supplies that
// process, in which case the sink drops its rows.
bool vr_sink_process(vr_sink *sink, size_t index);
// In a log, says which rank printed the rows that follow, or -1 if they do not tell.
void vr_sink_log_rank(vr_sink *sink, int64_t rank);
// In a log, what the reader surveyed in the run's other files, so that it can leave out a printed copy of
// that. NULL after the last.
const vr_process *vr_sink_saved(const vr_sink *sink, size_t index);

// How many threads this file may use. It is 1 after VR_READ_RESURVEY, so a reader may guess where parts
// begin.
size_t vr_sink_threads(const vr_sink *sink);
// Reads `count` parts of the file in parallel, and waits for them. Part 0 uses this sink. Each other part
// gets its own, which starts at the same process. Record numbers must not depend on the split, and a value
// may not move between sinks unless it has VR_LASTING.
typedef void vr_part_reader(void *context, size_t part, vr_sink *sink);
void vr_sink_read_parts(vr_sink *sink, size_t count, vr_part_reader *read, void *context);

// The row being built, indexed by vr_field, with every wanted field missing. Values have the model's kinds.
vr_value *vr_sink_row(vr_sink *sink, vr_table table);
// Ends the row. A report says where it is as "`noun` `record`": "region 17", "line 3", "byte 4096". The noun
// is a literal. Records rise in file order and differ within a table, since they break ties in start order.
void vr_sink_emit(vr_sink *sink, vr_table table, const char *noun, int64_t record);
// Abandons the row being built.
void vr_sink_discard(vr_sink *sink, vr_table table);

// A row's texts and lists must come from the next three, or be literals. They last until the next emit or
// discard, but one with VR_LASTING may be kept and used again. Invalid UTF-8 becomes U+FFFD.
// For text that repeats: names, categories, apis. It is interned while the table of names has room.
vr_value vr_sink_name(vr_sink *sink, vr_text text);
vr_value vr_sink_text(vr_sink *sink, vr_text text);
vr_arena *vr_sink_arena(vr_sink *sink);
// Like vr_sink_name(), except that an empty text gives a missing value.
static inline vr_value vr_sink_name_if_any(vr_sink *sink, vr_text text) {
  return text.len ? vr_sink_name(sink, text) : vr_missing();
}

// Whether a key of `args`, or a dynamic field, is wanted. The keys are also noted, for "did you mean" hints.
bool vr_sink_projects_arg(vr_sink *sink, vr_table table, vr_text key);
// Adds to the `args` of the row being built. A number or a bool goes in as its text, so that it means the
// same in every format. A row with no calls to this has empty `args`.
void vr_sink_arg(vr_sink *sink, vr_text key, vr_value value);

// What the file records. None of this may depend on which rows or fields are wanted, or on a filter, except
// that a reader may be silent about a table or field that is not wanted. (`copies` needs the HIP calls seen.)
// The last two speak of the present process, so a file that holds several says them for each.
// The file's format has this table, with these fields, whether or not it has rows.
void vr_sink_carries(vr_sink *sink, vr_table table, vr_fields fields);
// Takes back fields that vr_sink_carries() derives, where the format cannot vouch for them.
void vr_sink_lacks(vr_sink *sink, vr_table table, vr_fields fields);
// The table has rows, or the file shows that it was being traced. Emitting a row says so too.
void vr_sink_recorded(vr_sink *sink, vr_table table);
// Says that kernels, copies and memsets were all being traced. Without rows, `kernels` is then recorded
// unless vr_sink_saw_call() is told of a launch.
void vr_sink_traced_gpu(vr_sink *sink);
// The process has a call of this api and name. Once for each distinct pair is enough; emitting does not say
// it. With an empty name, it says only that the api was being traced.
void vr_sink_saw_call(vr_sink *sink, vr_text api, vr_text name);

#endif
