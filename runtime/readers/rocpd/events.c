// One process's events, which give each timed row its category and correlation, as arrays by position.
#include "runtime/readers/rocpd/events.h"

#include "runtime/syntax/sqlite/ranges.h"

enum { MAX_CATEGORIES = 4096, FIRST_ROOM = 1024 };

typedef struct {
  vr_rocpd_events *events;
  const char *shown;
  vr_error *error;
  size_t room;
  bool with_stacks, is_unordered;
} loading;

static void grow(loading *self) {
  vr_rocpd_events *events = self->events;
  self->room = self->room ? 2 * self->room : FIRST_ROOM;
  events->categories = vr_resize(events->categories, self->room, sizeof *events->categories);
  if (self->with_stacks) events->stacks = vr_resize(events->stacks, self->room, sizeof *events->stacks);
}

static bool take_sample(void *context, sqlite3_value **cells) {
  (void)cells;
  vr_rocpd_events *events = context;
  events->claimed = vr_alloc(events->index.count + 1, sizeof *events->claimed);
  return true;
}

static bool take_category(loading *self, size_t event, int64_t id) {
  vr_rocpd_events *events = self->events;
  size_t found = 0;
  while (found < events->category_ids.count && events->category_ids.items[found] != id)
    found++;
  if (found == MAX_CATEGORIES)
    return VR_FAIL(self->error, "%s: its events have more than %d categories", self->shown, MAX_CATEGORIES);
  if (found == events->category_ids.count) VR_PUSH(events->category_ids, id);
  events->categories[event] = (uint16_t)found;
  return true;
}

static bool add_event(loading *self, int64_t id, int64_t category, int64_t stack) {
  vr_rocpd_events *events = self->events;
  size_t at = events->index.count;
  self->is_unordered = id == VR_ROCPD_NO_ID || !vr_id_index_add(&events->index, id);
  if (self->is_unordered) return false;
  if (at == self->room) grow(self);
  if (events->stacks) events->stacks[at] = stack;
  return take_category(self, at, category);
}

static bool take_event(void *context, sqlite3_value **cells) {
  loading *self = context;
  int64_t stack = 0;
  if (self->with_stacks && !vr_cell_integer(cells[2], &stack)) stack = 0;
  return add_event(self, vr_rocpd_id(cells[0]), vr_rocpd_id(cells[1]), stack);
}

typedef struct {
  const loading *whole;
  const char *columns;
  vr_rocpd_events pieces[VR_MOST_CONNECTIONS];
} split;

static bool load_range(void *context, size_t index, vr_row_range *range, vr_sink *sink, vr_error *error) {
  (void)sink;
  split *all = context;
  vr_rocpd_events piece = {0};
  loading self = *all->whole;
  self.events = &piece;
  self.error = error;
  bool ok = vr_range_scan(range, all->columns, NULL, take_event, &self);
  all->pieces[index] = piece;
  return ok;
}

static bool add_piece(loading *self, const vr_rocpd_events *piece) {
  for (size_t i = 0; i < piece->index.count; i++)
    if (!add_event(self, vr_id_index_at(&piece->index, i), piece->category_ids.items[piece->categories[i]],
                   piece->stacks ? piece->stacks[i] : 0))
      return false;
  return true;
}

static bool take_ranges(loading *self, const vr_rocpd_part *part, const char *table, size_t count,
                        vr_sink *sink) {
  split all = {.whole = self, .columns = part->forms->event_columns};
  bool ok =
      vr_ranges_share(part->database, count, &(vr_range_job){table, load_range, &all}, sink, self->error);
  for (size_t i = 0; i < count; i++) {
    ok = ok && add_piece(self, &all.pieces[i]);
    vr_rocpd_events_free(&all.pieces[i]);
  }
  part->database->needs_one_thread |= !ok;
  return ok;
}

static bool claim(void *context, sqlite3_value **cells) {
  vr_rocpd_events *events = context;
  size_t event = vr_rocpd_event(events, cells[0]);
  if (event != SIZE_MAX) events->claimed[event] = true;
  return true;
}

// A table whose id is its primary key is already in order, so a sort is only the second try.
static bool take_events(loading *self, const vr_rocpd_part *part, const char *from, vr_error *error) {
  const char *columns = part->forms->event_columns;
  if (vr_database_scan(part->database, columns, from, take_event, self, error)) return true;
  if (!self->is_unordered) return false;
  self->is_unordered = false;
  vr_id_index_free(&self->events->index);
  const char *sorted = vr_text_format(part->arena, "(SELECT %s FROM %s ORDER BY id)", columns, from).ptr;
  if (vr_database_scan(part->database, columns, sorted, take_event, self, error)) return true;
  if (self->is_unordered)
    vr_error_set(error, "%s: an event's id is missing or repeated", part->database->shown);
  return false;
}

bool vr_rocpd_events_load(vr_rocpd_events *events, const vr_rocpd_part *part, bool with_stacks, vr_sink *sink,
                          vr_error *error) {
  loading self = {
      .events = events, .shown = part->database->shown, .error = error, .with_stacks = with_stacks};
  const char *table = sink ? vr_rocpd_keyed_table(part, "event") : NULL;
  size_t count = table ? vr_range_count(part->database, table) : 1;
  if (!(count > 1 ? take_ranges(&self, part, table, count, sink)
                  : take_events(&self, part, vr_rocpd_expand(part, part->forms->events), error)))
    return false;
  vr_rocpd_note_walked(part, "event");
  const char *a_sample =
      vr_text_format(part->arena, "(SELECT 1 FROM %s LIMIT 1)", part->from[VR_ROCPD_SAMPLES]).ptr;
  const char *measurements = part->forms->measurements;
  return vr_database_scan(part->database, "1", a_sample, take_sample, events, error) &&
         (!measurements || !events->claimed ||
          vr_database_scan(part->database, "event_id", vr_rocpd_expand(part, measurements), claim, events,
                           error));
}

void vr_rocpd_events_free(vr_rocpd_events *events) {
  vr_id_index_free(&events->index);
  free(events->category_ids.items);
  free(events->categories);
  free(events->stacks);
  free(events->claimed);
}
