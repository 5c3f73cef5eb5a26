// Makes `trace->event` from a decoded packet, by looking up its interned strings and its track.
#include "runtime/readers/perfetto/trace.h"

#include <inttypes.h>
#include <math.h>

enum { MAX_ANNOTATION_DEPTH = 32, LONGEST_KEY = 4096, LONGEST_EVENT_MIB = 64 };

// In a buffer of args, each is stored as this header, then its key, then its text if it has one.
typedef struct {
  vr_value value;
  size_t key_length;
} arg_header;

static void add_arg(vr_buffer *args, vr_text key, vr_value value) {
  arg_header header = {value, key.len};
  vr_buffer_add(args, (vr_text){(const char *)&header, sizeof header});
  vr_buffer_add(args, key);
  if (value.kind == VR_TEXT) vr_buffer_add(args, vr_text_of(value));
}

bool vr_pf_next_arg(vr_text *args, vr_text *key, vr_value *value) {
  if (args->len == 0) return false;
  arg_header header;
  memcpy(&header, args->ptr, sizeof header);
  *key = (vr_text){args->ptr + sizeof header, header.key_length};
  *value = header.value;
  if (value->kind == VR_TEXT) value->s = key->ptr + key->len;
  *args = vr_text_slice(*args, sizeof header + key->len + value->len, args->len);
  return true;
}

// rocprof-sys writes "(64,2,1)", and `rocpd convert` writes "128 (x=64, y=2, z=1)". rocprofv3 writes only the
// product, which fills no field.
static void parse_dimensions(vr_pf_known_values *known_values, vr_pf_key key_id, vr_text text) {
  uint64_t sizes[3] = {0};
  size_t at = 0;
  while (at < text.len && (vr_is_digit(text.ptr[at]) || text.ptr[at] == ' '))
    at++;
  for (unsigned axis = 0; axis < 3; axis++) {
    if (at == text.len || text.ptr[at++] != (axis ? ',' : '(')) return;
    if (at < text.len && text.ptr[at] == ' ') at++;
    if (at + 1 < text.len && text.ptr[at] == "xyz"[axis] && text.ptr[at + 1] == '=') at += 2;
    size_t start = at;
    for (; at < text.len && vr_is_digit(text.ptr[at]) && sizes[axis] <= UINT32_MAX; at++)
      sizes[axis] = sizes[axis] * 10 + (uint64_t)(text.ptr[at] - '0');
    if (at == start) return;
  }
  if (at + 1 != text.len || text.ptr[at] != ')') return;
  memcpy(&known_values->numbers[key_id], sizes, sizeof sizes);
  known_values->present |= 7U << key_id;
}

// Only numbers count for most keys, because a call's own argument may have the same name, such as `queue`.
// Those arguments are always text.
static inline void add_known_value(vr_pf_known_values *known_values, vr_pf_key key_id,
                                   const vr_value *value) {
  if (key_id == VR_PF_WORKGROUP || key_id == VR_PF_GRID) {
    if (value->kind == VR_TEXT) parse_dimensions(known_values, key_id, vr_text_of(*value));
  } else if (key_id == VR_PF_RETVAL || key_id == VR_PF_AGENT_TYPE ||
             (value->kind == VR_INT && vr_wide_of(*value) >= 0)) {
    known_values->numbers[key_id] = (uint64_t)value->i;
    known_values->present |= 1U << key_id;
  }
}

__attribute__((cold)) static const vr_pf_interned *
fail_for_id(vr_pf_trace *trace, const vr_pf_sequence *sequence, vr_pf_table table, uint64_t iid) {
  static const vr_pf_interned none = {.key_id = VR_PF_HIDDEN};
  const char *what = table == VR_PF_NAMES ? "name" : "annotation";
  vr_pf_fail(trace, "sequence %" PRIu64 " has no interned %s with the id %" PRIu64, sequence->id,
             table == VR_PF_CATEGORIES ? "category" : what, iid);
  return &none;
}

