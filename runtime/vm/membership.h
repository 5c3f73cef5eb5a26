// Answers `x in list` from a hash table, so that testing each of n values against a list of n takes O(n).
// The keys of a wide record are found in the same way.
//
// The table of a list is found by the address of its items, so it may live only as long as the list does. The
// VM keeps those of lasting lists, and a scope (cache.h) those of the others.
#ifndef VR_VM_MEMBERSHIP_H
#define VR_VM_MEMBERSHIP_H

#include "base/budget.h"
#include "base/map.h"
#include "model/value.h"

// A shorter list is as quick to go through as to hash.
enum { VR_LONG_LIST = 32 };

// The hash tables of some lists. All zeroes has none.
typedef vr_map vr_list_indexes;

// The same as vr_contains(), and it charges the budget. `indexes` is NULL for a short list.
vr_value vr_find_item(vr_list_indexes *indexes, vr_budget *budget, vr_arena *arena, vr_value whole,
                      vr_value item);
// The same as vr_record_find(), and it charges the budget.
const vr_value *vr_find_key(vr_list_indexes *indexes, vr_budget *budget, vr_value record, vr_text key);
void vr_list_indexes_free(vr_list_indexes *indexes);

#endif
