// Evaluates a condition with a stack of columns in place of a stack of values.
#include "runtime/vm/columns.h"

#include "pack/operators.h"

enum { MAX_COLUMNS = 6 };
// The interpreter compares longer texts, since it pays for that from the budget.
enum { MAX_TEXT_BYTES = 256 };

typedef struct {
  vr_kind kind;
  bool is_zero; // the constant 0, which needs no unit
  int64_t of[VR_BATCH_ROWS];
} column;

typedef struct {
  const vr_batch *batch;
  const uint32_t *rows;
  size_t count, depth;
  uint8_t is_decided[VR_BATCH_ROWS]; // for each row, whether its numbers have all been plain so far
  column stack[MAX_COLUMNS];
} column_stack;

static bool is_plain(vr_value value) {
  return (value.kind == VR_BOOL || vr_is_integer(value)) && !(value.flags & VR_ABOVE_INT64);
}

static bool push_value(column_stack *state, vr_value value) {
  if (!is_plain(value) || state->depth == MAX_COLUMNS) return false;
  column *out = &state->stack[state->depth++];
  out->kind = value.kind;
  out->is_zero = value.kind == VR_INT && value.i == 0;
  for (size_t i = 0, count = state->count; i < count; i++)
    out->of[i] = value.i;
  return true;
}

// Where a field is, for any row of the batch.
typedef struct {
  const vr_value *cells;
  size_t width, link_count;
  uint8_t links[VR_MAX_LINKS], cell; // the cell of each link to follow, and then the field's
  vr_kind kind;
} field_path;

// Takes a FIELD instruction. False if it reads another row than the batch's own or one that a link leads to.
static bool find_path(const column_stack *state, const vr_vm *vm, const vr_instruction *step,
                      field_path *path) {
  const vr_layout *layout = state->batch->layout;
  vr_via via = step->b;
  if (via & VR_VIA_PREV) return false;
  *path = (field_path){.cells = state->batch->cells,
                       .width = layout->width,
                       .kind = vr_field_kind(vr_via_target(via, state->batch->table), step->a)};
  for (; via && path->link_count < VR_MAX_LINKS; layout = vm->row.linked_layout)
    path->links[path->link_count++] = layout->cell[vr_via_take(&via)];
  path->cell = layout->cell[step->a];
  return via == VR_VIA_NOTHING;
}

// A link that is absent stands for every field beyond it.
static inline const vr_value *cell_at(const field_path *path, size_t row) {
  const vr_value *cells = path->cells + row * path->width;
  for (size_t i = 0; i < path->link_count; i++) {
    if (vr_is_absent(cells[path->links[i]])) return &cells[path->links[i]];
    cells = cells[path->links[i]].items;
  }
  return &cells[path->cell];
}

static bool push_number(column_stack *state, field_path path) {
  if (!is_plain((vr_value){.kind = path.kind}) || state->depth == MAX_COLUMNS) return false;
  column *out = &state->stack[state->depth++];
  out->kind = path.kind;
  out->is_zero = false;
  const uint32_t *rows = state->rows;
  uint8_t *restrict is_decided = state->is_decided;
  for (size_t i = 0, count = state->count; i < count; i++) {
    const vr_value *cell = cell_at(&path, rows[i]);
    out->of[i] = cell->i;
    is_decided[i] &= (cell->kind == path.kind) & !(cell->flags & VR_ABOVE_INT64);
  }
  return true;
}

// `has field` needs no number. It is unsure only of a value that is absent for a reason, such as an unchecked
// one.
static bool push_presence(column_stack *state, field_path path) {
  if (!push_value(state, vr_bool(false))) return false;
  column *out = &state->stack[state->depth - 1];
  for (size_t i = 0, count = state->count; i < count; i++) {
    const vr_value *cell = cell_at(&path, state->rows[i]);
    out->of[i] = !vr_is_absent(*cell);
    state->is_decided[i] &= !vr_is_absent(*cell) || cell->kind == VR_MISSING;
  }
  return true;
}

// A test's status has rules of its own for what it equals.
static bool is_plain_text(vr_value value) {
  return value.kind == VR_TEXT && !(value.flags & VR_TEST_STATUS);
}

// `field == text`, or `field != text` unless `if_equal`.
static bool push_text_test(column_stack *state, field_path path, vr_text text, bool if_equal) {
  if (!push_value(state, vr_bool(false))) return false;
  column *out = &state->stack[state->depth - 1];
  for (size_t i = 0, count = state->count; i < count; i++) {
    vr_value cell = *cell_at(&path, state->rows[i]);
    state->is_decided[i] &= is_plain_text(cell);
    out->of[i] = is_plain_text(cell) && vr_text_equal(vr_text_of(cell), text) == if_equal;
  }
  return true;
}