// An unknown id is damage, and gives an empty string.
static inline const vr_pf_interned *find_interned(vr_pf_trace *trace, const vr_pf_sequence *sequence,
                                                  vr_pf_table table, uint64_t iid) {
  const vr_pf_interned *interned = vr_map_find_id(&sequence->strings[table], iid);
  return interned ? interned : fail_for_id(trace, sequence, table, iid);
}

static inline vr_text text_of(vr_pf_trace *trace, const vr_pf_sequence *sequence, vr_pf_table table,
                              vr_pf_string string) {
  return string.ptr ? (vr_text){string.ptr, string.number}
                    : find_interned(trace, sequence, table, string.number)->text;
}

static inline vr_pf_interned key_of(vr_pf_trace *trace, const vr_pf_sequence *sequence,
                                    const vr_pf_annotation *annotation) {
  if (annotation->key.ptr)
    return (vr_pf_interned){{annotation->key.ptr, annotation->key.number}, annotation->key_id};
  return *find_interned(trace, sequence, VR_PF_KEYS, annotation->key.number);
}

// Returns the annotation's own value, or else `interned` once it has been filled in.
static inline const vr_value *value_of(vr_pf_trace *trace, const vr_pf_sequence *sequence,
                                       const vr_pf_annotation *annotation, vr_value *interned) {
  if (!annotation->has_interned_value) return &annotation->value;
  *interned = vr_string(find_interned(trace, sequence, VR_PF_STRINGS, (uint64_t)annotation->value.i)->text);
  return interned;
}

// Limits the text of one event. A few bytes can refer to a long interned string many times over, which could
// exhaust memory. The text counts even if it is not kept, so that the error does not depend on the rules.
static inline void count_text(vr_pf_trace *trace, size_t length) {
  trace->event.text_size += length;
  if (trace->event.text_size > (size_t)LONGEST_EVENT_MIB << 20U)
    vr_pf_fail(trace, "the event's categories and annotations are longer than %d MiB", LONGEST_EVENT_MIB);
}

// Adds the annotation to the args. A pointer becomes hexadecimal text, as it is in the other formats.
static void keep_as_arg(vr_pf_event *event, vr_text key, vr_value value, bool is_pointer) {
  vr_buffer formatted = {0};
  if (is_pointer) vr_buffer_printf(&formatted, "0x%llx", (unsigned long long)value.i);
  if (value.kind == VR_FLOAT && !isfinite(value.f)) vr_buffer_printf(&formatted, "%g", value.f);
  if (!vr_is_absent(value))
    add_arg(&event->args, key, formatted.len ? vr_string(vr_buffer_text(&formatted)) : value);
  vr_buffer_free(&formatted);
}

// Dictionaries and arrays are flattened, to keys such as `a.b[0]`.
// NOLINTNEXTLINE(misc-no-recursion): the depth is bounded.
static void take_members(vr_pf_trace *trace, const vr_pf_sequence *sequence, vr_pb_message parent,
                         int depth) {
  vr_buffer *key = &trace->event.key;
  size_t prefix_length = key->len;
  if (depth > MAX_ANNOTATION_DEPTH || prefix_length > LONGEST_KEY)
    vr_pf_fail(trace, "an annotation is nested more than %d deep, or its path is longer than %d bytes",
               MAX_ANNOTATION_DEPTH, LONGEST_KEY);
  for (size_t index = 0; !trace->failed && vr_pb_next(&parent); key->len = prefix_length) {
    if (parent.tag != VR_PB_BYTES(11) && parent.tag != VR_PB_BYTES(12)) continue;
    vr_pf_annotation member;
    vr_pf_decode_annotation(vr_pb_inner(&parent), &member);
    vr_pf_interned name = key_of(trace, sequence, &member);
    vr_value interned;
    const vr_value *value = value_of(trace, sequence, &member, &interned);
    if (name.key_id == VR_PF_HIDDEN) continue;
    if (parent.tag == VR_PB_BYTES(11))
      vr_buffer_printf(key, ".%.*s", VR_SHOW(name.text));
    else
      vr_buffer_printf(key, "[%zu]", index++);
    count_text(trace, key->len + value->len);
    if (trace->keeps_args) keep_as_arg(&trace->event, vr_buffer_text(key), *value, member.is_pointer);
    if (member.members.len) take_members(trace, sequence, vr_pb_inner(&parent), depth + 1);
  }
}

