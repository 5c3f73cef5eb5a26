// Encodes and decodes the cells of the row cache.
#include "runtime/trace/cached_cells.h"

#include "runtime/sink/names.h"

enum { HEAD_BYTES = offsetof(vr_value, i) };

static bool is_scalar(vr_value value) {
  return value.kind == VR_BOOL || vr_is_number(value);
}

static bool has_items(vr_value value) {
  return value.kind == VR_LIST || value.kind == VR_RECORD;
}

static void write_tagged(vr_buffer *out, char tag, const void *bytes, size_t size) {
  vr_buffer_putc(out, tag);
  vr_buffer_add(out, (vr_text){bytes, size});
}

static void write_value(vr_buffer *out, vr_value value) {
  if (value.flags & VR_INTERNED) {
    write_tagged(out, VR_CELL_NAME, &value.i, sizeof value.i);
    return;
  }
  write_tagged(out, VR_CELL_WHOLE, &value, is_scalar(value) ? sizeof value : HEAD_BYTES);
  for (size_t i = 0; has_items(value) && i < vr_item_count(value); i++)
    write_value(out, value.items[i]);
  if (!is_scalar(value) && !has_items(value)) vr_buffer_add(out, (vr_text){value.s, value.len});
}

// A value that points into the sink's arena does not last until the next row, so it cannot be repeated.
static bool repeats(vr_value value, vr_value last) {
  return memcmp(&value, &last, HEAD_BYTES) == 0 &&
         (is_scalar(value) || (value.flags & VR_INTERNED) ? value.i == last.i : value.len == 0);
}

void vr_cells_write(vr_buffer *out, const vr_batch *batch, vr_field field) {
  size_t missing = 0;
  while (missing < batch->count && repeats(*vr_batch_cell(batch, missing, field), vr_missing()))
    missing++;
  vr_value last = vr_missing();
  for (size_t row = 0; missing < batch->count && row < batch->count; row++) {
    vr_value value = *vr_batch_cell(batch, row, field);
    int32_t step = 0;
    if (repeats(value, last))
      vr_buffer_putc(out, VR_CELL_SAME);
    else if (vr_is_integer(value) && value.kind == last.kind && !value.flags &&
             !__builtin_sub_overflow(value.i, last.i, &step))
      write_tagged(out, VR_CELL_NEAR, &step, sizeof step);
    else
      write_value(out, value);
    last = value;
  }
}

static void take(const char **at, void *into, size_t size) {
  memcpy(into, *at, size);
  *at += size;
}

// Returns the next value without copying anything. The items of a list or record are left to be read.
static vr_value take_head(const char **at) {
  vr_value value = {0};
  if (*(*at)++ == VR_CELL_NAME) {
    take(at, &value.i, sizeof value.i);
    return vr_interned(vr_name_of(value));
  }
  take(at, &value, HEAD_BYTES);
  if (is_scalar(value)) {
    take(at, &value.i, sizeof value.i);
  } else if (!has_items(value) && (value.len || value.kind != VR_MISSING)) {
    value.s = value.len ? *at : "";
    *at += value.len;
  }
  return value;
}

static void skip_value(const char **at) {
  vr_value value = take_head(at);
  for (size_t i = 0; has_items(value) && i < vr_item_count(value); i++)
    skip_value(at);
}

static vr_value name_in_sink(vr_cell_reader *reader, vr_value cached) {
  VR_RESERVE(reader->names, (size_t)vr_name_id(cached) + 1);
  vr_value *known = &reader->names.items[vr_name_id(cached)];
  // The sink's table may be full, and then its copy of the name does not last.
  if (!(known->flags & VR_INTERNED)) *known = vr_sink_name(reader->sink, vr_text_of(cached));
  return *known;
}

static bool is_wanted(const vr_columns *keys, vr_value key) {
  for (size_t i = 0; i < keys->args.count; i++)
    if (vr_text_equal(keys->args.items[i], vr_text_of(key))) return true;
  return false;
}

static vr_value read_value(vr_cell_reader *reader, const char **at, const vr_columns *keys) {
  vr_value value = take_head(at);
  if (value.flags & VR_INTERNED) return name_in_sink(reader, value);
  if (is_scalar(value) || value.len == 0) return value;
  vr_arena *arena = vr_sink_arena(reader->sink);
  value.flags &= (uint16_t)~VR_LASTING;
  if (!has_items(value)) return vr_value_copy(arena, value);
  size_t count = vr_item_count(value), kept = 0;
  vr_value *items = NULL;
  for (size_t i = 0; i < count; i++) {
    const char *after_key = *at;
    if (keys && i % 2 == 0 && !is_wanted(keys, take_head(&after_key))) {
      *at = after_key;
      skip_value(at);
      i++;
      continue;
    }
    if (!items) items = vr_arena_alloc(arena, (count - i) * sizeof *items);
    items[kept++] = read_value(reader, at, NULL);
  }
  value.items = items;
  if (keys) value.len = (uint32_t)(kept / 2);
  return value;
}

vr_value vr_cells_read_other(vr_cell_reader *reader, vr_cell_cursor *cursor) {
  return read_value(reader, &cursor->at, cursor->keys);
}
