// Finds the processes in a rocpd database, and tries each set of queries on them by preparing its statements.
#include "runtime/readers/rocpd/layout.h"

#include "base/utf8.h"

typedef struct {
  vr_rocpd_layout *layout;
  vr_rocpd_process defaults; // what each new part starts as
  vr_text version;           // the first that is not known, or else any
  bool has_unknown_version;
} layout_reader;

static void add_quoted(vr_buffer *out, const char *text, char quote) {
  for (; *text; text++) {
    if (*text == quote) vr_buffer_putc(out, quote);
    vr_buffer_putc(out, *text);
  }
  vr_buffer_putc(out, quote);
}

const char *vr_rocpd_expand(const vr_rocpd_process *process, const char *sql) {
  vr_buffer out = {0};
  for (const char *opening = NULL; (opening = strchr(sql, '{')); sql = strchr(opening, '}') + 1) {
    vr_text table = {opening + 1, strcspn(opening + 1, "}")};
    vr_buffer_add(&out, (vr_text){sql, (size_t)(opening - sql)});
    vr_buffer_printf(&out, "%s%.*s", table.len ? "`rocpd_" : "'", VR_SHOW(table));
    add_quoted(&out, table.len ? process->suffix : process->guid, table.len ? '`' : '\'');
  }
  vr_buffer_puts(&out, sql);
  return vr_buffer_finish(&out, process->arena).ptr;
}

bool vr_rocpd_can_select(const vr_rocpd_process *process, const char *columns, const char *source) {
  vr_arena mark = *process->arena;
  bool accepted = vr_database_accepts(
      process->database, vr_text_format(process->arena, "SELECT %s FROM %s", columns, source).ptr);
  vr_arena_rewind(process->arena, mark);
  return accepted;
}

// SQLite names the row id after the column that stands for it.
static bool is_keyed_by_id(const vr_rocpd_process *process, const char *from) {
  vr_text sql = vr_text_format(process->arena, "SELECT _rowid_ FROM %s", from);
  sqlite3_stmt *query = vr_database_prepare(process->database, sql.ptr);
  bool keyed = query && sqlite3_stricmp(sqlite3_column_name(query, 0), "id") == 0;
  sqlite3_finalize(query);
  return keyed;
}

// Threads can share a table only if it is stored in the order of its ids, since those number the records.
bool vr_rocpd_open_rows(const vr_rocpd_process *process, const char *stored, const char *from,
                        vr_sql_rows *rows, vr_error *error) {
  *rows = vr_sql_rows_of_query(process->database, from);
  if (!stored || process->queries->by_views || !is_keyed_by_id(process, from)) return true;
  vr_text name = vr_text_format(process->arena, "rocpd_%s%s", stored, process->suffix);
  return vr_sql_rows_open(rows, process->database, name.ptr, error);
}

// The first cell of the query's first row as text, which is empty if there is none or the query fails.
static vr_text query_text(const vr_rocpd_process *process, const char *sql) {
  sqlite3_stmt *query = vr_database_prepare(process->database, vr_rocpd_expand(process, sql));
  bool found = vr_database_find_row(process->database, query);
  vr_text answer =
      vr_text_copy(process->arena, found ? vr_cell_text(sqlite3_column_value(query, 0)) : (vr_text){0});
  sqlite3_finalize(query);
  return answer;
}

static bool can_look_up(const vr_rocpd_process *process, const char *lookup) {
  return !lookup || vr_database_accepts(process->database, vr_rocpd_expand(process, lookup));
}

static const char *choose_source(const vr_rocpd_process *process, const vr_rocpd_query *source_query) {
  const char *choices[] = {source_query->from, source_query->fallbacks[0], source_query->fallbacks[1]};
  for (size_t i = 0; i < VR_COUNT(choices) && choices[i]; i++) {
    const char *from = vr_rocpd_expand(process, choices[i]);
    if (vr_rocpd_can_select(process, source_query->head, from) &&
        can_look_up(process, source_query->name_lookup))
      return from;
  }
  return NULL;
}

// Chooses the SQL for each source. Fails if some timed rows could not be read. Counters, devices and threads
// are optional.
static bool choose_sources(vr_rocpd_process *process) {
  const vr_rocpd_queries *queries = process->queries;
  for (size_t source = 0; source < VR_ROCPD_SOURCE_COUNT; source++) {
    process->from[source] = choose_source(process, &queries->sources[source]);
    if (!process->from[source] && source < VR_ROCPD_TIMED_COUNT) return false;
  }
  return vr_rocpd_can_select(process, queries->event_columns, vr_rocpd_expand(process, queries->events)) &&
         can_look_up(process, queries->category_lookup) && can_look_up(process, queries->message_lookup) &&
         (!queries->counter_events ||
          vr_rocpd_can_select(process, "event_id", vr_rocpd_expand(process, queries->counter_events)));
}

static bool can_read_all(vr_rocpd_layout *layout) {
  for (size_t i = 0; i < layout->processes.count; i++)
    if (!choose_sources(&layout->processes.items[i])) return false;
  return layout->processes.count > 0;
}

