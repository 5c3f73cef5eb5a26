// The interpreter loop. The verifier has already proved that operands and stack depths are valid, so only the
// kinds of values are tested here.
#include "runtime/vm/vm.h"

#include "pack/operators.h"
#include "runtime/aggregates/accumulator.h"
#include "runtime/vm/builtins.h"
#include "runtime/vm/lists.h"

// The opcode table ends with the instructions that the host carries out, and those end with the statements.
enum { VR_FIRST_HOST_OP = VR_OP_QUERY, VR_FIRST_STATEMENT_OP = VR_OP_EXPECT };

// Most programs are short, and blocks nest, so only a long program gets the largest stack.
enum { SHORT_PROGRAM = 128 };

static vr_value past_limit(const vr_vm *vm) {
  return vr_textual(VR_FAULT, vr_text_from(vm->budget.error.message));
}

// A missing cell takes its field's name, so that the check it spoils can say what was missing.
static vr_value cell(const vr_row *row, const vr_value *cells, const vr_layout *layout, vr_table table,
                     vr_field field) {
  if (row->left_out && (row->left_out[table] & VR_FIELD_BIT(field)))
    return vr_lasting(vr_textual(VR_LEFT_OUT, vr_text_from(vr_field_name(field))));
  vr_value value = cells[layout->cell[field]];
  if (value.kind != VR_MISSING) return value;
  return vr_lasting(vr_textual(VR_MISSING, vr_text_trim(vr_text_from(vr_field_name(field)))));
}

static vr_value read_field(const vr_row *row, vr_field field, vr_via via) {
  const vr_value *cells = via & VR_VIA_PREV ? row->prev : row->cells;
  const vr_layout *layout = row->layout;
  vr_table table = row->table;
  while (via > VR_VIA_PREV) {
    vr_field link = vr_via_take(&via);
    vr_value linked = cell(row, cells, layout, table, link);
    if (vr_is_absent(linked)) return linked;
    cells = linked.items;
    layout = row->linked_layout;
    table = vr_link_target(link);
  }
  return cell(row, cells, layout, table, field);
}

static vr_value read_arg(const vr_row *row, vr_text key, vr_via via) {
  vr_value args = read_field(row, VR_F_ARGS, via);
  if (vr_is_absent(args)) return args;
  const vr_value *value = vr_record_find(args, key);
  if (value && value->kind != VR_MISSING) return *value;
  vr_value missing = vr_lasting(vr_textual(VR_MISSING, key));
  if (!vr_table_about(row->table)->open) missing.flags |= VR_ARGUMENT;
  if (value) missing.flags |= value->flags & VR_UNQUOTED;
  return missing;
}

// `and` when `decisive` is false, `or` when it is true. The left side is not decisive, or we would have
// jumped.
static vr_value and_or(vr_vm *vm, vr_value left, vr_value right, bool decisive) {
  left = vr_to_bool(&vm->arena, left);
  right = vr_to_bool(&vm->arena, right);
  if (left.kind == VR_BOOL) return left.i == decisive ? left : right;
  bool yields = left.kind <= VR_EMPTY || left.kind == VR_LEFT_OUT;
  if (yields && right.kind == VR_BOOL && right.i == decisive) return right;
  return vr_worse(left, right);
}

static vr_value negation(vr_vm *vm, vr_value value) {
  value = vr_to_bool(&vm->arena, value);
  return vr_is_absent(value) ? value : vr_bool(!value.i);
}

static vr_value presence(vr_value value) {
  return vr_is_absent(value) && value.kind != VR_MISSING ? value : vr_bool(value.kind != VR_MISSING);
}

static vr_value choose(vr_vm *vm, const vr_value *values) {
  vr_value condition = vr_to_bool(&vm->arena, values[0]);
  return vr_is_absent(condition) ? condition : values[condition.i ? 1 : 2];
}

static bool makes_entry(const vr_pack *pack, uint32_t program) {
  const vr_program *code = &pack->programs.items[program];
  return code->count && pack->code.items[code->first + code->count - 1].op == VR_OP_ENTRY;
}

static vr_value map(vr_vm *vm, vr_value list, uint32_t program, uint32_t local) {
  if (list.kind != VR_LIST) return vr_not_a(&vm->arena, list, "a list");
  if (!vr_budget_spend(&vm->budget, list.len)) return past_limit(vm);
  vr_value *results = VR_NEW_ARRAY(&vm->arena, vr_value, list.len);
  vr_value outer = vm->locals[local];
  size_t remarked = vm->remarks ? vm->remarks->len : 0;
  // Every turn runs, even after one is pending, so that all ask for their queries in the same pass.
  for (size_t i = 0; i < list.len; i++) {
    vm->locals[local] = vr_part_of(list, list.items[i]);
    results[i] = vr_vm_run(vm, program);
    if (!vr_pay_for_building(&vm->budget, &results[i], 1)) break;
  }
  vm->locals[local] = outer;
  // Why an aggregate was false for one row does not explain the check, and there may be a line for each row.
  if (vm->remarks && makes_entry(vm->pack, program)) vm->remarks->len = remarked;
  if (vm->budget.is_exceeded) return past_limit(vm);
  return vr_gather(&vm->arena, VR_OP_TUPLE, results, list.len);
}

