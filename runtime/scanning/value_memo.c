// Finds the row programs that are worth a memo, and looks their values up by the names that they read.
#include "runtime/scanning/value_memo.h"

// When the memo is full, further combinations are computed each time.
enum { MAX_FIELDS = 4, MAX_NAMES = 32, MAX_BYTES = 2 << 20, MAX_NESTING = 8 };

typedef struct vr_memo_program {
  enum { UNSEEN, PLAIN, REMEMBERED } kind;
  size_t field_count;
  struct {
    vr_field field;
    vr_via via;
  } fields[MAX_FIELDS];
} memo_program;

// The program, and then the length and address of each name. A list gives its length before its names.
typedef struct {
  size_t count;
  uint64_t *words;
} key;

typedef struct {
  key names;
  vr_value value;
} entry;

static bool add_field(memo_program *into, vr_field field, vr_via via) {
  for (size_t i = 0; i < into->field_count; i++)
    if (into->fields[i].field == field && into->fields[i].via == via) return true;
  if (into->field_count == MAX_FIELDS || (via & VR_VIA_PREV)) return false;
  into->fields[into->field_count].field = field;
  into->fields[into->field_count++].via = via;
  return true;
}

// False if the program depends on more than a few fields. `is_costly` says whether it searches or cuts text.
static bool list_fields(const vr_pack *pack, uint32_t program, size_t nesting, memo_program *into,
                        bool *is_costly) {
  const vr_program *code = &pack->programs.items[program];
  for (size_t i = 0; i < code->count; i++) {
    const vr_instruction *step = &pack->code.items[code->first + i];
    *is_costly |= step->op == VR_OP_MATCH || step->op == VR_OP_CALL;
    if (step->op == VR_OP_CAPTURE || step->op == VR_OP_ARG) return false;
    if (step->op == VR_OP_FIELD && !add_field(into, step->a, step->b)) return false;
    if (vr_opcode_about(step->op)->a == VR_OPERAND_PROGRAM &&
        (nesting == MAX_NESTING || !list_fields(pack, step->a, nesting + 1, into, is_costly)))
      return false;
  }
  return true;
}

static vr_value field_of(const vr_row *row, vr_field field, vr_via via) {
  const vr_value *cells = row->cells;
  const vr_layout *layout = row->layout;
  while (via) {
    vr_value link = cells[layout->cell[vr_via_take(&via)]];
    if (vr_is_absent(link)) return link;
    cells = link.items;
    layout = row->linked_layout;
  }
  return cells[layout->cell[field]];
}

static bool add_name(key *into, vr_value name) {
  into->words[into->count++] = (uint64_t)name.flags << 32U | name.len;
  into->words[into->count++] = (uintptr_t)name.s;
  return name.kind == VR_TEXT && (name.flags & VR_LASTING);
}

// False unless the value is a name, or a short list of names such as `stack`.
static bool add_names(key *into, vr_value value) {
  if (value.kind != VR_LIST) return add_name(into, value);
  into->words[into->count++] = ~(uint64_t)value.len;
  bool ok = value.len <= MAX_NAMES;
  for (size_t i = 0; ok && i < value.len; i++)
    ok = add_name(into, value.items[i]);
  return ok;
}

static bool has_names(const void *item, const void *wanted) {
  const key *a = item, *b = wanted;
  return a->count == b->count && memcmp(a->words, b->words, a->count * sizeof *a->words) == 0;
}

static vr_value recall(vr_value_memo *memo, vr_vm *vm, uint32_t program) {
  memo_program *about = &memo->programs[program];
  uint64_t words[1 + MAX_FIELDS * (1 + 2 * MAX_NAMES)], hash = 0;
  key names = {1, words};
  words[0] = program;
  for (size_t i = 0; i < about->field_count; i++) {
    vr_value value = field_of(&vm->row, about->fields[i].field, about->fields[i].via);
    if (add_names(&names, value)) continue;
    if (vr_is_number(value)) about->kind = PLAIN;
    return vr_vm_run(vm, program);
  }
  for (size_t i = 0; i < names.count; i++)
    hash = vr_hash_mix(hash, words[i]);
  const entry *known = vr_map_find(&memo->values, hash, has_names, &names);
  if (known) return known->value;
  vr_value value = vr_vm_run(vm, program);
  if (vr_is_absent(value) || memo->arena.held >= MAX_BYTES) return value;
  names.words = vr_arena_copy(&memo->arena, words, names.count * sizeof *words);
  entry added = {names, vr_value_copy(&memo->arena, value)};
  vr_map_add(&memo->values, hash, vr_arena_copy(&memo->arena, &added, sizeof added));
  return value;
}

vr_value vr_run_with_memo(vr_value_memo *memo, vr_vm *vm, uint32_t program) {
  if (!memo->programs) memo->programs = vr_alloc(vm->pack->programs.count, sizeof *memo->programs);
  memo_program *about = &memo->programs[program];
  if (about->kind == UNSEEN) {
    bool is_costly = false;
    about->kind = list_fields(vm->pack, program, 0, about, &is_costly) && is_costly ? REMEMBERED : PLAIN;
  }
  // The rows of sql() and the like have no interned names, and a field that is left out has no value.
  bool has_names_to_go_by = vm->row.table != VR_T_ROWS && !vm->row.left_out;
  return about->kind == REMEMBERED && has_names_to_go_by ? recall(memo, vm, program) : vr_vm_run(vm, program);
}

void vr_value_memo_free(vr_value_memo *memo) {
  free(memo->programs);
  vr_map_free(&memo->values);
  vr_arena_free(&memo->arena);
}
