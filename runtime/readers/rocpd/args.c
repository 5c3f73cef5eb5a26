// Stores one process's arguments as a linked list for each event, inside an append-only log.
//
// Each entry of the log points to the previous entry of the same event. Only the end of the log stays in
// memory, and the rest goes to a temporary file. Each thread reads one part of the table into a log of its
// own. A link holds the log's number in its top byte and an offset below that, so links rise in the order of
// the file.
#include "runtime/readers/rocpd/args.h"

#include "base/keys.h"
#include "base/system.h"
#include "base/utf8.h"
#include "model/codec.h"

#include <errno.h>
#include <unistd.h>

enum { MEMORY_BYTES = 40 << 20, FIRST_READ = 128, ROWS_FOR_SUGGESTIONS = 10000, LOG_SHIFT = 56 };
enum { ENTRY_NUMBERS = 4, LONGEST_VARINT = 10 };
enum { NAME, EVENT, VALUE, POSITION };

typedef struct {
  vr_text name;
  vr_tables used_by;
  size_t number;
} key;

typedef struct vr_rocpd_argument {
  const key *key;
  int64_t position;
  uint64_t link;
  vr_value value;
} argument;

typedef struct {
  const vr_rocpd_args *owner;
  uint64_t first_link;
  vr_sink *sink; // with `error`, only while it is being written
  vr_error *error;
  vr_arena arena;
  vr_map keys_by_name;
  VR_ARRAY(key *) keys;
  const key **listed_keys; // for each listed name, once it has been met
  VR_ARRAY(uint8_t) tail;
  uint64_t spilled; // how much of the log is in the file
  int descriptor;
} arg_log;

struct vr_rocpd_args {
  const vr_rocpd_events *events;
  const char *shown;
  vr_tables tables;
  const char *columns;
  // The wanted names, if they can be listed. Most other names differ from them in length, so `name_lengths`
  // has a bit for the length of each, modulo 64.
  bool lists_names;
  VR_ARRAY(vr_text) names;
  uint64_t name_lengths;
  _Atomic uint64_t *latest; // for each event, the link to its last entry, or 0
  size_t log_count;
  arg_log logs[VR_MAX_CONNECTIONS];
};

static const key *key_of(arg_log *log, vr_text name) {
  key *found = vr_map_find_text(&log->keys_by_name, name);
  if (found) return found;
  found = VR_NEW(&log->arena, key);
  *found = (key){.name = vr_text_copy(&log->arena, name), .number = log->keys.count};
  vr_buffer repaired = {0};
  vr_utf8_repair(&repaired, name);
  for (vr_table table = 0; table < VR_TABLE_COUNT; table++)
    if ((log->owner->tables & VR_TABLE_BIT(table)) &&
        vr_sink_projects_arg(log->sink, table, vr_buffer_text(&repaired)))
      found->used_by |= VR_TABLE_BIT(table);
  vr_buffer_free(&repaired);
  vr_map_add_text(&log->keys_by_name, found);
  VR_APPEND(&log->arena, log->keys, found);
  return found;
}

static bool cannot_spill(const vr_rocpd_args *args, vr_error *error) {
  return VR_FAIL(error, "%s: cannot keep its arguments in a temporary file (TMPDIR says where): %s",
                 args->shown, strerror(errno));
}

static bool spill(arg_log *log) {
  if (log->descriptor < 0) log->descriptor = vr_temporary_file();
  if (log->descriptor < 0 || !vr_write_all(log->descriptor, log->tail.items, log->tail.count))
    return cannot_spill(log->owner, log->error);
  log->spilled += log->tail.count;
  log->tail.count = 0;
  return true;
}

// Shows an argument's name to the sink, which keeps it to suggest for a misspelt one.
static bool suggest_name(void *context, sqlite3_value **cells) {
  key_of(context, vr_cell_text(cells[0]));
  return true;
}

// Returns NULL if the name is not wanted.
static const key *wanted_key(arg_log *log, vr_text name) {
  const vr_rocpd_args *args = log->owner;
  if (!args->lists_names) return key_of(log, name);
  if (!(args->name_lengths >> (name.len % 64) & 1U)) return NULL;
  for (size_t i = 0; i < args->names.count; i++) {
    if (!vr_text_equal(name, args->names.items[i])) continue;
    if (!log->listed_keys[i]) log->listed_keys[i] = key_of(log, name);
    return log->listed_keys[i];
  }
  return NULL;
}