static vr_value nonempty(vr_vm *vm, vr_value list, uint32_t selection) {
  if (list.kind != VR_LIST || list.len) return list;
  return vr_absent(&vm->arena, VR_EMPTY, "`%.*s` has no rows", VR_SHOW(vr_pack_text(vm->pack, selection)));
}

// The instructions that pop a fixed number of values, or their COUNT, and push one.
static vr_value operate(vr_vm *vm, const vr_instruction *step, const vr_value *in) {
  vr_arena *arena = &vm->arena;
  switch ((vr_opcode)step->op) {
  case VR_OP_PARAM: return vm->params[step->a];
  case VR_OP_LOCAL: return vm->locals[step->a];
  case VR_OP_ARG: return read_arg(&vm->row, vr_pack_text(vm->pack, step->a), step->b);
  case VR_OP_INDEX:
    return vr_index(in[0].kind == VR_RECORD ? vr_indexes_for(vm, in[0]) : NULL, &vm->budget, arena, in[0],
                    in[1]);
  case VR_OP_LIST:
  case VR_OP_TUPLE:
  case VR_OP_RECORD: return vr_gather(arena, step->op, in, step->a);
  case VR_OP_CONCAT: return vr_concatenate(arena, in, step->a, step->b);
  case VR_OP_REGEX: return vr_patterns_build(&vm->patterns, &vm->budget, arena, in, step->a, step->b);
  case VR_OP_NUMBER: return vr_to_number(arena, in[0]);
  case VR_OP_TRUTH: return vr_to_bool(arena, in[0]);
  case VR_OP_NEG: return vr_negate(arena, in[0]);
  case VR_OP_MATCH: return vr_patterns_match(&vm->patterns, &vm->budget, arena, in[0], in[1]);
  case VR_OP_IN: return vr_find_item(vr_indexes_for(vm, in[1]), &vm->budget, arena, in[1], in[0]);
  case VR_OP_INCLUDES:
    return vr_includes(vr_indexes_for(vm, in[0]), &vm->budget, arena, in[0], in[1], vm->remarks);
  case VR_OP_FOLLOWS: return vr_follows(arena, in[0], in[1], vm->remarks);
  case VR_OP_NOT: return negation(vm, in[0]);
  case VR_OP_HAS: return presence(in[0]);
  case VR_OP_AND: return and_or(vm, in[0], in[1], false);
  case VR_OP_OR: return and_or(vm, in[0], in[1], true);
  case VR_OP_DEFAULT: return in[0].kind == VR_MISSING ? in[1] : in[0];
  case VR_OP_CHOOSE: return choose(vm, in);
  case VR_OP_CALL: return vr_call(arena, step->b, in);
  case VR_OP_MAP: return map(vm, in[0], step->a, step->b);
  case VR_OP_CACHED: return vr_run_cached(vm, step->a, step->b);
  case VR_OP_FOLD:
    return vr_fold(arena, (vr_aggregation){.aggregate = step->a, .kind = step->b, .parameter = in[1]}, in[0],
                   vm->remarks);
  case VR_OP_ENTRY: return vr_table_entry(arena, in[0], in[1]);
  case VR_OP_LOOK_UP: return vr_table_look_up(arena, in[0], in[1], step->a);
  case VR_OP_NONEMPTY: return nonempty(vm, in[0], step->a);
  default: return vr_calculate(arena, step->op, in[0], in[1]);
  }
}

static size_t pop_count(const vr_pack *pack, const vr_instruction *step) {
  static const struct {
    char letters[7];
    uint8_t count;
  } pops[] = {
#define X(name, a, b, popped, pushed, roles) {popped, sizeof(popped) - 1},
      VR_OPCODES(X)
#undef X
  };
  if (pops[step->op].letters[0] == '#') return step->a;
  if (pops[step->op].letters[0] == '?') return vr_query_capture_count(pack, &pack->queries.items[step->a]);
  return pops[step->op].count;
}

static bool jumps(vr_opcode op, const vr_value *top) {
  switch (op) {
  case VR_OP_IF_TRUE: return vr_is_true(top[-1]);
  case VR_OP_IF_PRESENT: return !vr_is_absent(top[-1]);
  case VR_OP_ELSE: return vr_is_true(top[-2]);
  default: return vr_is_false(top[-1]);
  }
}

static bool is_short(vr_value value) {
  enum { MAX_SHORT_TEXT = 256 };
  return value.kind < VR_LIST && value.len <= MAX_SHORT_TEXT;
}

