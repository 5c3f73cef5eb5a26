// The functions for whoever opens a sink and receives its batches: the engine, or a test. Readers use sink.h.
#ifndef VR_SINK_OWNER_H
#define VR_SINK_OWNER_H

#include "runtime/sink/batch.h"
#include "runtime/sink/editor.h"
#include "runtime/sink/facts.h"
#include "runtime/sink/names.h"
#include "runtime/sink/sink.h"

// The projection of every table. A zeroed one selects nothing.
typedef struct {
  vr_table_projection tables[VR_TABLE_COUNT];
  vr_layout layouts[VR_TABLE_COUNT];
  vr_tables from_kernels;  // `copies` and `memsets`, if they are wanted by name and not only in a union
  bool has_collectives;    // `collectives` is wanted, so its kernels must come in batches of their own
  const vr_editor *editor; // NULL unless rows are edited
  vr_format format;        // for the editor
} vr_projection;

// Adds these fields to the projection of a table, or of each table of a union.
void vr_projection_add(vr_projection *projection, vr_table table, const vr_columns *columns);
// The same, without the kernels that are also copies or memsets.
void vr_projection_add_records(vr_projection *projection, vr_table table, const vr_columns *columns);
// SQL that keeps the kernels which are also copies or memsets.
#define VR_COPY_KERNELS_SQL "substr(name, 1, 13) = '__amd_rocclr_'"
// Has the editor see the rows of this format, with the fields that it needs.
void vr_projection_edit(vr_projection *projection, const vr_editor *editor, vr_format format);
void vr_projection_free(vr_projection *projection);

// How the run knows one of a file's processes.
typedef struct {
  uint32_t process;
  int64_t rank;
  bool is_repeat; // another file supplies it
} vr_process_number;

typedef struct {
  const struct vr_worker_pool *worker_pool; // NULL if the file has one thread
  const vr_projection *projection;
  vr_name_cache *names;
  vr_facts *facts;
  vr_take_batch *take;
  void *context;
  uint32_t file;
  vr_text file_name;
  const vr_process *surveyed; // with `numbers`, one for each process; with none, there is just process 0
  const vr_process_number *numbers;
  size_t process_count;
  const vr_process *saved; // see vr_sink_saved()
  size_t saved_count;
  bool thorough;
  bool fills_are_kernels; // as in AMD's formats, so that a process that recorded kernels recorded memsets
  bool only_stated_facts; // a row of a projected table does not say that the table was recorded
} vr_sink_setup;

// Where the further threads of one file send their rows.
typedef struct vr_worker_pool {
  size_t threads;
  // Gives a copy of a sink's setup `names` and a `context` that no other thread is using.
  void (*lend)(vr_sink_setup *setup);
  void (*take_back)(const vr_sink_setup *setup);
} vr_worker_pool;

vr_sink *vr_sink_open(const vr_sink_setup *setup);

// Passes on the last rows, and frees the sink.
void vr_sink_close(vr_sink *sink);

#endif
