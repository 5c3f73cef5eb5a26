// Turns numbers and rows into a sorter's records, and back.
#include "runtime/aggregates/sorted_rows.h"

#include "model/stash.h"

// A double cannot hold every 64-bit integer, so a number's key is the nearest double and what remains.
enum { NEAREST, REMAINDER, NUMBER_WORDS };
// The last two words of a row's key are there only to be read back.
enum { PROCESS, START, FILE_NUMBER, RECORD, TIE, NOUN, CELLS, ROW_WORDS };

static vr_sorter *made(vr_sorter **sorter, vr_spill *spill, size_t key_words) {
  if (*sorter) return *sorter;
  *sorter = vr_alloc(1, sizeof **sorter);
  **sorter = (vr_sorter){.spill = spill, .key_words = key_words};
  return *sorter;
}

// A double's bits sort as it does, once the negative ones are turned round. Doing it again undoes it.
static int64_t turn_negatives(int64_t bits) {
  return bits < 0 ? INT64_MIN - bits : bits;
}

void vr_add_to_numbers(vr_sorter **numbers, vr_spill *spill, vr_value number) {
  const int64_t always_exact = 1LL << 53U;
  bool is_small = !(number.flags & VR_ABOVE_INT64) && number.i > -always_exact && number.i < always_exact;
  vr_value nearest =
      vr_is_real(number) ? number : vr_float(is_small ? (double)number.i : (double)vr_wide_of(number));
  int64_t remainder = vr_is_real(number) || is_small ? 0 : (int64_t)(vr_wide_of(number) - (vr_wide)nearest.f);
  const int64_t key[NUMBER_WORDS] = {turn_negatives(nearest.i), remainder};
  vr_sorter_add(made(numbers, spill, NUMBER_WORDS), key, (vr_text){0});
}

vr_value vr_number_at(vr_cursor *numbers, size_t place) {
  const int64_t *key = vr_cursor_read(numbers, place, NULL);
  if (!key) return vr_int(0);
  vr_value nearest = {.kind = VR_FLOAT, .i = turn_negatives(key[NEAREST])};
  return key[REMAINDER] ? vr_integer(VR_INT, (vr_wide)nearest.f + key[REMAINDER]) : nearest;
}

void vr_add_to_sequence(vr_sorter **sequence, vr_spill *spill, const vr_entry *row) {
  const vr_row_key *at = &row->key;
  int64_t key[ROW_WORDS] = {at->process,      at->start, at->file,      at->record,
                            (int64_t)at->tie, 0,         row->value.len};
  memcpy(&key[NOUN], (const void *)&at->noun, sizeof at->noun);
  vr_buffer cells = {0};
  // Room for most rows saves growing the buffer cell by cell.
  cells.data = vr_grow(NULL, &cells.capacity, 256, 1);
  vr_stash(&cells, row->value.items, row->value.len);
  vr_sorter_add(made(sequence, spill, ROW_WORDS), key, vr_buffer_text(&cells));
  vr_buffer_free(&cells);
}

bool vr_row_at(vr_cursor *sequence, size_t place, vr_arena *arena, vr_entry *row) {
  vr_text bytes;
  const int64_t *key = vr_cursor_read(sequence, place, &bytes);
  if (!key) return false;
  vr_value *cells = vr_arena_alloc(arena, (size_t)key[CELLS] * sizeof *cells);
  vr_unstash(bytes.ptr, cells, (size_t)key[CELLS], arena);
  *row = (vr_entry){
      {key[START], key[RECORD], NULL, (uint32_t)key[PROCESS], (uint32_t)key[FILE_NUMBER], (uint64_t)key[TIE]},
      vr_list(cells, (size_t)key[CELLS])};
  memcpy((void *)&row->key.noun, &key[NOUN], sizeof row->key.noun);
  return true;
}

vr_cursor vr_open_sorted(vr_sorter *sorter) {
  static const vr_sorter empty = {0};
  if (sorter) vr_sorter_finish(sorter);
  return (vr_cursor){.sorter = sorter ? sorter : &empty};
}

void vr_copy_sorted(vr_sorter **to, vr_sorter *from) {
  if (!from) return;
  vr_cursor cursor = vr_open_sorted(from);
  vr_text bytes;
  const int64_t *key = NULL;
  for (size_t place = 0; (key = vr_cursor_read(&cursor, place, &bytes)); place++)
    vr_sorter_add(made(to, from->spill, from->key_words), key, bytes);
  vr_cursor_close(&cursor);
}

void vr_move_sorted(vr_sorter **to, vr_sorter **from) {
  if (*from) vr_sorter_merge(made(to, (*from)->spill, (*from)->key_words), *from);
  vr_free_sorted(from);
}

void vr_free_sorted(vr_sorter **sorter) {
  if (*sorter) vr_sorter_free(*sorter);
  free(*sorter);
  *sorter = NULL;
}