// Carries out a FIELD instruction, together with those after it that test a field which is no number. Returns
// how many instructions that was, or 0 if they are not supported.
static size_t execute_field(column_stack *state, const vr_vm *vm, const vr_instruction *step, size_t left) {
  field_path path;
  if (!find_path(state, vm, step, &path)) return 0;
  if (left >= 2 && step[1].op == VR_OP_HAS) return push_presence(state, path) ? 2 : 0;
  if (left >= 3 && step[1].op == VR_OP_CONST && (step[2].op == VR_OP_EQ || step[2].op == VR_OP_NE)) {
    vr_value constant = vm->pack->constants.items[step[1].a];
    if (is_plain_text(constant) && constant.len <= MAX_TEXT_BYTES)
      return push_text_test(state, path, vr_text_of(constant), step[2].op == VR_OP_EQ) ? 3 : 0;
  }
  return push_number(state, path) ? 1 : 0;
}

// The kind that the operation gives, or VR_FAULT if that is for the interpreter to say.
static vr_kind kind_after(vr_opcode op, const column *a, const column *b) {
  bool are_bools = a->kind == VR_BOOL && b->kind == VR_BOOL;
  if (op == VR_OP_AND || op == VR_OP_OR) return are_bools ? VR_BOOL : VR_FAULT;
  if (a->kind == VR_BOOL || b->kind == VR_BOOL) return VR_FAULT;
  if (op == VR_OP_ADD || op == VR_OP_SUB || op == VR_OP_MUL) return vr_calculated_kind(op, a->kind, b->kind);
  return a->is_zero || b->is_zero || vr_calculated_kind(VR_OP_ADD, a->kind, b->kind) != VR_FAULT ? VR_BOOL
                                                                                                 : VR_FAULT;
}

#define EACH(statement)              \
  for (size_t i = 0; i < count; i++) \
    statement;                       \
  return true

static bool combine(column_stack *state, vr_opcode op) {
  column *left = &state->stack[state->depth - 2];
  const column *right = &state->stack[--state->depth];
  left->kind = kind_after(op, left, right);
  left->is_zero = false;
  if (left->kind == VR_FAULT) return false;
  int64_t *restrict a = left->of;
  const int64_t *restrict b = right->of;
  uint8_t *restrict is_decided = state->is_decided;
  size_t count = state->count;
  switch (op) {
  case VR_OP_ADD: EACH(is_decided[i] &= !__builtin_add_overflow(a[i], b[i], &a[i]));
  case VR_OP_SUB: EACH(is_decided[i] &= !__builtin_sub_overflow(a[i], b[i], &a[i]));
  case VR_OP_MUL: EACH(is_decided[i] &= !__builtin_mul_overflow(a[i], b[i], &a[i]));
  case VR_OP_EQ: EACH(a[i] = a[i] == b[i]);
  case VR_OP_NE: EACH(a[i] = a[i] != b[i]);
  case VR_OP_LT: EACH(a[i] = a[i] < b[i]);
  case VR_OP_LE: EACH(a[i] = a[i] <= b[i]);
  case VR_OP_GT: EACH(a[i] = a[i] > b[i]);
  case VR_OP_GE: EACH(a[i] = a[i] >= b[i]);
  case VR_OP_AND: EACH(a[i] = (a[i] != 0) & (b[i] != 0));
  default: EACH(a[i] = (a[i] | b[i]) != 0);
  }
}

static bool negate(column_stack *state) {
  column *truths = &state->stack[state->depth - 1];
  for (size_t i = 0, count = state->count; i < count; i++)
    truths->of[i] = !truths->of[i];
  return truths->kind == VR_BOOL;
}

// Returns false if this instruction is not supported. The jumps of `and` and `or` are ignored: they only save
// time, since nothing here has a side effect.
static bool execute(column_stack *state, const vr_vm *vm, const vr_instruction *step) {
  switch (step->op) {
  case VR_OP_CONST: return push_value(state, vm->pack->constants.items[step->a]);
  case VR_OP_STATIC: return push_value(state, vm->statics[step->a]);
  case VR_OP_CAPTURE: return push_value(state, vm->captures[step->a]);
  case VR_OP_IF_FALSE:
  case VR_OP_IF_TRUE: return true;
  case VR_OP_NOT: return state->depth >= 1 && negate(state);
  case VR_OP_ADD:
  case VR_OP_SUB:
  case VR_OP_MUL:
  case VR_OP_EQ:
  case VR_OP_NE:
  case VR_OP_LT:
  case VR_OP_LE:
  case VR_OP_GT:
  case VR_OP_GE:
  case VR_OP_AND:
  case VR_OP_OR: return state->depth >= 2 && combine(state, step->op);
  default: return false;
  }
}

