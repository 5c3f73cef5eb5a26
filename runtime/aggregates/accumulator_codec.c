// Serialises an accumulator, so that another MPI rank of the same program can merge it.
#include "runtime/aggregates/sorted_rows.h"

static void encode_bytes(vr_buffer *out, const void *bytes, size_t size) {
  vr_encode_value(out, vr_string((vr_text){bytes, bytes ? size : 0}));
}

// NULL, unless there are `size` of them.
static void *decode_bytes(vr_decoder *in, vr_arena *arena, size_t size) {
  vr_value bytes = vr_decode_value(in, arena);
  return bytes.kind == VR_TEXT && bytes.len == size ? vr_arena_copy(arena, bytes.s, size) : NULL;
}

static void encode_entry(vr_buffer *out, const vr_entry *entry) {
  const vr_row_key *key = &entry->key;
  const uint64_t parts[] = {(uint64_t)key->start, (uint64_t)key->record, key->process, key->file, key->tie};
  for (size_t i = 0; i < VR_COUNT(parts); i++)
    vr_encode_varint(out, parts[i]);
  vr_encode_value(out, vr_string(vr_text_from(key->noun ? key->noun : "")));
  vr_encode_value(out, entry->value);
}

// There are few nouns, and each must outlast the message.
static const char *intern_noun(vr_nouns *nouns, vr_text noun) {
  for (size_t i = 0; i < nouns->list.count; i++)
    if (vr_text_is(noun, nouns->list.items[i])) return nouns->list.items[i];
  VR_PUSH(nouns->list, vr_text_copy(&nouns->arena, noun).ptr);
  return nouns->list.items[nouns->list.count - 1];
}

static vr_entry decode_entry(vr_decoder *in, vr_arena *arena, vr_nouns *nouns) {
  vr_entry entry;
  entry.key.start = (int64_t)vr_decode_varint(in);
  entry.key.record = (int64_t)vr_decode_varint(in);
  entry.key.process = (uint32_t)vr_decode_varint(in);
  entry.key.file = (uint32_t)vr_decode_varint(in);
  entry.key.tie = vr_decode_varint(in);
  entry.key.noun = intern_noun(nouns, vr_text_of(vr_decode_value(in, arena)));
  entry.value = vr_decode_value(in, arena);
  return entry;
}

// The sorted numbers are sent as values, and the rows of a sequence as entries. Merging sorts them again.
static void encode_values(vr_buffer *out, const vr_accumulator_state *kept) {
  vr_cursor numbers = vr_open_sorted(kept->numbers);
  vr_encode_varint(out, kept->values.count + numbers.sorter->count);
  for (size_t i = 0; i < kept->values.count; i++)
    vr_encode_value(out, kept->values.items[i]);
  for (size_t i = 0; i < numbers.sorter->count; i++)
    vr_encode_value(out, vr_number_at(&numbers, i));
  vr_cursor_close(&numbers);
}

static void encode_entries(vr_buffer *out, const vr_accumulator_state *kept) {
  vr_cursor rows = vr_open_sorted(kept->sequence);
  vr_encode_varint(out, kept->entries.count + rows.sorter->count);
  for (size_t i = 0; i < kept->entries.count; i++)
    encode_entry(out, &kept->entries.items[i]);
  vr_arena arena = {0};
  vr_entry row;
  for (size_t i = 0; vr_row_at(&rows, i, &arena, &row); i++) {
    encode_entry(out, &row);
    vr_arena_reset(&arena);
  }
  vr_arena_free(&arena);
  vr_cursor_close(&rows);
}

void vr_accumulator_encode(vr_buffer *out, const vr_accumulator *accumulator) {
  const vr_accumulator_state *kept = accumulator->kept;
  const uint64_t parts[] = {(uint64_t)((__uint128_t)accumulator->integers >> 64U),
                            (uint64_t)accumulator->integers,
                            accumulator->rows,
                            accumulator->offenders,
                            accumulator->kinds,
                            kept != NULL};
  for (size_t i = 0; i < VR_COUNT(parts); i++)
    vr_encode_varint(out, parts[i]);
  if (!kept) return;
  encode_bytes(out, kept->reals, sizeof(vr_exact));
  encode_bytes(out, kept->squares, sizeof(vr_exact));
  encode_values(out, kept);
  vr_encode_value(
      out, (vr_value){.kind = VR_RANGES, .len = (uint32_t)kept->ranges.count, .ranges = kept->ranges.items});
  encode_entries(out, kept);
  for (unsigned kind = 0; kind < VR_PROBLEM_COUNT; kind++) {
    const vr_problem *problem = vr_accumulator_problem_of(accumulator, kind);
    vr_encode_varint(out, problem ? problem->rows : 0);
    if (problem) encode_entry(out, &problem->first);
  }
}

// What it points to is the arena's, so it must not be freed.
static vr_accumulator_state decode_state(vr_decoder *in, vr_arena *arena, vr_nouns *nouns) {
  vr_accumulator_state kept = {.reals = decode_bytes(in, arena, sizeof(vr_exact))};
  kept.squares = decode_bytes(in, arena, sizeof(vr_exact));
  for (size_t left = vr_decode_varint(in); left && !in->failed; left--)
    VR_APPEND(arena, kept.values, vr_decode_value(in, arena));
  vr_value ranges = vr_decode_value(in, arena);
  kept.ranges.items = (vr_range *)ranges.ranges;
  kept.ranges.count = ranges.kind == VR_RANGES ? ranges.len : 0;
  size_t count = vr_decode_varint(in);
  in->failed |= count > (size_t)(in->end - in->at);
  kept.entries.items = VR_NEW_ARRAY(arena, vr_entry, in->failed ? 0 : count);
  while (kept.entries.count < count && !in->failed)
    kept.entries.items[kept.entries.count++] = decode_entry(in, arena, nouns);
  kept.problems = VR_NEW_ARRAY(arena, vr_problem, VR_PROBLEM_COUNT);
  for (unsigned kind = 0; kind < VR_PROBLEM_COUNT; kind++) {
    kept.problems[kind].rows = vr_decode_varint(in);
    if (kept.problems[kind].rows) kept.problems[kind].first = decode_entry(in, arena, nouns);
  }
  return kept;
}

void vr_accumulator_merge_encoded(vr_accumulator *accumulator, const vr_aggregation *how, vr_decoder *in,
                                  vr_arena *scratch, vr_nouns *nouns) {
  vr_arena mark = *scratch;
  __uint128_t high = vr_decode_varint(in);
  vr_accumulator other = {.integers = (vr_wide)(high << 64U | vr_decode_varint(in))};
  other.rows = vr_decode_varint(in);
  other.offenders = vr_decode_varint(in);
  other.kinds = (uint32_t)vr_decode_varint(in);
  vr_accumulator_state kept;
  if (vr_decode_varint(in)) {
    kept = decode_state(in, scratch, nouns);
    other.kept = &kept;
  }
  if (!in->failed) vr_accumulator_add(accumulator, &other, how);
  vr_arena_rewind(scratch, mark);
}