static void take_annotation(vr_pf_trace *trace, const vr_pf_sequence *sequence,
                            const vr_pf_annotation *annotation) {
  vr_pf_event *event = &trace->event;
  vr_pf_interned key = key_of(trace, sequence, annotation);
  vr_value interned;
  const vr_value *value = value_of(trace, sequence, annotation, &interned);
  count_text(trace, key.text.len + value->len);
  if (key.key_id == VR_PF_HIDDEN || trace->failed) return;
  event->known_values.present |= 1U << VR_PF_BOOKKEEPING;
  if (key.key_id == VR_PF_PLAIN) event->known_values.present |= 1U << VR_PF_PLAIN;
  if (key.key_id < VR_PF_KEY_COUNT) add_known_value(&event->known_values, key.key_id, value);
  // A kernel's floating-point annotations are its hardware counters.
  if (trace->keeps_args || key.key_id == VR_PF_RETVAL || value->kind == VR_FLOAT)
    keep_as_arg(event, key.text, *value, annotation->is_pointer);
  if (!annotation->members.len) return;
  event->key.len = 0;
  vr_buffer_add(&event->key, key.text);
  take_members(trace, sequence, vr_pb_open(annotation->members, &trace->malformed), 1);
}

// Several categories are joined with commas.
static void add_category(vr_pf_trace *trace, vr_text category) {
  vr_pf_event *event = &trace->event;
  if (event->category.len) {
    count_text(trace, category.len + 1);
    if (trace->failed) return;
    if (event->categories.len == 0) vr_buffer_add(&event->categories, event->category);
    vr_buffer_putc(&event->categories, ',');
    vr_buffer_add(&event->categories, category);
    category = vr_buffer_text(&event->categories);
  }
  event->category = category;
}

void vr_pf_make_event(vr_pf_trace *trace, vr_pf_sequence *sequence, const vr_pf_packet *packet,
                      const vr_pf_batch *batch, uint64_t time) {
  const vr_pf_event_fields *fields = &packet->event;
  vr_pf_event *event = &trace->event;
  event->type = fields->type;
  event->value = fields->value;
  event->known_values.present = 0;
  event->args.len = event->categories.len = event->category.len = event->text_size = 0;
  event->time = time;
  event->sequence = (uint32_t)sequence->id;
  for (size_t i = 0; i < fields->category_count; i++)
    add_category(trace, text_of(trace, sequence, VR_PF_CATEGORIES,
                                batch->categories.items[fields->first_category + i]));
  event->name = text_of(trace, sequence, VR_PF_NAMES, fields->name);
  for (size_t i = 0; i < fields->annotation_count; i++)
    take_annotation(trace, sequence, &batch->annotations.items[fields->first_annotation + i]);
  if (fields->is_legacy && event->type == 0)
    vr_pf_fail(trace, "vrule does not read Chrome's legacy events; convert the trace with `traceconv json`");
  uint64_t uuid = sequence->track ? sequence->track : sequence->thread;
  if (fields->has_track) uuid = fields->track;
  // Most events are on the same track as the one before.
  vr_pf_track *track = event->track;
  if (!track || track->uuid != uuid || track->generation != trace->generation)
    track = event->track = vr_pf_track_of(trace, uuid);
  if (!track->has_events) track->writer = sequence->process ? sequence->process : trace->recording.latest;
  track->has_events = sequence->has_events = true;
  if (track->device >= 0 && vr_pf_has(&event->known_values, VR_PF_NODE))
    track->node = (int64_t)event->known_values.numbers[VR_PF_NODE];
}
