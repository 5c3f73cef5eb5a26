// One process's wanted arguments, by event. Their table is in no order and has no index, so it is read once.
//
// They are kept as a log of entries, each of which points to the event's previous one. Only the log's end
// stays in memory; the rest goes to a temporary file.
#include "runtime/readers/rocpd/args.h"

#include "common/codec.h"
#include "common/map.h"
#include "common/system.h"
#include "common/utf8.h"

#include <errno.h>
#include <unistd.h>

enum { MEMORY_BYTES = 40 << 20, FIRST_READ = 128, ROWS_FOR_SUGGESTIONS = 10000 };
enum { EVENT, NAME, VALUE, POSITION };

typedef struct {
  vr_text name;
  vr_tables wanted_by;
  size_t number;
} key;

typedef struct {
  const key *key;
  int64_t position;
  size_t age; // 0 for the last in the file
  vr_value value;
} argument;

struct vr_rocpd_args {
  const vr_rocpd_events *events;
  vr_sink *sink;
  vr_error *error;
  const char *shown;
  vr_tables tables;
  vr_arena arena;
  vr_map keys_by_name;
  VR_ARRAY(key *) keys;
  uint64_t *latest; // for each event, 1 + the offset of its last entry, or 0
  vr_buffer tail;
  uint64_t spilled; // how much of the log is in the file
  int descriptor;
  VR_ARRAY(uint8_t) window;
  VR_ARRAY(argument) row;
};

static bool has_name(const void *item, const void *name) {
  return vr_text_equal(((const key *)item)->name, *(const vr_text *)name);
}

static const key *key_of(vr_rocpd_args *args, vr_text name) {
  uint64_t hash = vr_text_hash(name);
  key *found = vr_map_find(&args->keys_by_name, hash, has_name, &name);
  if (found) return found;
  found = VR_NEW(&args->arena, key);
  *found = (key){.name = vr_text_copy(&args->arena, name), .number = args->keys.count};
  vr_buffer mended = {0};
  vr_utf8_mend(&mended, name);
  for (vr_table table = 0; table < VR_TABLE_COUNT; table++)
    if ((args->tables & VR_TABLE_BIT(table)) && vr_sink_wants_arg(args->sink, table, vr_buffer_text(&mended)))
      found->wanted_by |= VR_TABLE_BIT(table);
  vr_buffer_free(&mended);
  vr_map_add(&args->keys_by_name, hash, found);
  VR_PUSH(args->keys, found);
  return found;
}

static bool cannot_spill(const vr_rocpd_args *args) {
  return VR_FAIL(args->error, "%s: cannot keep its arguments in a temporary file (TMPDIR says where): %s",
                 args->shown, strerror(errno));
}

static bool spill(vr_rocpd_args *args) {
  if (args->descriptor < 0) args->descriptor = vr_temporary_file();
  if (args->descriptor < 0 || !vr_write_all(args->descriptor, args->tail.data, args->tail.len))
    return cannot_spill(args);
  args->spilled += args->tail.len;
  args->tail.len = 0;
  return true;
}

static bool offer_name(void *context, sqlite3_value **cells) {
  key_of(context, vr_cell_text(cells[0]));
  return true;
}

static bool take_argument(void *context, sqlite3_value **cells) {
  vr_rocpd_args *args = context;
  if (sqlite3_value_type(cells[NAME]) != SQLITE_TEXT || sqlite3_value_type(cells[VALUE]) == SQLITE_NULL)
    return true;
  const key *name = key_of(args, vr_cell_text(cells[NAME]));
  size_t event = name->wanted_by ? vr_rocpd_event(args->events, cells[EVENT]) : SIZE_MAX;
  if (event == SIZE_MAX) return true;
  vr_text value = vr_cell_text(cells[VALUE]);
  uint64_t previous = args->latest[event];
  args->latest[event] = 1 + args->spilled + args->tail.len;
  vr_encode_varint(&args->tail, previous);
  vr_encode_varint(&args->tail, name->number);
  vr_encode_varint(&args->tail, (uint64_t)sqlite3_value_int64(cells[POSITION]));
  vr_encode_varint(&args->tail, value.len);
  vr_buffer_add(&args->tail, value);
  return args->tail.len < MEMORY_BYTES || spill(args);
}

// A key that is not plain ASCII may be the mended form of a stored name, which SQL would not find.
static bool add_names(vr_buffer *list, const vr_columns *columns) {
  for (size_t i = 0; i < columns->args.count; i++) {
    vr_text name = columns->args.items[i];
    for (size_t at = 0; at < name.len; at++)
      if (name.ptr[at] < ' ' || name.ptr[at] > '~' || name.ptr[at] == '\'') return false;
    vr_buffer_printf(list, "%s'%.*s'", list->len ? ", " : "", VR_SHOW(name));
  }
  return !columns->all_args;
}