// rocprof-sys makes its guid from the host and the pid, which two runs in containers may share, so the key
// also has the first times of the trace.
static bool add_process_from_tables(void *context, sqlite3_value **cells) {
  layout_reader *self = context;
  vr_rocpd_process process = self->defaults;
  process.suffix = vr_text_copy(process.arena, vr_cell_text(cells[0])).ptr;
  vr_text version = query_text(&process, "SELECT value FROM {metadata} WHERE tag = 'schema_version'");
  if (!self->has_unknown_version) self->version = version;
  if (!vr_text_is(version, "3") && !vr_text_starts(version, "3.")) self->has_unknown_version = true;
  vr_text pid = query_text(&process, "SELECT pid FROM {info_process}");
  process.pid = pid.len ? strtoll(pid.ptr, NULL, 10) : -1;
  process.guid =
      *process.suffix ? process.suffix : query_text(&process, "SELECT guid FROM {info_process}").ptr;
  if (*process.guid)
    process.key = vr_text_format(process.arena, "%s %s %s", process.guid,
                                 query_text(&process, "SELECT start FROM {region}").ptr,
                                 query_text(&process, "SELECT start FROM {kernel_dispatch}").ptr);
  VR_APPEND(process.arena, self->layout->processes, process);
  return true;
}

static bool add_process_from_views(void *context, sqlite3_value **cells) {
  layout_reader *self = context;
  vr_rocpd_process process = self->defaults;
  process.guid = vr_text_copy(process.arena, vr_cell_text(cells[0])).ptr;
  process.pid = sqlite3_value_int64(cells[1]);
  if (*process.guid)
    process.key = vr_text_format(process.arena, "%s %s %s", process.guid,
                                 query_text(&process, "SELECT min(start) FROM regions WHERE guid = {}").ptr,
                                 query_text(&process, "SELECT min(start) FROM kernels WHERE guid = {}").ptr);
  VR_APPEND(process.arena, self->layout->processes, process);
  return true;
}

static bool fail_unknown_schema(const layout_reader *self, vr_error *error) {
  vr_text version = self->version;
  if (!version.len)
    version = query_text(&self->defaults, "SELECT value FROM rocpd_metadata WHERE tag = 'schema_version'");
  vr_buffer shown = {0};
  vr_utf8_printable(&shown, version.len ? version : VR_TEXT_OF("unknown"));
  vr_error_set(error,
               "%s: cannot read rocpd schema version %s: neither its stored tables nor its data views "
               "have the known columns",
               self->defaults.database->shown, shown.data);
  vr_buffer_free(&shown);
  return false;
}

bool vr_rocpd_layout_read(vr_rocpd_layout *layout, vr_database *database, vr_error *error) {
  // In the order of creation, which for a merged file is the order of its inputs.
  static const char suffixes[] =
      "(SELECT substr(name, length(column1) + 1) AS suffix FROM sqlite_master, (VALUES "
      "('rocpd_info_process'), "
      "('rocpd_region'), ('rocpd_kernel_dispatch')) WHERE type = 'table' AND instr(name, column1) = 1 "
      "GROUP BY 1 ORDER BY min(sqlite_master.rowid))";
  static const char processes[] =
      "(SELECT guid, min(pid) AS pid FROM (SELECT guid, pid, row_number() OVER () "
      "AS place FROM processes) GROUP BY guid ORDER BY min(place))";
  layout_reader self = {.layout = layout,
                        .defaults = {database, &layout->arena, &vr_rocpd_table_queries, "", ""}};
  if (!vr_database_scan(database, "suffix", suffixes, add_process_from_tables, &self, error)) return false;
  if (!self.has_unknown_version && can_read_all(layout)) return true;

  layout->processes.count = 0;
  self.defaults.queries = &vr_rocpd_view_queries;
  if (vr_rocpd_can_select(&self.defaults, "guid", processes) &&
      !vr_database_scan(database, "guid, pid", processes, add_process_from_views, &self, error))
    return false;
  // Damage is the likelier cause, and the more useful one to report.
  return can_read_all(layout) || (vr_database_verify(database, error) && fail_unknown_schema(&self, error));
}

bool vr_rocpd_layout_verify_views(vr_rocpd_layout *layout, vr_error *error) {
  const vr_rocpd_process *first = &layout->processes.items[0];
  for (size_t source = 0; source < VR_ROCPD_SOURCE_COUNT; source++) {
    const vr_rocpd_query *source_query = &first->queries->sources[source];
    if (!source_query->mismatch_query || !can_look_up(first, source_query->mismatch_query) ||
        vr_text_is(query_text(first, source_query->mismatch_query), "0"))
      continue;
    if (source < VR_ROCPD_TIMED_COUNT)
      return VR_FAIL(error,
                     "%s: cannot read this rocpd schema: its stored tables are of no known layout, and "
                     "the view %.*s does not show each of their rows once",
                     first->database->shown, (int)strcspn(source_query->from, " "), source_query->from);
    for (size_t i = 0; i < layout->processes.count; i++)
      layout->processes.items[i].from[source] = NULL;
  }
  return true;
}

void vr_rocpd_layout_free(vr_rocpd_layout *layout) {
  vr_arena_free(&layout->arena);
}
