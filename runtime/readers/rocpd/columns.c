// The optional columns of one source: which of them the file has, and the values of those that are wanted.
#include "runtime/readers/rocpd/columns.h"

#include "runtime/readers/rocm.h"

#include <math.h>

// These are unsigned, so a negative one is how SQLite holds a number of 2^63 or more.
#define UNSIGNED_FIELDS (VR_F(ADDRESS) | VR_F(CORRELATION) | VR_F(QUEUE) | VR_F(STREAM) | VR_F(DISPATCH))

static bool all_fit(const vr_rocpd_part *part, vr_rocpd_source source) {
  const vr_rocpd_form *form = &part->forms->sources[source];
  vr_buffer list = {0};
  for (const vr_rocpd_column *column = form->columns; column->expression; column++)
    vr_buffer_printf(&list, "%s%s", list.len ? ", " : "", column->expression);
  bool fits = vr_rocpd_fits(part, list.data, part->from[source]);
  vr_buffer_free(&list);
  return fits;
}

void vr_rocpd_columns_open(vr_rocpd_columns *columns, const vr_rocpd_part *part, vr_rocpd_source source,
                           vr_table table, vr_fields wanted) {
  const vr_rocpd_form *form = &part->forms->sources[source];
  bool complete = all_fit(part, source);
  vr_buffer select = {0};
  vr_buffer_puts(&select, form->head);
  *columns = (vr_rocpd_columns){0};
  for (const vr_rocpd_column *column = form->columns; column->expression; column++) {
    vr_lookup lookup = {0};
    if (!complete && !vr_rocpd_fits(part, column->expression, part->from[source])) continue;
    if (column->lookup && !vr_lookup_open(&lookup, part->database, vr_rocpd_expand(part, column->lookup)))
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
  columns->select = vr_buffer_finish(&select, part->arena).ptr;
}

static bool is_device_kind(vr_text text) {
  const char *const *kind = vr_field_choices(VR_T_DEVICES, VR_F_KIND);
  while (*kind && !vr_text_is(text, *kind))
    kind++;
  return *kind != NULL;
}

// A cell that does not hold a value of the field's kind, digit for digit, is missing.
static vr_value value_of(sqlite3_value *cell, vr_field field, vr_kind kind, vr_sink *sink) {
  int type = cell ? sqlite3_value_type(cell) : SQLITE_NULL;
  int64_t number = 0;
  if (type == SQLITE_NULL) return vr_missing();
  if (kind == VR_TEXT) {
    vr_text text = vr_cell_text(cell);
    if (field == VR_F_KIND && !is_device_kind(text)) return vr_missing();
    return vr_sink_name(sink, field == VR_F_KERNEL ? vr_rocm_kernel_name(text) : text);
  }
  if (kind == VR_FLOAT) {
    double real = type == SQLITE_FLOAT || type == SQLITE_INTEGER ? sqlite3_value_double(cell) : NAN;
    return isfinite(real) ? vr_float(real) : vr_missing();
  }
  if (!vr_cell_integer(cell, &number)) return vr_missing();
  return vr_integer(kind, UNSIGNED_FIELDS & VR_FIELD_BIT(field) ? (vr_wide)(uint64_t)number : number);
}

bool vr_rocpd_columns_fill(vr_rocpd_columns *columns, sqlite3_value **cells, vr_value *row, vr_sink *sink,
                           vr_error *error) {
  for (size_t i = 0; i < columns->count; i++) {
    vr_lookup *lookup = &columns->wanted[i].lookup;
    sqlite3_value *cell = lookup->query ? NULL : cells[i];
    int64_t id = 0;
    if (lookup->query && vr_cell_integer(cells[i], &id) && !vr_lookup_find(lookup, id, &cell, error))
      return false;
    row[columns->wanted[i].field] = value_of(cell, columns->wanted[i].field, columns->wanted[i].kind, sink);
  }
  return true;
}

void vr_rocpd_columns_close(vr_rocpd_columns *columns) {
  for (size_t i = 0; i < columns->count; i++)
    vr_lookup_close(&columns->wanted[i].lookup);
}
