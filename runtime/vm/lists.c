// The instructions that build and examine lists, records and texts.
#include "runtime/vm/lists.h"

#include "base/utf8.h"
#include "model/print.h"
#include "pack/operators.h"
#include "runtime/vm/costs.h"

vr_value vr_gather(vr_arena *arena, vr_opcode op, const vr_value *items, size_t count) {
  vr_value absent = vr_bool(false);
  size_t empties = 0;
  for (size_t i = 0; i < count; i++) {
    if (op == VR_OP_LIST || items[i].kind != VR_MISSING) absent = vr_worse(absent, items[i]);
    empties += items[i].kind == VR_EMPTY;
  }
  // If the whole list were empty, `allow empty` would excuse the check without looking at the other items.
  if (absent.kind == VR_EMPTY && empties < (op == VR_OP_RECORD ? count / 2 : count))
    return vr_absent(arena, VR_UNCHECKED, "one item among others is empty: %.*s",
                     VR_SHOW(vr_text_of(absent)));
  if (vr_is_absent(absent)) return absent;
  const vr_value *copy = vr_arena_copy(arena, items, count * sizeof *items);
  return op == VR_OP_RECORD ? vr_record(copy, count / 2) : vr_list(copy, count);
}

vr_value vr_index(vr_list_indexes *indexes, vr_budget *budget, vr_arena *arena, vr_value whole,
                  vr_value index) {
  if (vr_is_absent(whole) || vr_is_absent(index)) return vr_worse(whole, index);
  if (whole.kind == VR_RECORD) {
    if (index.kind != VR_TEXT) return vr_not_a(arena, index, "the key of a record");
    const vr_value *value = vr_find_key(indexes, budget, whole, vr_text_of(index));
    if (value && (value->kind != VR_MISSING || value->len)) return vr_part_of(whole, *value);
    vr_value missing = vr_textual(VR_MISSING, vr_text_of(index));
    missing.flags = value ? value->flags & VR_UNQUOTED : 0;
    return missing;
  }
  if (whole.kind != VR_LIST || index.kind == VR_TEXT)
    return vr_not_a(arena, whole, index.kind == VR_TEXT ? "a record" : "a list");
  if (index.kind != VR_INT) return vr_not_a(arena, index, "a whole number");
  vr_wide at = vr_wide_of(index) + (vr_wide_of(index) < 0 ? whole.len : 0);
  if (at >= 0 && at < whole.len) return vr_part_of(whole, whole.items[at]);
  return vr_absent(arena, VR_MISSING, "item %s of a list of %u", vr_printed(arena, index, VR_PRINT_PLAIN).ptr,
                   whole.len);
}

// A value that is empty or faulty concerns only the rows that come to use it, so the entry keeps it for them.
vr_value vr_table_entry(vr_arena *arena, vr_value key, vr_value value) {
  if (value.kind == VR_PENDING || value.kind == VR_LEFT_OUT) return value;
  const vr_value pair[] = {key, value};
  return vr_list(vr_arena_copy(arena, pair, sizeof pair), VR_COUNT(pair));
}

// A stored pack may pass any list as a table, so an item that is no entry must match no key.
static int by_entry_key(const void *key, const void *item) {
  const vr_value *entry = item;
  return entry->kind == VR_LIST && entry->len == 2 ? vr_by_value(key, entry->items) : -1;
}

static vr_value value_for_key(vr_arena *arena, vr_value table, vr_value key) {
  if (vr_is_absent(table) || vr_is_absent(key)) return vr_worse(table, key);
  if (table.kind != VR_LIST) return vr_not_a(arena, table, "a list");
  const vr_value *entry = table.len ? bsearch(&key, table.items, table.len, sizeof key, by_entry_key) : NULL;
  // Only a row that an earlier join could not decide can be absent from the table.
  return entry ? entry->items[1]
               : vr_textual(VR_UNCHECKED, VR_TEXT_OF("the aggregate has no value for this row"));
}