// Writes the numbers as vr_decode_varint() reads them, and then the value.
static void append_entry(arg_log *log, const uint64_t numbers[ENTRY_NUMBERS], vr_text value) {
  size_t most = log->tail.count + (size_t)ENTRY_NUMBERS * LONGEST_VARINT + value.len;
  if (most > log->tail.capacity) {
    // VR_RESERVE would fill the spare room with zeroes, and so make it count as used memory.
    log->tail.capacity = 2 * most;
    log->tail.items = vr_resize(log->tail.items, log->tail.capacity, 1);
  }
  uint8_t *at = log->tail.items + log->tail.count;
  for (size_t i = 0; i < ENTRY_NUMBERS; i++) {
    uint64_t rest = numbers[i];
    for (; rest >= 0x80; rest >>= 7U)
      *at++ = (uint8_t)(rest | 0x80U);
    *at++ = (uint8_t)rest;
  }
  memcpy(at, value.ptr, value.len);
  log->tail.count = (size_t)(at - log->tail.items) + value.len;
}

static bool take_argument(void *context, const vr_sql_value *cells) {
  arg_log *log = context;
  if (cells[NAME].type != SQLITE_TEXT || cells[VALUE].type == SQLITE_NULL) return true;
  const key *name = wanted_key(log, (vr_text){cells[NAME].bytes, cells[NAME].length});
  size_t event = name && name->used_by ? vr_rocpd_event(log->owner->events, cells[EVENT]) : SIZE_MAX;
  if (event == SIZE_MAX) return true;
  vr_sql_digits digits;
  vr_text value = vr_sql_text(cells[VALUE], &digits);
  uint64_t link = log->first_link + log->spilled + log->tail.count;
  uint64_t previous = atomic_exchange_explicit(&log->owner->latest[event], link, memory_order_relaxed);
  append_entry(log,
               (uint64_t[]){previous, name->number, (uint64_t)vr_rocpd_number(cells[POSITION]), value.len},
               value);
  return log->tail.count * log->owner->log_count < MEMORY_BYTES || spill(log);
}

// Returns false if the names cannot be listed. A name that is not plain ASCII may be the repaired form of
// invalid UTF-8 in the file, whose bytes would not match it.
static bool list_names(vr_rocpd_args *args, const vr_sink *sink) {
  for (vr_table table = 0; table < VR_TABLE_COUNT; table++) {
    const vr_columns *columns = &vr_sink_projection(sink, table)->columns;
    if (!(args->tables & VR_TABLE_BIT(table))) continue;
    if (columns->all_args) return false;
    for (size_t i = 0; i < columns->args.count; i++) {
      vr_text name = columns->args.items[i];
      for (size_t at = 0; at < name.len; at++)
        if (name.ptr[at] < ' ' || name.ptr[at] > '~') return false;
      VR_PUSH(args->names, name);
      args->name_lengths |= UINT64_C(1) << (name.len % 64);
    }
  }
  return true;
}

// Works on a copy of the log on this thread's stack, to avoid false sharing with its neighbours in the array.
static bool load_part(void *context, size_t index, vr_sql_rows *part, vr_sink *sink, vr_error *error) {
  vr_rocpd_args *args = context;
  arg_log log = args->logs[index];
  log.sink = sink;
  log.error = error;
  log.listed_keys = vr_alloc(args->names.count + 1, sizeof(key *));
  bool ok = vr_sql_rows_scan(part, args->columns, take_argument, &log, error);
  args->logs[index] = log;
  return ok;
}

// The SQL that gives the process's arguments, or NULL if the file has none.
static const char *source_of(const vr_rocpd_process *process) {
  const char *choices[] = {process->queries->args, process->queries->fallback_args};
  for (size_t i = 0; i < VR_COUNT(choices) && choices[i]; i++) {
    const char *from = vr_rocpd_expand(process, choices[i]);
    if (vr_rocpd_can_select(process, process->queries->arg_columns, from)) return from;
  }
  return NULL;
}

static bool load(vr_rocpd_args *args, const vr_rocpd_process *process, vr_sink *sink, vr_error *error) {
  const char *from = source_of(process);
  vr_sql_rows rows;
  if (!vr_rocpd_open_rows(process, "arg", from, &rows, error)) return false;
  // The sink keeps a limited number of names as suggestions. If every name is read, one thread reads them, so
  // that the suggestions do not depend on the number of threads.
  args->log_count = args->lists_names ? vr_sql_rows_part_count(&rows) : 1;
  for (size_t i = 0; i < args->log_count; i++)
    args->logs[i] = (arg_log){
        .owner = args, .first_link = ((uint64_t)i << LOG_SHIFT) + 1, .sink = sink, .descriptor = -1};
  const char *first_rows =
      vr_text_format(process->arena, "(SELECT name FROM %s LIMIT %d)", from, ROWS_FOR_SUGGESTIONS).ptr;
  if (!vr_database_scan(process->database, "name", first_rows, suggest_name, args->logs, error)) return false;
  if (args->lists_names) rows.unwanted_lengths = ~args->name_lengths;
  return args->log_count > 1 ? vr_sql_rows_read_parts(&rows, load_part, args, sink, error)
                             : load_part(args, 0, &rows, sink, error);
}

