// The reader of `.xplane.pb`, in which XLA's profiler saves what JAX or TensorFlow did. It decodes the
// protocol buffer, and runtime/readers/xla/events.h turns the events into rows.
//
// A plane keeps the names of its events and stats in two tables, which come after the events that refer to
// them. The pid and the clock's origin may come later still, so the whole file is read into memory.
#include "runtime/readers/reader.h"
#include "base/map.h"
#include "base/utf8.h"
#include "model/number.h"
#include "runtime/input/stream.h"
#include "runtime/readers/xla/events.h"
#include "runtime/syntax/protobuf/wire.h"

#include <inttypes.h>

// The tags of the fields in xplane.proto, by message.
enum { SPACE_PLANE = VR_PB_BYTES(1), SPACE_WARNING = VR_PB_BYTES(3), SPACE_HOSTNAME = VR_PB_BYTES(4) };
enum { ID = VR_PB_VARINT(1), NAME = VR_PB_BYTES(2) }; // in several messages
enum {
  PLANE_LINE = VR_PB_BYTES(3),
  PLANE_EVENT_METADATA = VR_PB_BYTES(4),
  PLANE_STAT_METADATA = VR_PB_BYTES(5),
  PLANE_STAT = VR_PB_BYTES(6)
};
enum { ENTRY_VALUE = VR_PB_BYTES(2), METADATA_DISPLAY_NAME = VR_PB_BYTES(4), METADATA_STAT = VR_PB_BYTES(5) };
enum { LINE_START_NS = VR_PB_VARINT(3), LINE_EVENT = VR_PB_BYTES(4), LINE_DISPLAY_ID = VR_PB_VARINT(10) };
enum {
  EVENT_OFFSET_PS = VR_PB_VARINT(2),
  EVENT_DURATION_PS = VR_PB_VARINT(3),
  EVENT_STAT = VR_PB_BYTES(4),
  EVENT_OCCURRENCES = VR_PB_VARINT(5)
};
enum {
  STAT_DOUBLE = VR_PB_FIXED(2),
  STAT_UNSIGNED = VR_PB_VARINT(3),
  STAT_SIGNED = VR_PB_VARINT(4),
  STAT_TEXT = VR_PB_BYTES(5),
  STAT_REFERENCE = VR_PB_VARINT(7)
};

enum { MOST_STATS = 1024 };

// An entry in one of a plane's two tables.
typedef struct {
  vr_text name, display_name;
  VR_ARRAY(vr_text) stats; // still encoded; every event of this name has them
} metadata;

typedef struct {
  const vr_input *input;
  vr_error *error;
  vr_text bytes;
  bool failed, malformed;
  int64_t epoch;  // when profiling began, in nanoseconds since 1970, or 0
  bool is_recent; // its writer is one of those that end a file with the host's name
  vr_xla_rows rows;
  vr_map event_metadata, stat_metadata; // of the current plane, by id
  vr_arena plane_arena, event_arena;
  VR_ARRAY(vr_value) stats; // the keys and values of the current event or plane
} profile;

static uint64_t offset_of(const profile *file, vr_text part) {
  return (uint64_t)(part.ptr - file->bytes.ptr);
}

static void fail(profile *file, vr_text part, const char *cause) {
  if (!file->failed)
    vr_error_set(file->error, "%s: byte %" PRIu64 ": %s", file->input->shown, offset_of(file, part),
                 file->malformed ? "the profile is malformed or cut short" : cause);
  file->failed = true;
}

static vr_pb_message open_message(profile *file, vr_text bytes) {
  return vr_pb_open(bytes, &file->malformed);
}

static bool next_field(profile *file, vr_pb_message *field) {
  vr_text here = {(const char *)field->at, 0};
  if (file->failed) return false;
  if (vr_pb_next(field)) return true;
  if (file->malformed) fail(file, here, "");
  return false;
}

// A field that is absent is 0 or empty.
static uint64_t number_field(profile *file, vr_text message, uint64_t tag) {
  uint64_t number = 0;
  for (vr_pb_message field = open_message(file, message); next_field(file, &field);)
    if (field.tag == tag) number = field.number;
  return number;
}

static vr_text bytes_field(profile *file, vr_text message, uint64_t tag) {
  vr_text bytes = vr_text_slice(message, 0, 0);
  for (vr_pb_message field = open_message(file, message); next_field(file, &field);)
    if (field.tag == tag) bytes = vr_pb_bytes(&field);
  return bytes;
}

