// Remembers what a row's program gave for each combination of names. A key such as
// `by [kind, split(op.name, "::")[0]]` is then computed a few hundred times, rather than for each of a
// million rows in each pass. Names are told apart by their addresses, which they keep for the whole run.
#ifndef VR_SCANNING_VALUE_MEMO_H
#define VR_SCANNING_VALUE_MEMO_H

#include "runtime/vm/vm.h"

// One thread's. A zeroed one is empty.
typedef struct {
  struct vr_memo_program *programs; // one for each of the pack's
  vr_map values;
  vr_arena arena;
} vr_value_memo;

// Gives what vr_vm_run() would on the VM's present row.
vr_value vr_run_with_memo(vr_value_memo *memo, vr_vm *vm, uint32_t program);
void vr_value_memo_free(vr_value_memo *memo);

#endif
