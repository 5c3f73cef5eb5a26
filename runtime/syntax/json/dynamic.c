// Reads any JSON value as a dynamic value of the language, without recursion.
#include "base/utf8.h"
#include "runtime/syntax/json/json.h"

// The value may yet go inside a row's record, and that inside a list.
enum { MAX_DEPTH = VR_MAX_VALUE_DEPTH - 4 };
// Room for this many spares most values from growing their array.
enum { USUAL_ITEMS = 16 };

typedef struct {
  size_t first; // where its items start among the pending ones
  bool is_object;
} container;

typedef struct {
  vr_json *json;
  vr_arena *arena;
  const char *hidden;
  VR_ARRAY(vr_value) pending; // the items of the open containers
  container *open;
  size_t depth;
} builder;

static vr_value copy_text(vr_arena *arena, vr_text text) {
  if (vr_utf8_valid_prefix(text) == text.len) return vr_string(vr_text_copy(arena, text));
  vr_buffer repaired = {0};
  vr_utf8_repair(&repaired, text);
  return vr_string(vr_buffer_finish(&repaired, arena));
}

static vr_value read_scalar(vr_json *json, vr_arena *arena) {
  vr_json_type type = vr_json_peek(json);
  vr_value value = vr_missing();
  if (type == VR_JSON_NULL)
    vr_json_skip(json);
  else
    value = copy_text(arena, vr_json_scalar_text(json));
  if (type != VR_JSON_STRING) value.flags |= VR_UNQUOTED;
  return value;
}

// Reads a scalar, or opens a container.
static void begin_value(builder *b) {
  vr_json_type type = vr_json_peek(b->json);
  if (type < VR_JSON_ARRAY) {
    VR_PUSH(b->pending, read_scalar(b->json, b->arena));
  } else if (b->depth == MAX_DEPTH) {
    vr_json_fail(b->json, vr_json_offset(b->json),
                 "a value nests more than %d deep, which is too deep for a field", MAX_DEPTH);
  } else {
    b->open[b->depth++] = (container){b->pending.count, type == VR_JSON_OBJECT};
    if (type == VR_JSON_OBJECT)
      vr_json_enter_object(b->json);
    else
      vr_json_enter_array(b->json);
  }
}

// Moves to the next value of the innermost container, if it has one.
static bool advance(builder *b) {
  if (!b->open[b->depth - 1].is_object) return vr_json_next_item(b->json);
  for (vr_text key; vr_json_next_key(b->json, &key); vr_json_skip(b->json)) {
    if (b->hidden && vr_text_is(key, b->hidden)) continue;
    VR_PUSH(b->pending, copy_text(b->arena, key));
    return true;
  }
  return false;
}

static void close_container(builder *b) {
  container closed = b->open[--b->depth];
  size_t count = b->pending.count - closed.first;
  const vr_value *items =
      count ? vr_arena_copy(b->arena, b->pending.items + closed.first, count * sizeof *items) : NULL;
  b->pending.count = closed.first;
  VR_PUSH(b->pending, closed.is_object ? vr_record(items, count / 2) : vr_list(items, count));
}

vr_value vr_json_value(vr_json *json, vr_arena *arena, const char *hidden) {
  if (vr_json_peek(json) < VR_JSON_ARRAY) return read_scalar(json, arena);
  container open[MAX_DEPTH];
  builder b = {.json = json, .arena = arena, .hidden = hidden, .open = open};
  VR_RESERVE(b.pending, USUAL_ITEMS);
  begin_value(&b);
  while (b.depth > 0) {
    if (advance(&b))
      begin_value(&b);
    else
      close_container(&b);
  }
  vr_value value = json->failed || !b.pending.count ? vr_missing() : b.pending.items[0];
  free(b.pending.items);
  return value;
}
