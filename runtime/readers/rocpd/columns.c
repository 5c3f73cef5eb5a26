// Finds which optional columns a source has, and converts their cells into values.
#include "runtime/readers/rocpd/columns.h"

#include "runtime/readers/rocm.h"

#include <math.h>

// These are unsigned, so a negative one is how SQLite holds a number of 2^63 or more.
#define UNSIGNED_FIELDS \
  (VR_GRAPH_FIELDS | VR_F(ADDRESS) | VR_F(CORRELATION) | VR_F(QUEUE) | VR_F(STREAM) | VR_F(DISPATCH))

static bool has_all_columns(const vr_rocpd_process *process, vr_rocpd_source source) {
  const vr_rocpd_query *source_query = &process->queries->sources[source];
  vr_buffer list = {0};
  for (const vr_rocpd_column *column = source_query->columns; column->expression; column++)
    vr_buffer_printf(&list, "%s%s", list.len ? ", " : "", column->expression);
  bool found = vr_rocpd_can_select(process, list.data, process->from[source]);
  vr_buffer_free(&list);
  return found;
}

// Selects every column of the source. False if there are more than an SQL function can be given.
static bool select_raw(vr_rocpd_columns *columns, const vr_rocpd_process *process, vr_rocpd_source source,
                       vr_buffer *select) {
  enum { MAX_RAW_COLUMNS = 96 };
  vr_text all = vr_text_format(process->arena, "SELECT * FROM %s", process->from[source]);
  sqlite3_stmt *statement = vr_database_prepare(process->database, all.ptr);
  bool fits = statement && sqlite3_column_count(statement) <= MAX_RAW_COLUMNS;
  for (int i = 0; fits && i < sqlite3_column_count(statement); i++) {
    vr_text name = vr_text_from(sqlite3_column_name(statement, i));
    if (vr_text_is_any_case(name, VR_ROCM_HIDDEN) || vr_text_contains(name, "`")) continue;
    vr_buffer_printf(select, ", `%.*s`", VR_SHOW(name));
    name = vr_text_copy(process->arena, name);
    VR_APPEND(process->arena, columns->raw_names, name);
  }
  sqlite3_finalize(statement);
  return fits;
}

void vr_rocpd_columns_open(vr_rocpd_columns *columns, const vr_rocpd_process *process, vr_rocpd_source source,
                           vr_table table, vr_fields wanted) {
  const vr_rocpd_query *source_query = &process->queries->sources[source];
  bool complete = has_all_columns(process, source);
  vr_buffer select = {0};
  vr_buffer_puts(&select, source_query->head);
  *columns = (vr_rocpd_columns){0};
  for (const vr_rocpd_column *column = source_query->columns; column->expression; column++) {
    vr_lookup lookup = {0};
    if (columns->carried & VR_FIELD_BIT(column->field)) continue;
    if (!complete && !vr_rocpd_can_select(process, column->expression, process->from[source])) continue;
    if (column->lookup &&
        !vr_lookup_open(&lookup, process->database, vr_rocpd_expand(process, column->lookup)))
      continue;
    columns->carried |= VR_FIELD_BIT(column->field);
    if (!(wanted & VR_FIELD_BIT(column->field))) {
      vr_lookup_close(&lookup);
      continue;
    }
    vr_buffer_printf(&select, ", %s", column->expression);
    columns->wanted[columns->count].field = column->field;
    columns->wanted[columns->count].kind = vr_field_kind(table, column->field);
    columns->wanted[columns->count++].lookup = lookup;
  }
  if (!(wanted & VR_F(RAW)) || select_raw(columns, process, source, &select)) columns->carried |= VR_F(RAW);
  columns->select = vr_buffer_finish(&select, process->arena).ptr;
}

// A cell is missing unless it holds an exact value of the field's kind.
static vr_value value_of(vr_sql_value cell, vr_field field, vr_kind kind, vr_sink *sink) {
  int64_t number = 0;
  if (cell.type == SQLITE_NULL) return vr_missing();
  if (kind == VR_TEXT) {
    vr_sql_digits digits;
    vr_text text = vr_sql_text(cell, &digits);
    if (field == VR_F_KIND && !vr_text_is_among(text, vr_field_choices(VR_T_DEVICES, field)))
      return vr_missing();
    return vr_sink_name(sink, field == VR_F_KERNEL ? vr_rocm_kernel_name(text) : text);
  }
  if (kind == VR_FLOAT) {
    if (cell.type == SQLITE_INTEGER) return vr_float((double)cell.integer);
    return cell.type == SQLITE_FLOAT && isfinite(cell.real) ? vr_float(cell.real) : vr_missing();
  }
  if (!vr_sql_integer(cell, &number)) return vr_missing();
  return vr_integer(kind, UNSIGNED_FIELDS & VR_FIELD_BIT(field) ? (vr_wide)(uint64_t)number : number);
}

static vr_value raw_of(const vr_rocpd_columns *columns, const vr_sql_value *cells, vr_sink *sink) {
  vr_value *pairs = VR_NEW_ARRAY(vr_sink_arena(sink), vr_value, 2 * columns->raw_names.count);
  size_t count = 0;
  for (size_t i = 0; i < columns->raw_names.count; i++) {
    int type = cells[i].type;
    if (type == SQLITE_NULL) continue;
    pairs[count++] = vr_sink_name(sink, columns->raw_names.items[i]);
    pairs[count++] = type == SQLITE_INTEGER ? value_of(cells[i], VR_F_RAW, VR_INT, sink)
                     : type == SQLITE_FLOAT ? value_of(cells[i], VR_F_RAW, VR_FLOAT, sink)
                                            : vr_sink_text(sink, (vr_text){cells[i].bytes, cells[i].length});
  }
  return vr_record(pairs, count / 2);
}

bool vr_rocpd_columns_fill(vr_rocpd_columns *columns, const vr_sql_value *cells, vr_value *row, vr_sink *sink,
                           vr_error *error) {
  for (size_t i = 0; i < columns->count; i++) {
    vr_lookup *lookup = &columns->wanted[i].lookup;
    sqlite3_value *found = NULL;
    int64_t id = 0;
    if (lookup->query && vr_sql_integer(cells[i], &id) && !vr_lookup_find(lookup, id, &found, error))
      return false;
    vr_sql_value cell = lookup->query ? vr_sql_value_of(found) : cells[i];
    row[columns->wanted[i].field] = value_of(cell, columns->wanted[i].field, columns->wanted[i].kind, sink);
  }
  if (columns->raw_names.count) row[VR_F_RAW] = raw_of(columns, cells + columns->count, sink);
  return true;
}

void vr_rocpd_columns_close(vr_rocpd_columns *columns) {
  for (size_t i = 0; i < columns->count; i++)
    vr_lookup_close(&columns->wanted[i].lookup);
}