static void add_metadata(profile *file, vr_map *table, vr_text entry) {
  uint64_t id = number_field(file, entry, ID);
  metadata found = {.name = VR_TEXT_OF("")};
  for (vr_pb_message field = open_message(file, bytes_field(file, entry, ENTRY_VALUE));
       next_field(file, &field);) {
    if (field.tag == NAME) found.name = vr_pb_bytes(&field);
    if (field.tag == METADATA_DISPLAY_NAME) found.display_name = vr_pb_bytes(&field);
    if (field.tag == METADATA_STAT) VR_APPEND(&file->plane_arena, found.stats, vr_pb_bytes(&field));
  }
  if (!vr_map_find_id(table, id))
    vr_map_add_id(table, id, vr_arena_copy(&file->plane_arena, &found, sizeof found));
}

static const metadata *look_up(profile *file, const vr_map *table, uint64_t id, vr_text user) {
  const metadata *found = vr_map_find_id(table, id);
  if (!found) fail(file, user, "an event or a stat refers to a name that its plane does not define");
  return found;
}

// A later stat replaces an earlier one of its name.
static void put_stat(profile *file, vr_text key, vr_text value) {
  key = vr_utf8_repaired(&file->event_arena, key);
  value = vr_utf8_repaired(&file->event_arena, value);
  for (size_t i = 0; i < file->stats.count; i += 2)
    if (vr_text_equal(vr_text_of(file->stats.items[i]), key)) {
      file->stats.items[i + 1] = vr_string(value);
      return;
    }
  VR_PUSH(file->stats, vr_string(key));
  VR_PUSH(file->stats, vr_string(value));
}

// A stat of raw bytes, such as a compiled module, is left out.
static void add_stat(profile *file, vr_text stat) {
  vr_arena *arena = &file->event_arena;
  uint64_t id = 0;
  vr_text value = {0};
  for (vr_pb_message field = open_message(file, stat); next_field(file, &field);) {
    if (field.tag == ID) id = field.number;
    if (field.tag == STAT_DOUBLE) value = vr_text_format(arena, "%.15g", vr_pb_double(&field));
    if (field.tag == STAT_UNSIGNED) value = vr_text_format(arena, "%" PRIu64, field.number);
    if (field.tag == STAT_SIGNED) value = vr_text_format(arena, "%" PRId64, (int64_t)field.number);
    if (field.tag == STAT_TEXT) value = vr_pb_bytes(&field);
    if (field.tag != STAT_REFERENCE) continue;
    const metadata *text = look_up(file, &file->stat_metadata, field.number, stat);
    if (text) value = text->name;
  }
  const metadata *key = look_up(file, &file->stat_metadata, id, stat);
  if (file->stats.count / 2 >= MOST_STATS) fail(file, stat, "an event or a plane has more than 1024 stats");
  if (!file->failed && value.ptr) put_stat(file, key->name, value);
}

static void clear_stats(profile *file) {
  file->stats.count = 0;
  vr_arena_reset(&file->event_arena);
}

static vr_value stats_of(const profile *file) {
  return vr_record(file->stats.items, file->stats.count / 2);
}

// Reads the plane's two tables, and makes its own stats the current ones.
static void enter_plane(profile *file, vr_text plane) {
  vr_map_free(&file->event_metadata);
  vr_map_free(&file->stat_metadata);
  file->event_metadata = file->stat_metadata = (vr_map){0};
  vr_arena_reset(&file->plane_arena);
  for (vr_pb_message field = open_message(file, plane); next_field(file, &field);) {
    if (field.tag == PLANE_EVENT_METADATA) add_metadata(file, &file->event_metadata, vr_pb_bytes(&field));
    if (field.tag == PLANE_STAT_METADATA) add_metadata(file, &file->stat_metadata, vr_pb_bytes(&field));
  }
  clear_stats(file);
  for (vr_pb_message field = open_message(file, plane); next_field(file, &field);)
    if (field.tag == PLANE_STAT) add_stat(file, vr_pb_bytes(&field));
}

static vr_text text_stat(const profile *file, const char *key) {
  vr_value value = vr_record_member(stats_of(file), key);
  return value.kind == VR_TEXT ? vr_text_of(value) : VR_TEXT_OF("");
}

static vr_value integer_stat(const profile *file, const char *key) {
  vr_value number;
  return vr_parse_number(text_stat(file, key), &number) && vr_is_integer(number) ? number : vr_missing();
}