// The source, narrowed to the wanted names where they can be listed.
static const char *wanted_rows(const vr_rocpd_args *args, const vr_rocpd_part *part, const char *from) {
  vr_buffer list = {0};
  bool listed = true;
  for (vr_table table = 0; listed && table < VR_TABLE_COUNT; table++)
    if (args->tables & VR_TABLE_BIT(table))
      listed = add_names(&list, &vr_sink_request(args->sink, table)->columns);
  if (listed)
    from =
        vr_text_format(part->arena, "(SELECT * FROM %s) WHERE name IN (%s)", from, vr_buffer_text(&list).ptr)
            .ptr;
  vr_buffer_free(&list);
  return from;
}

bool vr_rocpd_has_args(const vr_rocpd_part *part) {
  return vr_rocpd_fits(part, part->forms->arg_columns, vr_rocpd_expand(part, part->forms->args));
}

vr_rocpd_args *vr_rocpd_args_load(const vr_rocpd_part *part, const vr_rocpd_events *events, vr_tables tables,
                                  vr_sink *sink, vr_error *error) {
  vr_rocpd_args *args = vr_alloc(1, sizeof *args);
  *args = (vr_rocpd_args){.events = events,
                          .sink = sink,
                          .error = error,
                          .shown = part->database->shown,
                          .tables = tables,
                          .descriptor = -1};
  args->latest = vr_alloc(events->index.count + 1, sizeof *args->latest);
  const char *from = vr_rocpd_expand(part, part->forms->args);
  const char *first_rows =
      vr_text_format(part->arena, "(SELECT name FROM %s LIMIT %d)", from, ROWS_FOR_SUGGESTIONS).ptr;
  if (vr_database_scan(part->database, "name", first_rows, offer_name, args, error) &&
      vr_database_scan(part->database, part->forms->arg_columns, wanted_rows(args, part, from), take_argument,
                       args, error))
    return args;
  vr_rocpd_args_free(args);
  return NULL;
}

// A decoder of the log from `offset`, with `size` bytes at least unless the log ends before.
static vr_decoder look_at(vr_rocpd_args *args, uint64_t offset, size_t size) {
  const uint8_t *tail = (const uint8_t *)args->tail.data;
  if (offset >= args->spilled)
    return (vr_decoder){tail + (offset - args->spilled), tail + args->tail.len, false};
  VR_RESERVE(args->window, size);
  ssize_t got = pread(args->descriptor, args->window.items, size, (off_t)offset);
  return (vr_decoder){args->window.items, args->window.items + (got > 0 ? got : 0), false};
}

// Reads the entry that `*link` names into the row if the table wants it, and moves on to the previous one.
static bool follow(vr_rocpd_args *args, uint64_t *link, vr_table table) {
  uint64_t offset = *link - 1;
  vr_decoder in = look_at(args, offset, FIRST_READ);
  const uint8_t *start = in.at;
  *link = vr_decode_varint(&in);
  argument found = {.key = args->keys.items[vr_decode_varint(&in)], .age = args->row.count};
  found.position = (int64_t)vr_decode_varint(&in);
  size_t length = vr_decode_varint(&in);
  if (in.failed) return cannot_spill(args);
  if (!(found.key->wanted_by & VR_TABLE_BIT(table))) return true;
  if ((size_t)(in.end - in.at) < length) in = look_at(args, offset + (uint64_t)(in.at - start), length);
  if ((size_t)(in.end - in.at) < length) return cannot_spill(args);
  found.value = vr_sink_text(args->sink, (vr_text){(const char *)in.at, length});
  VR_PUSH(args->row, found);
  return true;
}

static int by_position(const void *left, const void *right) {
  const argument *a = left;
  const argument *b = right;
  return a->position != b->position ? VR_ORDER(a->position, b->position) : VR_ORDER(b->age, a->age);
}

bool vr_rocpd_args_send(vr_rocpd_args *args, size_t event, vr_table table) {
  args->row.count = 0;
  for (uint64_t link = args->latest[event]; link;)
    if (!follow(args, &link, table)) return false;
  if (args->row.count > 1) vr_sort(args->row.items, args->row.count, sizeof(argument), by_position);
  for (size_t i = 0; i < args->row.count; i++)
    vr_sink_arg(args->sink, args->row.items[i].key->name, args->row.items[i].value);
  return true;
}

void vr_rocpd_args_free(vr_rocpd_args *args) {
  if (!args) return;
  if (args->descriptor >= 0) close(args->descriptor);
  vr_arena_free(&args->arena);
  vr_map_free(&args->keys_by_name);
  vr_buffer_free(&args->tail);
  free(args->keys.items);
  free(args->latest);
  free(args->window.items);
  free(args->row.items);
  free(args);
}
