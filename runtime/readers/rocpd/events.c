// Loads one process's events into arrays, on several threads if the table is large.
#include "runtime/readers/rocpd/events.h"

#include "base/keys.h"

enum { MAX_CATEGORIES = 4096, FIRST_CAPACITY = 1024, MAX_DATA_BYTES = 1 << 20 };
enum { ID, CATEGORY, STACK, DATA };

// The first event that has this `extdata`.
typedef struct {
  vr_text text;
  size_t position;
} known_data;

typedef struct {
  vr_rocpd_events events;
  const char *shown, *columns;
  vr_error *error;
  size_t capacity;
  bool with_stacks, with_data, is_unordered;
  vr_map data; // with `arena`, only while a part is being read
  vr_arena arena;
} event_loader;

static void resize(event_loader *self, size_t capacity) {
  vr_rocpd_events *events = &self->events;
  self->capacity = capacity;
  events->categories = vr_resize(events->categories, self->capacity, sizeof *events->categories);
  if (self->with_stacks) events->stacks = vr_resize(events->stacks, self->capacity, sizeof *events->stacks);
  if (self->with_data)
    events->back_to_same_data = vr_resize(events->back_to_same_data, self->capacity, sizeof(uint32_t));
}

static bool allocate_claimed(void *context, sqlite3_value **cells) {
  (void)cells;
  vr_rocpd_events *events = context;
  events->claimed = vr_alloc(events->index.count + 1, sizeof *events->claimed);
  return true;
}

static inline bool find_category(event_loader *self, int64_t id, uint16_t *number) {
  vr_rocpd_events *events = &self->events;
  size_t found = 0;
  while (found < events->category_ids.count && events->category_ids.items[found] != id)
    found++;
  if (found == MAX_CATEGORIES)
    return VR_FAIL(self->error, "%s: its events have more than %d categories", self->shown, MAX_CATEGORIES);
  if (found == events->category_ids.count) VR_PUSH(events->category_ids, id);
  *number = (uint16_t)found;
  return true;
}

static inline bool add_event(event_loader *self, int64_t id, int64_t category, int64_t stack, uint32_t back) {
  vr_rocpd_events *events = &self->events;
  size_t at = events->index.count;
  self->is_unordered = id == VR_ROCPD_NO_ID || !vr_id_index_add(&events->index, id);
  if (self->is_unordered) return false;
  if (at == self->capacity) resize(self, at ? 2 * at : FIRST_CAPACITY);
  if (events->stacks) events->stacks[at] = stack;
  if (events->back_to_same_data) events->back_to_same_data[at] = back;
  return find_category(self, category, &events->categories[at]);
}

static uint32_t find_same_data(event_loader *self, vr_sql_value cell) {
  if (cell.type != SQLITE_TEXT) return 0;
  vr_text text = {cell.bytes, cell.length};
  size_t position = self->events.index.count;
  const known_data *known = vr_map_find_text(&self->data, text);
  if (known) return position - known->position <= UINT32_MAX ? (uint32_t)(position - known->position) : 0;
  if (self->arena.held + text.len < MAX_DATA_BYTES) {
    known_data first = {vr_text_copy(&self->arena, text), position};
    vr_map_add_text(&self->data, vr_arena_copy(&self->arena, &first, sizeof first));
  }
  return 0;
}

static bool take_event(void *context, const vr_sql_value *cells) {
  event_loader *self = context;
  int64_t stack = self->with_stacks ? vr_rocpd_number(cells[STACK]) : 0;
  uint32_t back = self->with_data ? find_same_data(self, cells[DATA]) : 0;
  return add_event(self, vr_rocpd_id(cells[ID]), vr_rocpd_id(cells[CATEGORY]), stack, back);
}

// Works on a copy of its loader on this thread's stack, to avoid false sharing with its neighbours in the
// array.
static bool load_part(void *context, size_t index, vr_sql_rows *part, vr_sink *sink, vr_error *error) {
  (void)sink;
  event_loader *loaders = context;
  event_loader self = loaders[index];
  self.error = error;
  bool ok = vr_sql_rows_scan(part, self.columns, take_event, &self, error);
  vr_map_free(&self.data);
  vr_arena_free(&self.arena);
  self.error = loaders[index].error;
  loaders[index] = self;
  return ok;
}

