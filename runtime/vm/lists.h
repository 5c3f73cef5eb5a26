// The instructions that build and examine lists, records and texts.
#ifndef VR_VM_LISTS_H
#define VR_VM_LISTS_H

#include "pack/opcodes.h"
#include "runtime/vm/membership.h"

// A part of a lasting value lasts too, which lets `in` keep a hash table of it.
static inline vr_value vr_part_of(vr_value whole, vr_value part) {
  return whole.flags & VR_LASTING ? vr_lasting(part) : part;
}

// LIST, TUPLE or RECORD.
vr_value vr_gather(vr_arena *arena, vr_opcode op, const vr_value *items, size_t count);
vr_value vr_index(vr_list_indexes *indexes, vr_budget *budget, vr_arena *arena, vr_value whole,
                  vr_value index);
vr_value vr_table_entry(vr_arena *arena, vr_value key, vr_value value);
vr_value vr_table_look_up(vr_arena *arena, vr_value table, vr_value key, bool is_shown);
vr_value vr_concatenate(vr_arena *arena, const vr_value *parts, size_t count, bool is_message);
vr_value vr_includes(vr_list_indexes *indexes, vr_budget *budget, vr_arena *arena, vr_value list,
                     vr_value wanted, vr_buffer *remarks);
vr_value vr_follows(vr_arena *arena, vr_value list, vr_value wanted, vr_buffer *remarks);

#endif
