// A query from an id to one cell, such as a name in a table of strings, that remembers its answers.
#include "runtime/syntax/sqlite/lookup.h"

enum { MAX_ANSWERS = 1 << 14 };

typedef struct {
  int64_t id;
  sqlite3_value *cell;
} answer;

static bool has_id(const void *item, const void *id) {
  return ((const answer *)item)->id == *(const int64_t *)id;
}

bool vr_lookup_open(vr_lookup *lookup, vr_database *database, const char *sql) {
  *lookup = (vr_lookup){.database = database, .query = vr_database_prepare(database, sql)};
  return lookup->query != NULL;
}

bool vr_lookup_once(vr_lookup *lookup, int64_t id, sqlite3_value **cell, vr_error *error) {
  sqlite3_reset(lookup->query);
  sqlite3_bind_int64(lookup->query, 1, id);
  int status = sqlite3_step(lookup->query);
  *cell = status == SQLITE_ROW ? sqlite3_column_value(lookup->query, 0) : NULL;
  return status == SQLITE_ROW || status == SQLITE_DONE || vr_database_fail(lookup->database, error);
}

bool vr_lookup_find(vr_lookup *lookup, int64_t id, sqlite3_value **cell, vr_error *error) {
  uint64_t hash = vr_hash_mix(0, (uint64_t)id);
  answer *known = vr_map_find(&lookup->answers, hash, has_id, &id);
  if (known) {
    *cell = known->cell;
    return true;
  }
  if (!vr_lookup_once(lookup, id, cell, error)) return false;
  if (lookup->answers.count >= MAX_ANSWERS) return true;
  known = vr_alloc(1, sizeof *known);
  *known = (answer){id, sqlite3_value_dup(*cell)};
  if (*cell && !known->cell) vr_out_of_memory();
  vr_map_add(&lookup->answers, hash, known);
  return true;
}

void vr_lookup_close(vr_lookup *lookup) {
  for (size_t i = 0; i < lookup->answers.capacity; i++) {
    answer *known = lookup->answers.slots[i].item;
    if (known) sqlite3_value_free(known->cell);
    free(known);
  }
  vr_map_free(&lookup->answers);
  sqlite3_finalize(lookup->query);
  *lookup = (vr_lookup){0};
}
