// One process's events, which give each timed row its category and correlation, as arrays by position.
#include "runtime/readers/rocpd/events.h"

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

static bool take_event(void *context, sqlite3_value **cells) {
  loading *self = context;
  vr_rocpd_events *events = self->events;
  size_t at = events->index.count;
  int64_t id = vr_rocpd_id(cells[0]);
  self->is_unordered = id == VR_ROCPD_NO_ID || !vr_id_index_add(&events->index, id);
  if (self->is_unordered) return false;
  if (at == self->room) grow(self);
  if (events->stacks && !vr_cell_integer(cells[2], &events->stacks[at])) events->stacks[at] = 0;
  return take_category(self, at, vr_rocpd_id(cells[1]));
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

bool vr_rocpd_events_load(vr_rocpd_events *events, const vr_rocpd_part *part, bool with_stacks,
                          vr_error *error) {
  loading self = {
      .events = events, .shown = part->database->shown, .error = error, .with_stacks = with_stacks};
  if (!take_events(&self, part, vr_rocpd_expand(part, part->forms->events), error)) return false;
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
