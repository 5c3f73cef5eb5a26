// Converts SQLite's own values into cells, and numbers into the text that SQLite would give for them.
#include "runtime/syntax/sqlite/value.h"

#include "base/memory.h"

vr_sql_value vr_sql_value_of(sqlite3_value *cell) {
  vr_sql_value value = {.type = cell ? sqlite3_value_type(cell) : SQLITE_NULL};
  if (value.type == SQLITE_INTEGER) value.integer = sqlite3_value_int64(cell);
  if (value.type == SQLITE_FLOAT) value.real = sqlite3_value_double(cell);
  if (value.type != SQLITE_TEXT && value.type != SQLITE_BLOB) return value;
  value.bytes = (const char *)sqlite3_value_text(cell);
  if (!value.bytes) vr_out_of_memory();
  value.length = (uint32_t)sqlite3_value_bytes(cell);
  return value;
}

vr_text vr_sql_number_text(vr_sql_value value, vr_sql_digits *digits) {
  if (value.type == SQLITE_INTEGER)
    sqlite3_snprintf(sizeof digits->text, digits->text, "%lld", (sqlite3_int64)value.integer);
  else
    sqlite3_snprintf(sizeof digits->text, digits->text, "%!.15g", value.real);
  return vr_text_from(digits->text);
}