static bool add_piece(event_loader *self, const vr_rocpd_events *piece) {
  vr_rocpd_events *events = &self->events;
  size_t at = events->index.count, count = piece->index.count;
  if (count == 0) return true;
  uint16_t renumbered[MAX_CATEGORIES];
  for (size_t i = 0; i < piece->category_ids.count; i++)
    if (!find_category(self, piece->category_ids.items[i], &renumbered[i])) return false;
  self->is_unordered = !vr_id_index_add_all(&events->index, &piece->index);
  if (self->is_unordered) return false;
  resize(self, at + count);
  for (size_t i = 0; i < count; i++)
    events->categories[at + i] = renumbered[piece->categories[i]];
  if (self->with_stacks) memcpy(events->stacks + at, piece->stacks, count * sizeof *piece->stacks);
  if (self->with_data)
    memcpy(events->back_to_same_data + at, piece->back_to_same_data, count * sizeof(uint32_t));
  return true;
}

// Each thread loads a piece, and the later pieces are then added to the first.
static bool load_parts(event_loader *self, vr_sql_rows *rows, vr_sink *sink) {
  event_loader loaders[VR_MAX_CONNECTIONS];
  size_t count = vr_sql_rows_part_count(rows);
  for (size_t i = 0; i < count; i++)
    loaders[i] = *self;
  bool ok = vr_sql_rows_read_parts(rows, load_part, loaders, sink, self->error);
  *self = loaders[0];
  for (size_t i = 1; i < count; i++) {
    ok = ok && add_piece(self, &loaders[i].events);
    vr_rocpd_events_free(&loaders[i].events);
  }
  rows->database->needs_one_thread |= !ok && count > 1;
  return ok;
}

static bool claim(void *context, const vr_sql_value *cells) {
  vr_rocpd_events *events = context;
  size_t event = vr_rocpd_event(events, cells[0]);
  if (event != SIZE_MAX) events->claimed[event] = true;
  return true;
}

// A table whose id is its primary key is already in order, so a sort is only the second try.
static bool take_events(event_loader *self, const vr_rocpd_process *process, vr_sink *sink) {
  const char *from = vr_rocpd_expand(process, process->queries->events);
  vr_sql_rows rows;
  if (vr_rocpd_open_rows(process, "event", from, &rows, self->error) && load_parts(self, &rows, sink))
    return true;
  if (!self->is_unordered) return false;
  self->is_unordered = false;
  vr_id_index_free(&self->events.index);
  const char *sorted =
      vr_text_format(process->arena, "(SELECT %s FROM %s ORDER BY id)", self->columns, from).ptr;
  rows = vr_sql_rows_of_query(process->database, sorted);
  if (load_parts(self, &rows, sink)) return true;
  if (self->is_unordered) vr_error_set(self->error, "%s: an event's id is missing or repeated", self->shown);
  return false;
}

static bool claim_for_counters(vr_rocpd_events *events, const vr_rocpd_process *process, vr_error *error) {
  const char *from = vr_rocpd_expand(process, process->queries->counter_events);
  vr_sql_rows rows;
  return vr_rocpd_open_rows(process, "pmc_event", from, &rows, error) &&
         vr_sql_rows_scan(&rows, "event_id", claim, events, error);
}

bool vr_rocpd_events_load(vr_rocpd_events *events, const vr_rocpd_process *process, vr_fields wanted,
                          vr_sink *sink, vr_error *error) {
  event_loader self = {.shown = process->database->shown,
                       .columns = process->queries->event_columns,
                       .error = error,
                       .with_stacks = wanted & VR_F(CORRELATION),
                       .with_data = wanted & VR_F(NAME)};
  if (self.with_data) self.columns = vr_text_format(process->arena, "%s, extdata", self.columns).ptr;
  bool ok = take_events(&self, process, sink);
  *events = self.events;
  if (!ok) return false;
  const char *first_sample =
      vr_text_format(process->arena, "(SELECT 1 FROM %s LIMIT 1)", process->from[VR_ROCPD_SAMPLES]).ptr;
  return vr_database_scan(process->database, "1", first_sample, allocate_claimed, events, error) &&
         (!process->queries->counter_events || !events->claimed ||
          claim_for_counters(events, process, error));
}

void vr_rocpd_events_free(vr_rocpd_events *events) {
  vr_id_index_free(&events->index);
  free(events->category_ids.items);
  free(events->categories);
  free(events->stacks);
  free(events->back_to_same_data);
  free(events->claimed);
}