// `event` comes with its plane and its line.
static void read_event(profile *file, vr_text bytes, vr_xla_event event, vr_wide line_start) {
  enum { PS_PER_NS = 1000 };
  const metadata *named = look_up(file, &file->event_metadata, number_field(file, bytes, ID), bytes);
  if (!named) return;
  clear_stats(file);
  // The profiler's JSON names an event in the same way.
  event.name = named->display_name.len ? named->display_name : named->name;
  if (named->display_name.len) put_stat(file, VR_TEXT_OF("long_name"), named->name);
  if (named->stats.count > MOST_STATS) fail(file, bytes, "an event or a plane has more than 1024 stats");
  for (size_t i = 0; i < named->stats.count && !file->failed; i++)
    add_stat(file, named->stats.items[i]);
  vr_wide offset = 0, duration = 0;
  for (vr_pb_message field = open_message(file, bytes); next_field(file, &field);) {
    if (field.tag == EVENT_OFFSET_PS) offset = (int64_t)field.number;
    if (field.tag == EVENT_DURATION_PS) duration = (int64_t)field.number;
    if (field.tag == EVENT_STAT) add_stat(file, vr_pb_bytes(&field));
    if (field.tag == EVENT_OCCURRENCES) fail(file, bytes, "the profile has totals in place of timed events");
  }
  vr_wide start = line_start + offset / PS_PER_NS, end = line_start + (offset + duration) / PS_PER_NS;
  if (start != (int64_t)start || end != (int64_t)end)
    fail(file, bytes, "the event's time does not fit 64 bits of nanoseconds");
  if (file->failed) return;
  event.start = (int64_t)start;
  event.end = (int64_t)end;
  event.stats = stats_of(file);
  event.offset = offset_of(file, bytes);
  const char *stat = vr_xla_send(&file->rows, &event);
  if (stat) fail(file, bytes, vr_text_format(&file->event_arena, "the event's `%s` is malformed", stat).ptr);
}

static void send_thread(const profile *file, vr_text line, int64_t id, vr_text name) {
  vr_sink *sink = file->rows.sink;
  vr_value *row = vr_sink_row(sink, VR_T_THREADS);
  row[VR_F_PID] = file->rows.pid;
  row[VR_F_TID] = vr_int(id);
  row[VR_F_NAME] = vr_sink_name_if_any(sink, name);
  vr_sink_emit(sink, VR_T_THREADS, "byte", (int64_t)offset_of(file, line));
}

static void read_line(profile *file, vr_text line, int64_t plane) {
  vr_text name = bytes_field(file, line, NAME);
  if (plane != VR_XLA_HOST && !vr_xla_is_stream(name)) return;
  // The profiler's JSON has only the low half of an id, and the two formats should agree.
  uint64_t display_id = number_field(file, line, LINE_DISPLAY_ID);
  vr_xla_event event = {.plane = plane,
                        .line = (uint32_t)(display_id ? display_id : number_field(file, line, ID))};
  // Recent writers count from the start of profiling. The epoch lets the times of several hosts be compared.
  vr_wide start = (int64_t)number_field(file, line, LINE_START_NS);
  if (start < file->epoch / 2) start += file->epoch;
  if (plane == VR_XLA_HOST) send_thread(file, line, event.line, name);
  for (vr_pb_message field = open_message(file, line); next_field(file, &field);)
    if (field.tag == LINE_EVENT) read_event(file, vr_pb_bytes(&field), event, start);
}

// AMD's GPUs have a compute capability too, but it does not tell gfx908 from gfx90a.
static void send_device(profile *file, vr_text plane, int64_t index) {
  vr_sink *sink = file->rows.sink;
  vr_value major = integer_stat(file, "compute_cap_major"), minor = integer_stat(file, "compute_cap_minor");
  vr_text name = text_stat(file, "gpu_device_name");
  bool has_arch = vr_text_is(text_stat(file, "device_vendor"), "Nvidia") && !vr_is_absent(major);
  vr_value *row = vr_sink_row(sink, VR_T_DEVICES);
  row[VR_F_INDEX] = vr_int(index);
  row[VR_F_KIND] = vr_literal("gpu");
  row[VR_F_NAME] = vr_sink_name_if_any(sink, name);
  if (has_arch)
    row[VR_F_ARCH] =
        vr_sink_name(sink, vr_text_format(&file->event_arena, "sm_%" PRId64 "%" PRId64, major.i, minor.i));
  vr_sink_emit(sink, VR_T_DEVICES, "byte", (int64_t)offset_of(file, plane));
  vr_sink_carries(sink, VR_T_DEVICES,
                  VR_F(INDEX) | VR_F(KIND) | (name.len ? VR_F(NAME) : 0) | (has_arch ? VR_F(ARCH) : 0));
}

static void read_plane(profile *file, vr_text plane) {
  int64_t index = vr_xla_plane(bytes_field(file, plane, NAME));
  if (index == VR_XLA_OTHER_PLANE) return;
  enter_plane(file, plane);
  if (index != VR_XLA_HOST) send_device(file, plane, index);
  for (vr_pb_message field = open_message(file, plane); next_field(file, &field);)
    if (field.tag == PLANE_LINE) read_line(file, vr_pb_bytes(&field), index);
}

