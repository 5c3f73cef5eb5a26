// Computes the cost of the instructions that take longer on larger operands.
#include "runtime/vm/costs.h"

#include "model/record_index.h"
#include "pack/functions.h"

enum { ITEM = sizeof(vr_value) };

// The size in bytes that the values would have if nothing were shared. Lists share items, so a small list can
// stand for a huge one, but each was charged in full when it was built, and that bounds this walk.
static uint64_t size_of(const vr_value *values, size_t count) {
  uint64_t size = 0;
  for (size_t i = 0; i < count && size <= VR_MAX_LENGTH; i++)
    size += ITEM + (vr_item_count(values[i]) ? size_of(values[i].items, vr_item_count(values[i])) : 0) +
            (vr_is_textual(values[i]) ? values[i].len : 0);
  return size;
}

static uint64_t cost_of_reading(vr_value value) {
  // Each key of a record is looked up, which costs no more in a wide one since that is hashed.
  uint64_t each = value.len < VR_WIDE_RECORD ? value.len : VR_WIDE_RECORD;
  uint64_t lookups = value.kind == VR_RECORD ? value.len * each : 0;
  return size_of(&value, 1) / ITEM + lookups;
}

static bool pay_for_bytes(vr_budget *budget, uint64_t size) {
  if (size <= VR_MAX_LENGTH || budget->is_exceeded)
    return vr_budget_spend(budget, size * VR_COST_OF_NEW_BYTE);
  budget->is_exceeded = true;
  return VR_FAIL(&budget->error, "the pack builds a value larger than the limit of %d MiB",
                 VR_MAX_LENGTH >> 20);
}

bool vr_pay_for_building(vr_budget *budget, const vr_value *parts, size_t count) {
  return pay_for_bytes(budget, size_of(parts, count));
}

bool vr_pay_for_comparing(vr_budget *budget, vr_value a, vr_value b) {
  return a.len != b.len || vr_budget_spend(budget, cost_of_reading(a));
}

bool vr_pay_for_finding(vr_budget *budget, vr_value item, vr_value whole) {
  enum { NEEDLE_A_STEP = 256 };
  if (whole.kind == VR_TEXT) return vr_budget_spend(budget, whole.len / ITEM);
  // Texts of different lengths differ at once, so only a long one counts for more than an item.
  uint64_t each = vr_item_count(item) ? cost_of_reading(item) : 1 + item.len / NEEDLE_A_STEP;
  return vr_budget_spend(budget, whole.len * each);
}

static bool pay_for_call(vr_budget *budget, vr_function function, const vr_value *in, size_t count) {
  if (count == 0) return true;
  switch (function) {
  case VR_FN_len: return in[0].kind != VR_TEXT || vr_budget_spend(budget, in[0].len / 2);
  case VR_FN_join: return pay_for_bytes(budget, size_of(in, 1) + (uint64_t)in[0].len * in[1].len);
  case VR_FN_split: return vr_budget_spend(budget, (uint64_t)in[0].len * ITEM);
  case VR_FN_busy:
  case VR_FN_max_gap:
  case VR_FN_overlap: return vr_budget_spend(budget, (uint64_t)in[0].len + in[count - 1].len);
  default: return vr_pay_for_building(budget, in, count);
  }
}

bool vr_pay_for_operation(vr_budget *budget, const vr_instruction *step, const vr_value *in, size_t count) {
  switch ((vr_opcode)step->op) {
  case VR_OP_ADD:
    if (in[0].kind == VR_RECORD) budget->spent += cost_of_reading(in[0]) + cost_of_reading(in[1]);
    return !(in[0].len | in[1].len) || vr_pay_for_building(budget, in, count);
  case VR_OP_LIST:
  case VR_OP_TUPLE:
  case VR_OP_ENTRY:
  case VR_OP_RECORD:
  case VR_OP_CONCAT:
  case VR_OP_REGEX: return vr_pay_for_building(budget, in, count);
  case VR_OP_FOLD:
  case VR_OP_FOLLOWS: return vr_budget_spend(budget, size_of(in, count) / 2);
  // vr_find_item() charges for the searches of this and of IN.
  case VR_OP_INCLUDES: return vr_budget_spend(budget, size_of(&in[1], 1) / 2);
  case VR_OP_LOOK_UP: return vr_budget_spend(budget, size_of(&in[1], 1));
  case VR_OP_CALL: return pay_for_call(budget, step->b, in, count);
  default: return true;
  }
}