// Whether the instruction is a jump, in an `and` or an `or`, that gives the program's value if it is taken.
static bool jumps_to_the_end(const vr_instruction *code, size_t count, size_t at) {
  vr_opcode op = code[at].op;
  if (op != VR_OP_IF_TRUE && op != VR_OP_IF_FALSE) return false;
  while (at < count && code[at].op == op)
    at = code[at].a;
  return at == count;
}

// Notes the truth of each row that is decided so far, and has one of the truths that are asked for.
static void note_truths(const column_stack *state, bool if_false, bool if_true, uint8_t *restrict truths) {
  if (state->depth != 1 || state->stack[0].kind != VR_BOOL) return;
  uint8_t of_false = if_false ? VR_MEMO_FALSE : VR_MEMO_UNKNOWN;
  uint8_t of_true = if_true ? VR_MEMO_TRUE : VR_MEMO_UNKNOWN;
  _Static_assert(VR_MEMO_UNKNOWN == 0, "a row that is not decided must keep the truth that it has");
  for (size_t i = 0, count = state->count; i < count; i++)
    truths[i] |= state->is_decided[i] * (state->stack[0].of[i] ? of_true : of_false);
}

// Returns whether it came to the end of the program. With `truths`, it notes there the rows that the left
// side of an `and` or an `or` decides, so that they need no interpreter even if the right side does.
static bool run(column_stack *state, const vr_vm *vm, uint32_t program, uint8_t *truths) {
  const vr_program *extent = &vm->pack->programs.items[program];
  const vr_instruction *code = &vm->pack->code.items[extent->first];
  state->depth = 0;
  memset(state->is_decided, true, state->count);
  for (size_t i = 0, done = 0; i < extent->count; i += done) {
    const vr_instruction *step = &code[i];
    if (truths && jumps_to_the_end(code, extent->count, i)) {
      note_truths(state, step->op == VR_OP_IF_FALSE, step->op == VR_OP_IF_TRUE, truths);
      if (!memchr(truths, VR_MEMO_UNKNOWN, state->count)) return false;
    }
    // Every row that is still decided has a value, so none of them needs the right side of a `??`.
    if (step->op == VR_OP_IF_PRESENT)
      done = step->a - i;
    else if (step->op == VR_OP_FIELD)
      done = execute_field(state, vm, step, extent->count - i);
    else
      done = execute(state, vm, step);
    if (!done) return false;
  }
  return state->depth == 1;
}

void vr_decide_by_columns(const vr_vm *vm, uint32_t program, const vr_batch *batch, const uint32_t *rows,
                          size_t count, uint8_t *truths) {
  // An initialiser would clear all the columns, for every batch.
  column_stack state;
  state.batch = batch;
  state.rows = rows;
  state.count = count;
  memset(truths, VR_MEMO_UNKNOWN, count);
  if (run(&state, vm, program, truths)) note_truths(&state, true, true, truths);
}

void vr_mark_beaten_rows(const vr_vm *vm, uint32_t program, const vr_batch *batch, const uint32_t *rows,
                         size_t count, bool by_greater, bool *is_beaten) {
  column_stack state;
  state.batch = batch;
  state.rows = rows;
  state.count = count;
  memset(is_beaten, false, count);
  if (!run(&state, vm, program, NULL)) return;
  const int64_t *values = state.stack[0].of;
  int64_t best = by_greater ? INT64_MIN : INT64_MAX;
  for (size_t i = 0; i < count; i++)
    if (state.is_decided[i] && (by_greater ? values[i] > best : values[i] < best)) best = values[i];
  for (size_t i = 0; i < count; i++)
    is_beaten[i] = state.is_decided[i] && values[i] != best;
}

vr_kind vr_sum_by_columns(const vr_vm *vm, uint32_t program, const vr_batch *batch, const uint32_t *rows,
                          size_t count, vr_wide *sum, bool *is_added) {
  column_stack state;
  state.batch = batch;
  state.rows = rows;
  state.count = count;
  memset(is_added, false, count);
  if (!run(&state, vm, program, NULL) || state.stack[0].kind == VR_BOOL) return VR_MISSING;
  vr_wide total = 0;
  for (size_t i = 0; i < count; i++) {
    is_added[i] = state.is_decided[i];
    total += is_added[i] ? state.stack[0].of[i] : 0;
  }
  *sum += total;
  return memchr(is_added, true, count) ? state.stack[0].kind : VR_MISSING;
}