// Notes what a plane says about the whole profile.
static void note_plane(profile *file, vr_text plane) {
  vr_text name = bytes_field(file, plane, NAME);
  bool is_environment = vr_text_is(name, "Task Environment");
  if (vr_xla_plane(name) == VR_XLA_OTHER_PLANE && !is_environment && !vr_text_is(name, "/host:metadata"))
    return;
  enter_plane(file, plane);
  file->rows.pid = vr_value_or(file->rows.pid, integer_stat(file, "process_id"));
  file->rows.is_amd |= vr_text_is(text_stat(file, "device_vendor"), "AMD");
  file->is_recent |= is_environment || !vr_is_absent(file->rows.pid);
  if (is_environment) file->epoch = integer_stat(file, "profile_start_time").i;
}

static void read_profile(profile *file) {
  bool has_hostname = false;
  for (vr_pb_message field = open_message(file, file->bytes); next_field(file, &field);) {
    if (field.tag == SPACE_PLANE) note_plane(file, vr_pb_bytes(&field));
    if (field.tag == SPACE_WARNING && vr_text_contains(vr_pb_bytes(&field), "events dropped"))
      fail(
          file, vr_pb_bytes(&field),
          "the trace is incomplete, since XLA's profiler reports that it dropped events; record fewer steps");
    // A machine that crashes can leave zeroes in place of the end of the name.
    has_hostname |= field.tag == SPACE_HOSTNAME && field.at[-1] != 0;
  }
  if (file->is_recent && !has_hostname)
    fail(file, vr_text_slice(file->bytes, file->bytes.len, file->bytes.len),
         "the profile is cut short, since it does not end with its host's name");
  for (vr_pb_message field = open_message(file, file->bytes); next_field(file, &field);)
    if (field.tag == SPACE_PLANE) read_plane(file, vr_pb_bytes(&field));
  vr_xla_declare(&file->rows);
}

static bool read_whole(const vr_input *input, vr_buffer *whole, vr_error *error) {
  char piece[16 << 10];
  vr_stream *stream = vr_stream_open(input, VR_STREAM_BYTES, error);
  bool ok = stream != NULL;
  for (size_t got = sizeof piece; ok && got == sizeof piece;) {
    ok = vr_stream_read(stream, piece, sizeof piece, &got, error);
    if (ok) vr_buffer_add(whole, (vr_text){piece, got});
    if (whole->len > INT32_MAX)
      ok = VR_FAIL(error, "%s: it is larger than 2 GiB, which no protocol buffer can be", input->shown);
  }
  vr_stream_close(stream);
  return ok;
}

static vr_read_status scan(const vr_input *input, vr_sink *sink, vr_error *error) {
  vr_buffer whole = {0};
  profile file = {.input = input, .error = error, .rows = {.sink = sink, .pid = vr_missing()}};
  file.failed = !read_whole(input, &whole, error);
  file.bytes = vr_buffer_text(&whole);
  if (!file.failed) read_profile(&file);
  free(file.stats.items);
  vr_map_free(&file.event_metadata);
  vr_map_free(&file.stat_metadata);
  vr_arena_free(&file.plane_arena);
  vr_arena_free(&file.event_arena);
  vr_buffer_free(&whole);
  return file.failed ? VR_READ_DAMAGED : VR_READ_OK;
}

// The format has no magic number, but it begins with a plane, and that with its id and its name.
static bool recognise(const vr_input *input, const vr_head *head) {
  (void)input;
  bool malformed = false;
  vr_pb_message field = vr_pb_open(head->bytes, &malformed);
  uint64_t tag = 0, length = 0;
  if (!vr_pb_varint(&field, &tag) || tag != SPACE_PLANE || !vr_pb_varint(&field, &length)) return false;
  if (!vr_pb_next(&field) || (field.tag == ID && !vr_pb_next(&field)) || field.tag != NAME) return false;
  vr_text name = vr_pb_bytes(&field);
  return vr_text_starts(name, "/host:") || vr_text_starts(name, "/device:") ||
         vr_text_starts(name, "#Chip") || vr_text_is(name, "Task Environment");
}

static bool promises(vr_text name) {
  return vr_text_ends(name, ".xplane.pb");
}

const vr_reader vr_xplane_reader = {
    .name = "XPlane",
    .format = VR_FORMAT_XPLANE,
    .recognise = recognise,
    .promises = promises,
    .scan = scan,
};
