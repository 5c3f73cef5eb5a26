// The relation that gives the fields which `collectives` adds to a kernel's: its kind, size, group and
// bandwidths.
//
// A kernel may say these itself. What it leaves out comes from the ranges that were open on the thread when
// it was launched: PyTorch's `record_param_comms` and `nccl:` markers, and calls such as `ncclAllReduce`.
// Only those few ranges are kept, sorted by thread and start, so no call tree is needed.
#include "base/lower_bound.h"
#include "model/apis.h"
#include "runtime/relations/collective_args.h"
#include "runtime/relations/relations.h"

typedef struct range {
  int64_t tid, start, end;
  uint32_t process;
  bool is_operator;
  const struct range *outer; // the innermost one that was open at its start
  vr_collective says;
} range;

typedef struct {
  VR_ARRAY(range) ranges;
  vr_arena arena;
} range_index;

static void project(vr_projection *projection, vr_fields fields) {
  (void)fields;
  static const vr_table tables[] = {VR_T_KERNELS, VR_T_CALLS, VR_T_MARKERS};
  for (size_t i = 0; i < VR_COUNT(tables); i++) {
    vr_columns columns = vr_collective_columns(tables[i]);
    vr_projection_add(projection, tables[i], &columns);
  }
}

// Sizes come only from arguments, which some formats do not keep.
static vr_fields carried(const vr_facts *facts, vr_table table, vr_fields fields) {
  (void)table;
  bool has_args = ((fields | facts->carried[VR_T_CALLS] | facts->carried[VR_T_MARKERS]) & VR_F(ARGS)) != 0;
  const vr_fields sizes = VR_F(MESSAGE_BYTES) | VR_F(ALGBW) | VR_F(BUSBW);
  return fields | (has_args ? VR_COLLECTIVE_FIELDS : VR_COLLECTIVE_FIELDS & ~sizes);
}

static void collect(void *state, vr_relations *relations, const vr_batch *batch) {
  (void)relations;
  range_index *index = state;
  for (size_t row = 0; batch->table != VR_T_KERNELS && row < batch->count; row++) {
    vr_text name = vr_text_of(*vr_batch_cell(batch, row, VR_F_NAME));
    vr_value args = *vr_batch_cell(batch, row, VR_F_ARGS), tid = *vr_batch_cell(batch, row, VR_F_TID);
    vr_value start = *vr_batch_cell(batch, row, VR_F_START), end = *vr_batch_cell(batch, row, VR_F_END);
    bool is_operator = vr_text_is(name, "record_param_comms");
    vr_collective says = is_operator ? vr_collective_of_torch_args(args) : vr_collective_of_range(name, args);
    if (vr_is_absent(says.kind) && vr_is_absent(says.group)) continue;
    if (!vr_is_integer(tid) || !vr_is_integer(start) || !vr_is_integer(end)) continue;
    says.group = vr_lasting(vr_value_copy(&index->arena, says.group));
    says.ranks = vr_value_copy(&index->arena, says.ranks);
    VR_PUSH(index->ranges, (range){tid.i, start.i, end.i, batch->process, is_operator, NULL, says});
  }
}

// Of two ranges with the same times, the operator is the outer. The rest only makes the order repeatable.
static int outermost_first(const void *left, const void *right) {
  const range *a = left, *b = right;
  if (a->process != b->process) return VR_ORDER(a->process, b->process);
  if (a->tid != b->tid) return VR_ORDER(a->tid, b->tid);
  if (a->start != b->start) return VR_ORDER(a->start, b->start);
  if (a->end != b->end) return VR_ORDER(b->end, a->end);
  if (a->is_operator != b->is_operator) return a->is_operator ? -1 : 1;
  int by_kind = vr_value_order(a->says.kind, b->says.kind);
  return by_kind ? by_kind : vr_value_order(a->says.bytes, b->says.bytes);
}

// Goes outwards from a range that began no later than `inner`, to the first that is still open then.
static const range *open_at_start(const range *from, const range *inner) {
  while (from && (from->process != inner->process || from->tid != inner->tid || from->end <= inner->start))
    from = from->outer;
  return from;
}

static bool build(void *state, vr_relations *relations, vr_error *error) {
  (void)relations, (void)error;
  range_index *index = state;
  range *ranges = index->ranges.items;
  vr_sort(ranges, index->ranges.count, sizeof *ranges, outermost_first);
  for (size_t i = 1; i < index->ranges.count; i++)
    ranges[i].outer = open_at_start(&ranges[i - 1], &ranges[i]);
  return true;
}