vr_value vr_table_look_up(vr_arena *arena, vr_value table, vr_value key, bool is_shown) {
  vr_value value = value_for_key(arena, table, key);
  return is_shown ? vr_value_or(value, vr_missing()) : value;
}

// The parts of a message are the author's words and interpolated values in turn. Only the author may break a
// line, or a name in a trace could add lines of its own to a report.
vr_value vr_concatenate(vr_arena *arena, const vr_value *parts, size_t count, bool is_message) {
  vr_value absent = vr_bool(false);
  for (size_t i = 0; i < count; i++)
    if (!is_message || parts[i].kind == VR_PENDING) absent = vr_worse(absent, parts[i]);
  if (vr_is_absent(absent)) return absent;
  vr_buffer out = {0};
  for (size_t i = 0; i < count && out.len <= VR_MAX_LENGTH; i++)
    if (vr_is_absent(parts[i]) && parts[i].kind != VR_MISSING)
      vr_buffer_printf(&out, "(%.*s)", VR_SHOW(vr_text_of(parts[i])));
    else if (is_message && i % 2 && parts[i].kind == VR_TEXT && vr_text_contains(vr_text_of(parts[i]), "\n"))
      vr_utf8_printable(&out, vr_text_of(parts[i]));
    else
      vr_print(&out, parts[i], is_message && parts[i].kind != VR_TEXT ? VR_PRINT_BRIEF : VR_PRINT_PLAIN);
  vr_text text = vr_buffer_finish(&out, arena);
  return text.len > VR_MAX_LENGTH ? vr_absent(arena, VR_FAULT, "the text is too long") : vr_string(text);
}

// If they are not, says what the operation gives instead.
static bool are_lists(vr_arena *arena, vr_value a, vr_value b, vr_value *instead) {
  if (a.kind == VR_LIST && b.kind == VR_LIST) return true;
  *instead = vr_is_absent(a) || vr_is_absent(b) ? vr_worse(a, b)
                                                : vr_not_a(arena, a.kind == VR_LIST ? b : a, "a list");
  return false;
}

vr_value vr_includes(vr_list_indexes *indexes, vr_budget *budget, vr_arena *arena, vr_value list,
                     vr_value wanted, vr_buffer *remarks) {
  vr_value result = vr_bool(true);
  if (!are_lists(arena, list, wanted, &result)) return result;
  vr_value *lacking = VR_NEW_ARRAY(arena, vr_value, wanted.len);
  size_t lacks = 0;
  for (size_t i = 0; i < wanted.len && !budget->is_exceeded; i++) {
    vr_value item = wanted.items[i];
    vr_value found = vr_find_item(indexes, budget, arena, list, item);
    if (vr_is_false(found)) lacking[lacks++] = item;
    if (vr_is_absent(found)) result = vr_worse(result, found);
  }
  if (lacks == 0) return result;
  if (remarks)
    vr_buffer_printf(remarks, "it lacks %s\n",
                     vr_printed(arena, vr_list(lacking, lacks), VR_PRINT_BRIEF).ptr);
  return vr_bool(false);
}

vr_value vr_follows(vr_arena *arena, vr_value list, vr_value wanted, vr_buffer *remarks) {
  vr_value result = vr_bool(false);
  if (!are_lists(arena, list, wanted, &result)) return result;
  size_t found = 0;
  for (size_t i = 0; i < list.len && found < wanted.len; i++) {
    vr_value equal = vr_compare(arena, VR_OP_EQ, list.items[i], wanted.items[found]);
    if (vr_is_absent(equal)) result = vr_worse(result, equal);
    found += vr_is_true(equal);
  }
  if (found == wanted.len) return vr_bool(true);
  if (remarks && vr_is_false(result)) {
    vr_buffer_printf(remarks, "it lacks %s", vr_printed(arena, wanted.items[found], VR_PRINT_BRIEF).ptr);
    if (found)
      vr_buffer_printf(remarks, " after %s", vr_printed(arena, wanted.items[found - 1], VR_PRINT_BRIEF).ptr);
    vr_buffer_putc(remarks, '\n');
  }
  return result;
}
