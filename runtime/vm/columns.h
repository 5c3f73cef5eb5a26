// A vectorised fast path, which evaluates a condition for a whole batch of rows, one column at a time.
//
// It handles only integers, bools, and whether a field equals a constant text. It gives up on any row that
// has something else, such as a missing value or an overflow, and the ordinary interpreter decides that row.
#ifndef VR_VM_COLUMNS_H
#define VR_VM_COLUMNS_H

#include "runtime/sink/names.h"
#include "runtime/vm/vm.h"

// Gives a VR_MEMO_ value for each of `count` rows, at most VR_BATCH_ROWS. The VM's captures and `row` must be
// set.
void vr_decide_by_columns(const vr_vm *vm, uint32_t program, const vr_batch *batch, const uint32_t *rows,
                          size_t count, uint8_t *truths);
// For `min`, or with `by_greater` for `max`: marks rows whose value is sure to be worse than another row's.
void vr_mark_beaten_rows(const vr_vm *vm, uint32_t program, const vr_batch *batch, const uint32_t *rows,
                         size_t count, bool by_greater, bool *is_beaten);
// Adds up the values that are whole numbers, and marks their rows. Returns their kind, or VR_MISSING if there
// are none.
vr_kind vr_sum_by_columns(const vr_vm *vm, uint32_t program, const vr_batch *batch, const uint32_t *rows,
                          size_t count, vr_wide *sum, bool *is_added);

#endif
