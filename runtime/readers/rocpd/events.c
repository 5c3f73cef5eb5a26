// One process's events, which give each timed row its category and correlation, as arrays by position.
#include "runtime/readers/rocpd/events.h"

enum { MAX_CATEGORIES = 4096 };

typedef struct {
  vr_rocpd_events *events;
  const char *shown;
  vr_error *error;
  size_t room;
  bool is_unordered;
} loading;

static bool take_count(void *context, sqlite3_value **cells) {
  loading *self = context;
  self->room = (size_t)sqlite3_value_int64(cells[0]);
  if (sqlite3_value_int(cells[1])) self->events->claimed = vr_alloc(self->room + 1, sizeof(bool));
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
  self->is_unordered = at == self->room || id == VR_ROCPD_NO_ID || !vr_id_index_add(&events->index, id);
  if (self->is_unordered) return false;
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
  loading self = {.events = events, .shown = part->database->shown, .error = error};
  const char *from = vr_rocpd_expand(part, part->forms->events);
  const char *counted =
      vr_text_format(part->arena,
                     "(SELECT count(*) AS n FROM %s), (SELECT EXISTS (SELECT 1 FROM %s) AS sampled)", from,
                     part->from[VR_ROCPD_SAMPLES])
          .ptr;
  if (!vr_database_scan(part->database, "n, sampled", counted, take_count, &self, error)) return false;
  events->categories = vr_alloc(self.room + 1, sizeof *events->categories);
  if (with_stacks) events->stacks = vr_alloc(self.room + 1, sizeof *events->stacks);
  const char *measurements = part->forms->measurements;
  return take_events(&self, part, from, error) &&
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
