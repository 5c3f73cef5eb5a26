// One cell of a SQLite row. It is the same whether SQLite read it or the page walker (pages.h) did.
#ifndef VR_SQLITE_VALUE_H
#define VR_SQLITE_VALUE_H

#include "base/text.h"

#include <sqlite3.h>
#include <stdint.h>

typedef struct {
  int type;        // SQLITE_INTEGER, SQLITE_FLOAT, SQLITE_TEXT, SQLITE_BLOB or SQLITE_NULL
  uint32_t length; // of a text or a blob
  union {
    int64_t integer;
    double real;
    const char *bytes; // not checked to be UTF-8, and not followed by a NUL
  };
} vr_sql_value;

// Takes one row, whose cells last until it returns. To stop the scan, it sets the scan's error and returns
// false.
typedef bool vr_sql_visitor(void *context, const vr_sql_value *cells);

// A null pointer gives an SQL NULL. A text lasts as long as the cell.
vr_sql_value vr_sql_value_of(sqlite3_value *cell);

// Room for a number that is read as text.
typedef struct {
  char text[32];
} vr_sql_digits;

vr_text vr_sql_number_text(vr_sql_value value, vr_sql_digits *digits);

// The value as SQL would cast it to a text, or empty for NULL.
static inline vr_text vr_sql_text(vr_sql_value value, vr_sql_digits *digits) {
  if (value.type == SQLITE_TEXT || value.type == SQLITE_BLOB) return (vr_text){value.bytes, value.length};
  return value.type == SQLITE_NULL ? VR_TEXT_OF("") : vr_sql_number_text(value, digits);
}

// False for NULL, for text, and for a real that is not whole or is too large to have kept all its digits.
static inline bool vr_sql_integer(vr_sql_value value, int64_t *number) {
  const double exact = 0x1p53;
  if (value.type == SQLITE_INTEGER) {
    *number = value.integer;
    return true;
  }
  if (value.type != SQLITE_FLOAT || !(value.real > -exact && value.real < exact)) return false;
  *number = (int64_t)value.real;
  return (double)*number == value.real;
}

#endif
