// Caches the values that do not change between the iterations of a loop, so that each is computed once.
//
// Every running program has a *scope*. A loop's body runs once for each iteration, so its scope lasts for one
// iteration. For each cached value, the compiler names the scope of the innermost loop whose variable it
// reads. The value is stored there when it is first needed and is dropped with that scope, so it is never
// stale.
#ifndef VR_VM_CACHE_H
#define VR_VM_CACHE_H

#include "pack/pack.h"
#include "runtime/vm/membership.h"

typedef struct vr_run_scope {
  struct vr_run_scope *outer;
  struct vr_cached *values;
  bool is_block;
  vr_arena arena; // of a block, whose `for` rewinds the VM's arena after each turn
  vr_list_indexes indexes;
} vr_run_scope;

// What a VM keeps until it is freed. All zeroes is empty.
typedef struct {
  vr_arena arena;
  vr_map lists;            // the long lists that rules have cached outside their loops
  vr_list_indexes indexes; // of lasting lists
} vr_cache;

struct vr_vm;

// Carries out CACHED.
vr_value vr_run_cached(struct vr_vm *vm, uint32_t program, uint32_t levels_out);
// Where the hash table of this list or record can be kept, or NULL if it is too short to need one.
vr_list_indexes *vr_indexes_for(struct vr_vm *vm, vr_value list);
void vr_cache_free(vr_cache *cache);

#endif
