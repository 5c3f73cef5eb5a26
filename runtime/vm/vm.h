// The virtual machine: a stack interpreter for verified bytecode (pack/opcodes.h). A program goes in, with
// the row that it reads if it has one, and a value comes out. For `duration < 5ms`, the program is FIELD
// duration, CONST 5ms, LT.
//
// The VM only computes values. It passes queries and statements to its *host*, a callback that its owner
// supplies, so the same VM serves the compiler, the scan of rows, rules and workloads. Each thread has its
// own.
#ifndef VR_VM_VM_H
#define VR_VM_VM_H

#include "pack/pack.h"
#include "runtime/sink/batch.h"
#include "runtime/vm/cache.h"
#include "runtime/vm/costs.h"
#include "runtime/vm/patterns.h"

// Carries out an instruction that only a rule can hold: a query, RECORDED or a statement. `operands` are the
// values that it pops. Returns false to end the block, as a `skip` does.
typedef bool vr_host(void *context, const vr_instruction *instruction, const vr_value *operands,
                     vr_value *result);

// The row that a ROW program reads. The cell of a link, if not missing, is a list of the linked row's cells.
typedef struct {
  const vr_value *cells, *prev;
  const vr_layout *layout, *linked_layout;
  vr_table table;
  const vr_fields
      *left_out; // by table, the fields that read as left out since the format lacks them; or NULL
} vr_row;

// Set the first group of members, and leave the rest zero.
typedef struct vr_vm {
  const vr_pack *pack;
  const vr_value *params, *statics;
  vr_host *host;
  void *context;
  vr_buffer *remarks;      // if set, gets a line for each list test that comes out false, saying why
  const void *last_answer; // the host may note here what answered its last query; CACHED then repeats that
  const void
      *statement; // the host may set this to tell statements apart; CACHED shares no value between them

  const vr_value *captures;
  vr_row row;
  vr_value locals[VR_MAX_LOCALS];
  vr_arena arena; // for results; the VM's owner resets it
  vr_patterns patterns;
  vr_cache cache;
  vr_budget budget;    // once it is over, every program gives a fault
  vr_run_scope *scope; // of the program that is running

  // Where the budget ran out.
  const vr_statement *stopped_in; // the innermost statement, or NULL outside a rule
  uint32_t stopped_program;       // the static's program, after vr_vm_compute_statics()
  bool is_blamed;                 // the error says so already
} vr_vm;

// A block gives true, or false if it was ended early.
vr_value vr_vm_run(vr_vm *vm, uint32_t program);
// Runs the instructions from `from` up to `to`, which must compute one value and pop nothing else.
vr_value vr_vm_run_part(vr_vm *vm, uint32_t program, uint32_t from, uint32_t to);
// Sets `statics` from `params`. The caller frees the result, whose values last as long as the VM's arena.
vr_value *vr_vm_compute_statics(vr_vm *vm);
void vr_vm_free(vr_vm *vm);

#endif
