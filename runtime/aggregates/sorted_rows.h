// The two kinds of accumulator that keep something of every row, and so need a sorter to bound their memory:
// the numbers of a percentile, and the *sequence* of rows that `prev` and `gap` go through.
//
// Most accumulators have neither, so a sorter is made when it is first added to, and NULL is an empty one.
#ifndef VR_AGGREGATES_SORTED_ROWS_H
#define VR_AGGREGATES_SORTED_ROWS_H

#include "runtime/aggregates/accumulator.h"

// The number must be finite.
void vr_add_to_numbers(vr_sorter **numbers, vr_spill *spill, vr_value number);
// The row's value is the list of its cells.
void vr_add_to_sequence(vr_sorter **sequence, vr_spill *spill, const vr_entry *row);

// Finishes the sorter. The caller closes the cursor.
vr_cursor vr_open_sorted(vr_sorter *sorter);
// The number at a place in ascending order, exactly but without its unit. 0 if it was lost.
vr_value vr_number_at(vr_cursor *numbers, size_t place);
// Makes in the arena the row at a place, by process and then by start. False after the last.
bool vr_row_at(vr_cursor *sequence, size_t place, vr_arena *arena, vr_entry *row);

void vr_copy_sorted(vr_sorter **to, vr_sorter *from);
void vr_move_sorted(vr_sorter **to, vr_sorter **from);
void vr_free_sorted(vr_sorter **sorter);

#endif