bool vr_rocpd_has_args(const vr_rocpd_process *process) {
  return source_of(process) != NULL;
}

vr_rocpd_args *vr_rocpd_args_load(const vr_rocpd_process *process, const vr_rocpd_events *events,
                                  vr_tables tables, vr_sink *sink, vr_error *error) {
  vr_rocpd_args *args = vr_alloc(1, sizeof *args);
  *args = (vr_rocpd_args){.events = events,
                          .shown = process->database->shown,
                          .tables = tables,
                          .columns = process->queries->arg_columns};
  args->lists_names = list_names(args, sink);
  args->latest = vr_alloc(events->index.count + 1, sizeof *args->latest);
  if (load(args, process, sink, error)) return args;
  vr_rocpd_args_free(args);
  return NULL;
}

// A decoder of the log from `offset`, with `size` bytes at least unless the log ends before.
static vr_decoder decoder_at(const arg_log *log, vr_rocpd_args_sender *sender, uint64_t offset, size_t size) {
  const uint8_t *tail = log->tail.items;
  if (offset >= log->spilled)
    return (vr_decoder){tail + (offset - log->spilled), tail + log->tail.count, false};
  VR_RESERVE(sender->window, size);
  ssize_t got = pread(log->descriptor, sender->window.items, size, (off_t)offset);
  return (vr_decoder){sender->window.items, sender->window.items + (got > 0 ? got : 0), false};
}

// Reads the entry that `*link` names into the row if the table wants it, and moves on to the previous one.
static bool read_entry(const vr_rocpd_args *args, vr_rocpd_args_sender *sender, uint64_t *link,
                       vr_table table) {
  const arg_log *log = &args->logs[*link >> LOG_SHIFT];
  uint64_t offset = *link - log->first_link;
  vr_decoder in = decoder_at(log, sender, offset, FIRST_READ);
  const uint8_t *start = in.at;
  argument found = {.link = *link};
  *link = vr_decode_varint(&in);
  found.key = log->keys.items[vr_decode_varint(&in)];
  found.position = (int64_t)vr_decode_varint(&in);
  size_t length = vr_decode_varint(&in);
  if (in.failed) return cannot_spill(args, sender->error);
  if (!(found.key->used_by & VR_TABLE_BIT(table))) return true;
  if ((size_t)(in.end - in.at) < length)
    in = decoder_at(log, sender, offset + (uint64_t)(in.at - start), length);
  if ((size_t)(in.end - in.at) < length) return cannot_spill(args, sender->error);
  found.value = vr_sink_text(sender->sink, (vr_text){(const char *)in.at, length});
  VR_PUSH(sender->row, found);
  return true;
}

static int by_position(const void *left, const void *right) {
  const argument *a = left;
  const argument *b = right;
  return a->position != b->position ? VR_ORDER(a->position, b->position) : VR_ORDER(a->link, b->link);
}

bool vr_rocpd_args_send(const vr_rocpd_args *args, vr_rocpd_args_sender *sender, size_t event,
                        vr_table table) {
  sender->row.count = 0;
  for (uint64_t link = args->latest[event]; link;)
    if (!read_entry(args, sender, &link, table)) return false;
  if (sender->row.count > 1) vr_sort(sender->row.items, sender->row.count, sizeof(argument), by_position);
  for (size_t i = 0; i < sender->row.count; i++)
    vr_sink_arg(sender->sink, sender->row.items[i].key->name, sender->row.items[i].value);
  return true;
}

void vr_rocpd_args_sender_free(vr_rocpd_args_sender *sender) {
  free(sender->window.items);
  free(sender->row.items);
}

void vr_rocpd_args_free(vr_rocpd_args *args) {
  if (!args) return;
  for (arg_log *log = args->logs; log < args->logs + args->log_count; log++) {
    if (log->descriptor >= 0) close(log->descriptor);
    vr_arena_free(&log->arena);
    vr_map_free(&log->keys_by_name);
    free(log->tail.items);
    free((void *)log->listed_keys);
  }
  free(args->names.items);
  free((void *)args->latest);
  free(args);
}