// An operation on one or two numbers or truths costs no more than its instruction.
static bool is_cheap(const vr_value *in, size_t count) {
  return count == 0 || (count <= 2 && !(in[0].len | in[count - 1].len));
}

static vr_value stop(vr_vm *vm, const vr_program *code, uint32_t instruction) {
  if (!vm->stopped_in) vm->stopped_in = vr_statement_at(vm->pack, code, instruction);
  return past_limit(vm);
}

// The analyser cannot know what the verifier has proved: that no instruction pops what none has pushed.
// NOLINTBEGIN(clang-analyzer-core.*)
static vr_value interpret(vr_vm *vm, const vr_program *code, uint32_t from, uint32_t to, vr_value *stack) {
  vr_value *top = stack;
  size_t count = 0;
  for (uint32_t at = from; at < to;) {
    const vr_instruction *step = &vm->pack->code.items[code->first + at++];
    switch ((vr_opcode)step->op) {
    case VR_OP_CONST: *top++ = vr_lasting(vm->pack->constants.items[step->a]); break;
    case VR_OP_STATIC: *top++ = vm->statics[step->a]; break;
    case VR_OP_CAPTURE: *top++ = vm->captures[step->a]; break;
    case VR_OP_FIELD: *top++ = read_field(&vm->row, step->a, step->b); break;
    case VR_OP_EQ:
    case VR_OP_NE:
    case VR_OP_LT:
    case VR_OP_LE:
    case VR_OP_GT:
    case VR_OP_GE:
      top--;
      if (!is_short(*top) && !vr_pay_for_comparing(&vm->budget, top[-1], *top)) return stop(vm, code, at - 1);
      top[-1] = vr_compare(&vm->arena, step->op, top[-1], top[0]);
      break;
    case VR_OP_IF_FALSE:
    case VR_OP_IF_TRUE:
    case VR_OP_IF_PRESENT:
    case VR_OP_THEN:
    case VR_OP_ELSE:
      if (!jumps(step->op, top)) break;
      if (step->op == VR_OP_THEN || step->op == VR_OP_ELSE) *top++ = vr_missing();
      at = step->a;
      break;
    default:
      count = pop_count(vm->pack, step);
      top -= count;
      if (!is_cheap(top, count) && !vr_pay_for_operation(&vm->budget, step, top, count))
        return stop(vm, code, at - 1);
      if (step->op < VR_FIRST_HOST_OP)
        *top = operate(vm, step, top);
      else if (!vm->host(vm->context, step, top, top) && !vm->budget.is_exceeded)
        return vr_bool(false);
      if (vm->budget.is_exceeded) return stop(vm, code, at - 1);
      top += step->op < VR_FIRST_STATEMENT_OP;
    }
  }
  return top > stack ? stack[0] : vr_bool(true);
}
// NOLINTEND(clang-analyzer-core.*)

vr_value vr_vm_run_part(vr_vm *vm, uint32_t program, uint32_t from, uint32_t to) {
  const vr_program *code = &vm->pack->programs.items[program];
  if (!vr_budget_spend(&vm->budget, VR_COST_OF_INSTRUCTION * ((uint64_t)to - from + 1)))
    return past_limit(vm);
  // No instruction pushes more than one value.
  vr_value small[SHORT_PROGRAM + 1];
  vr_value *stack = code->count <= SHORT_PROGRAM ? small : vr_resize(NULL, VR_MAX_STACK + 1, sizeof *stack);
  vr_run_scope scope = {.outer = vm->scope, .is_block = code->role == VR_ROLE_BLOCK};
  vm->scope = &scope;
  vr_value result = interpret(vm, code, from, to, stack);
  vm->scope = scope.outer;
  if (scope.arena.chunk) vr_arena_free(&scope.arena);
  if (scope.indexes.count) vr_list_indexes_free(&scope.indexes);
  if (stack != small) free(stack);
  return result;
}

vr_value vr_vm_run(vr_vm *vm, uint32_t program) {
  return vr_vm_run_part(vm, program, 0, vm->pack->programs.items[program].count);
}

vr_value *vr_vm_compute_statics(vr_vm *vm) {
  const vr_pack *pack = vm->pack;
  vr_value *statics = vr_alloc(pack->statics.count, sizeof *statics);
  vm->statics = statics;
  for (size_t i = 0; i < pack->statics.count; i++) {
    if (!vm->budget.is_exceeded) vm->stopped_program = pack->statics.items[i].program;
    statics[i] = vr_lasting(vr_vm_run(vm, pack->statics.items[i].program));
  }
  return statics;
}

void vr_vm_free(vr_vm *vm) {
  vr_arena_free(&vm->arena);
  vr_cache_free(&vm->cache);
  vr_patterns_free(&vm->patterns);
}