static const range *innermost_round_launch(const range_index *index, const vr_layout *linked, vr_value launch,
                                           uint32_t process) {
  if (vr_is_absent(launch)) return NULL;
  vr_value tid = launch.items[linked->cell[VR_F_TID]], start = launch.items[linked->cell[VR_F_START]];
  if (!vr_is_integer(tid) || !vr_is_integer(start)) return NULL;
  const range instant = {.tid = tid.i, .start = start.i, .end = INT64_MIN, .process = process};
  const range *ranges = index->ranges.items;
  size_t before = VR_LOWER_BOUND(i, 0, index->ranges.count, outermost_first(&ranges[i], &instant) < 0);
  return before ? open_at_start(&ranges[before - 1], &instant) : NULL;
}

// Adds what is still unknown. The size of another kind of operation is not this one's.
static void complete(vr_collective *it, const vr_collective *more) {
  it->kind = vr_value_or(it->kind, more->kind);
  it->group = vr_value_or(it->group, more->group);
  it->group_size = vr_value_or(it->group_size, more->group_size);
  it->ranks = vr_value_or(it->ranks, more->ranks);
  if (!vr_text_equal(vr_text_of(it->kind), vr_text_of(more->kind))) return;
  it->bytes = vr_value_or(it->bytes, more->bytes);
  it->bytes_per_rank = vr_value_or(it->bytes_per_rank, more->bytes_per_rank);
}

// The operator knows most, so it is asked first. The kernel's name comes last, because one kernel, such as
// `SendRecv`, serves several kinds.
static vr_collective describe(vr_text name, vr_value args, const range *innermost) {
  vr_collective it = vr_collective_of_torch_args(args);
  const range *op = innermost;
  while (op && !op->is_operator)
    op = op->outer;
  if (op) complete(&it, &op->says);
  for (const range *other = innermost; other != op; other = other->outer)
    complete(&it, &other->says);
  it.kind = vr_value_or(it.kind, vr_collective_kind(name));
  it.bytes = vr_value_or(it.bytes, vr_size_times(it.bytes_per_rank, it.group_size));
  return it;
}

static vr_value bandwidth(vr_value bytes, vr_value duration, vr_value factor) {
  if (vr_is_absent(bytes) || vr_is_absent(duration) || duration.i <= 0 || vr_is_absent(factor))
    return vr_missing();
  return vr_real(VR_RATE, (double)bytes.i * 1e9 / (double)duration.i * factor.f);
}

static void set_if_read(vr_batch *batch, size_t row, vr_field field, vr_value value) {
  if (batch->layout->fields & VR_FIELD_BIT(field)) *vr_batch_cell(batch, row, field) = value;
}

static void fill(const void *state, const vr_relations *relations, vr_batch *batch, vr_arena *arena) {
  if (batch->table != VR_T_KERNELS || !(batch->layout->fields & VR_COLLECTIVE_FIELDS)) return;
  for (size_t row = 0; row < batch->count; row++) {
    vr_text name = vr_text_of(*vr_batch_cell(batch, row, VR_F_NAME));
    if (!vr_is_collective_kernel(name)) continue;
    const range *innermost = innermost_round_launch(state, &relations->linked_layout,
                                                    *vr_batch_cell(batch, row, VR_F_LAUNCH), batch->process);
    vr_collective it = describe(name, *vr_batch_cell(batch, row, VR_F_ARGS), innermost);
    vr_value duration = *vr_batch_cell(batch, row, VR_F_DURATION);
    set_if_read(batch, row, VR_F_COLLECTIVE, it.kind);
    set_if_read(batch, row, VR_F_MESSAGE_BYTES, it.bytes);
    set_if_read(batch, row, VR_F_GROUP, it.group);
    set_if_read(batch, row, VR_F_GROUP_SIZE, it.group_size);
    set_if_read(batch, row, VR_F_ALGBW, bandwidth(it.bytes, duration, vr_float(1)));
    set_if_read(batch, row, VR_F_BUSBW, bandwidth(it.bytes, duration, vr_bus_factor(&it)));
    if (batch->layout->fields & VR_F(GROUP_RANKS))
      *vr_batch_cell(batch, row, VR_F_GROUP_RANKS) = vr_collective_ranks(arena, &it);
  }
}

static void free_ranges(void *state) {
  range_index *index = state;
  free(index->ranges.items);
  vr_arena_free(&index->arena);
}

#define RANGE (VR_F(NAME) | VR_F(ARGS) | VR_F(TID) | VR_F(START) | VR_F(END))

const vr_relation vr_collective_relation = {
    .reads = {[VR_T_KERNELS] = VR_F(NAME) | VR_F(ARGS) | VR_F(DURATION) | VR_F(LAUNCH),
              [VR_T_CALLS] = RANGE,
              [VR_T_MARKERS] = RANGE},
    .state_size = sizeof(range_index),
    .project = project,
    .carried = carried,
    .collect = collect,
    .build = build,
    .fill = fill,
    .free = free_ranges,
};
