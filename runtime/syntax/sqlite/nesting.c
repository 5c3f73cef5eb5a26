// Counts the queries in SQL by the words that begin them.
#include "runtime/syntax/sqlite/nesting.h"

#include <ctype.h>
#include <strings.h>

static bool has_word_at(vr_text sql, size_t at, const char *word) {
  return sql.len - at >= strlen(word) && strncasecmp(sql.ptr + at, word, strlen(word)) == 0;
}

size_t vr_sql_count_queries(vr_text sql) {
  size_t count = 0;
  bool may_be_comment = false; // the line has had a `--`
  for (size_t at = 0; at < sql.len; at++) {
    may_be_comment = sql.ptr[at] != '\n' && (may_be_comment || has_word_at(sql, at, "--"));
    count += has_word_at(sql, at, "select") || has_word_at(sql, at, "values");
    if (may_be_comment || !has_word_at(sql, at, "union all")) continue;
    size_t next = at + strlen("union all");
    while (next < sql.len && isspace((unsigned char)sql.ptr[next]))
      next++;
    if (has_word_at(sql, next, "select")) at = next;
  }
  return count;
}
