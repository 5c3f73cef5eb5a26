// Finds the processes in a rocpd database, and chooses between reading its stored tables and its views. Each
// process has its own set of tables, whose names end in a suffix, and a merged file has several such sets.
#ifndef VR_READERS_ROCPD_LAYOUT_H
#define VR_READERS_ROCPD_LAYOUT_H

#include "runtime/readers/rocpd/queries.h"
#include "runtime/syntax/sqlite/rows.h"

// One process in a database, and the SQL that reads its rows.
typedef struct {
  vr_database *database;
  vr_arena *arena;
  const vr_rocpd_queries *queries;
  const char *suffix; // of its stored tables
  const char *guid;
  vr_text key;                             // as a vr_process has it
  int64_t pid;                             // or -1
  const char *from[VR_ROCPD_SOURCE_COUNT]; // expanded; NULL for a source that cannot be read
} vr_rocpd_process;

// All zeroes is an empty one. It must not move once it is read.
typedef struct {
  vr_arena arena;
  VR_ARRAY(vr_rocpd_process) processes;
} vr_rocpd_layout;

// Fails, naming the schema's version, if neither set of queries can read the file.
bool vr_rocpd_layout_read(vr_rocpd_layout *layout, vr_database *database, vr_error *error);
// Fails if a view would lose timed rows. Any other source that it would lose becomes unreadable.
bool vr_rocpd_layout_verify_views(vr_rocpd_layout *layout, vr_error *error);
void vr_rocpd_layout_free(vr_rocpd_layout *layout);

// Fills in a query's {table} and {}. The result lasts as long as the layout.
const char *vr_rocpd_expand(const vr_rocpd_process *process, const char *sql);
// Whether `SELECT columns FROM source` prepares. The source is already expanded.
bool vr_rocpd_can_select(const vr_rocpd_process *process, const char *columns, const char *source);

// Opens the rows of `from`, which is expanded. If it is a whole stored table, `stored` is its plain name,
// such as "region", and otherwise NULL.
bool vr_rocpd_open_rows(const vr_rocpd_process *process, const char *stored, const char *from,
                        vr_sql_rows *rows, vr_error *error);

#endif
