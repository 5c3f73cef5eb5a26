// Extracts the kinds of values for a JSON report, and restores them when it is read.
#include "runtime/reports/types.h"

#include "model/record_index.h"

static bool needs_annotation(vr_kind kind) {
  return vr_time_power(kind) || kind == VR_SIZE || kind == VR_REGEX || (kind > VR_MISSING && kind < VR_BOOL);
}

static vr_value types_of_list(vr_arena *arena, vr_value list) {
  vr_value *types = VR_NEW_ARRAY(arena, vr_value, list.len);
  bool any = false;
  for (size_t i = 0; i < list.len; i++) {
    types[i] = vr_types_of(arena, list.items[i]);
    any |= !vr_is_absent(types[i]);
  }
  return any ? vr_list(types, list.len) : vr_missing();
}

static vr_value types_of_record(vr_arena *arena, vr_value record) {
  vr_value *pairs = VR_NEW_ARRAY(arena, vr_value, vr_item_count(record));
  size_t count = 0;
  vr_record_index index = {0};
  for (size_t i = 0; i < vr_item_count(record); i += 2) {
    vr_value type = vr_types_of(arena, record.items[i + 1]);
    // Of the values of a repeated key, JSON gets only the last.
    if (vr_is_absent(type) ||
        vr_record_look_up(&index, record, vr_text_of(record.items[i])) != &record.items[i + 1])
      continue;
    pairs[count++] = record.items[i];
    pairs[count++] = type;
  }
  vr_record_index_free(&index);
  return count ? vr_record(pairs, count / 2) : vr_missing();
}

vr_value vr_types_of(vr_arena *arena, vr_value value) {
  if (value.kind == VR_LIST) return types_of_list(arena, value);
  if (value.kind == VR_RECORD) return types_of_record(arena, value);
  return needs_annotation(value.kind) ? vr_string(vr_text_from(vr_kind_name(value.kind))) : vr_missing();
}

vr_value vr_as_whole(vr_value value) {
  bool is_whole =
      value.kind == VR_FLOAT && value.f >= -0x1p63 && value.f < 0x1p64 && value.f == (double)(vr_wide)value.f;
  return is_whole ? vr_integer(VR_INT, (vr_wide)value.f) : value;
}

// The text is a regex as a rule spells it.
static vr_value regex_of(vr_value literal) {
  const char *last = literal.len > 1 ? memrchr(literal.s + 1, '/', literal.len - 1) : NULL;
  if (!last) return literal;
  vr_value regex = vr_textual(VR_REGEX, (vr_text){literal.s + 1, (size_t)(last - literal.s) - 1});
  for (unsigned i = 0; i < 4; i++)
    if (memchr(last, "imsx"[i], (size_t)(literal.s + literal.len - last)))
      regex.flags |= (unsigned)VR_REGEX_I << i;
  return regex;
}

static vr_value with_kind(vr_value value, vr_kind kind) {
  if (kind == VR_REGEX) return value.kind == VR_TEXT ? regex_of(value) : value;
  if (kind < VR_BOOL) return vr_is_absent(value) ? vr_textual(kind, vr_text_from(vr_kind_name(kind))) : value;
  if (vr_time_power(kind) < 0) return vr_is_number(value) ? vr_real(kind, (double)vr_real_of(value)) : value;
  vr_value whole = vr_as_whole(value);
  return whole.kind == VR_INT ? vr_integer(kind, vr_wide_of(whole)) : value;
}

vr_value vr_with_types(vr_arena *arena, vr_value value, vr_value types) {
  if (types.kind == VR_TEXT) {
    for (vr_kind kind = 0; kind < VR_KIND_COUNT; kind++)
      if (needs_annotation(kind) && vr_text_is(vr_text_of(types), vr_kind_name(kind)))
        return with_kind(value, kind);
    return value;
  }
  size_t count = vr_item_count(value);
  if (types.kind != value.kind || count == 0) return value;
  vr_value *items = vr_arena_copy(arena, value.items, count * sizeof *items);
  for (size_t i = 0; value.kind == VR_LIST && i < count && i < types.len; i++)
    items[i] = vr_with_types(arena, items[i], types.items[i]);
  vr_record_index index = {0};
  for (size_t i = 0; value.kind == VR_RECORD && i < count; i += 2) {
    const vr_value *type = vr_record_look_up(&index, types, vr_text_of(items[i]));
    if (type) items[i + 1] = vr_with_types(arena, items[i + 1], *type);
  }
  vr_record_index_free(&index);
  value.items = items;
  return value;
}
