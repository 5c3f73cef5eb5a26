// The call tree: the relation that gives `parent`, `op`, `marker`, `module`, `frame`, `stack`, `self_time`
// and `depth`, and the positions that `within` goes by.
//
// Calls and markers are sorted by thread and start, so that each comes before those that it holds. One sweep
// (tree_sweep.c) then finds what lies round each. Both the nodes and that result are in sorters, so only the
// rows that a link leads to must stay in memory.
//
// The sorted order is a pre-order of the tree, so a row's descendants are the rows just after it. That makes
// "has an ancestor in S" a question of ranges, which the same join answers as for `during`. Node i has the
// position 2i, and the GPU rows that it launched have 2i + 1.
#include "runtime/relations/call_tree.h"

#include "runtime/relations/python_frames.h"

#define ON_A_THREAD (VR_F(TID) | VR_F(START) | VR_F(END))

static vr_node_class class_of(const vr_batch *batch, size_t row) {
  if (batch->table != VR_T_CALLS) return batch->table == VR_T_MARKERS ? VR_NODE_MARKER : VR_NODE_LEAF;
  vr_value api = *vr_batch_cell(batch, row, VR_F_API);
  if (api.kind != VR_TEXT) return VR_NODE_CALL;
  if (vr_text_is(vr_text_of(api), "torch") || vr_text_is(vr_text_of(api), "xla")) return VR_NODE_OPERATOR;
  return vr_text_is(vr_text_of(api), "python") ? VR_NODE_PYTHON : VR_NODE_CALL;
}

// False for a row with no thread or no start, which is in no tree. One with no end holds all that follows.
static bool describe(const vr_batch *batch, size_t row, vr_tree_node *node) {
  vr_value tid = *vr_batch_cell(batch, row, VR_F_TID);
  vr_value end = *vr_batch_cell(batch, row, VR_F_END);
  vr_row_key key = vr_key_of(batch, row);
  *node = (vr_tree_node){.process = key.process,
                         .tid = tid.i,
                         .start = key.start,
                         .inverted_end = ~(vr_is_integer(end) ? end.i : INT64_MAX),
                         .class_and_file = (int64_t)class_of(batch, row) << 32U | key.file,
                         .record = key.record,
                         .repeat = batch->positions[row].repeat,
                         .sequence = -1};
  return vr_is_integer(tid) && key.start != INT64_MAX;
}

vr_fields vr_fields_given_by(const vr_recording *recording) {
  vr_fields fields = vr_has_table(recording, VR_T_MARKERS) ? VR_F(MARKER) : 0;
  if (vr_has_api(recording, VR_TEXT_OF("torch")) || vr_has_api(recording, VR_TEXT_OF("xla")))
    fields |= VR_F(OP);
  if (vr_has_api(recording, VR_TEXT_OF("python"))) fields |= VR_F(MODULE) | VR_F(FRAME);
  return fields;
}

static vr_fields carried(const vr_facts *facts, vr_table table, vr_fields fields) {
  bool is_on_gpu = !(vr_table_about(table)->members & ~vr_table_about(VR_T_GPU)->members);
  if ((fields & ON_A_THREAD) == ON_A_THREAD) fields |= VR_F(DEPTH);
  if (fields & VR_F(OP_NAME)) fields |= VR_F(OP);
  vr_fields host = is_on_gpu ? facts->carried[VR_T_CALLS] : fields;
  if ((host & ON_A_THREAD) != ON_A_THREAD || (is_on_gpu && !(fields & VR_F(LAUNCH)))) return fields;
  return fields | VR_F(PARENT) | VR_F(STACK) | VR_F(SELF_TIME) | vr_fields_given_by(&facts->recorded);
}

static bool reads_links(const vr_relations *relations) {
  return (relations->fields & (VR_F(PARENT) | VR_F(OP) | VR_F(MARKER))) != 0;
}

// Which rows a link will lead to is not known yet, so all that it may wait in a spool. Returns the place of
// the first.
static uint32_t spool_targets(vr_call_tree *tree, vr_relations *relations, const vr_batch *batch,
                              bool *is_spooled) {
  uint32_t count = 0;
  for (size_t row = 0; row < batch->count; row++) {
    vr_tree_node node;
    is_spooled[row] = batch->table != VR_T_ALLOCATIONS && reads_links(relations) &&
                      describe(batch, row, &node) &&
                      (vr_class_of(&node) == VR_NODE_MARKER || vr_class_of(&node) == VR_NODE_OPERATOR ||
                       (relations->fields & VR_F(PARENT)));
    count += is_spooled[row];
  }
  if (!count) return 0;
  pthread_mutex_lock(&relations->lock);
  uint32_t first = tree->spooled_count;
  tree->spooled_count += count;
  vr_spool_linked_rows(relations, &tree->spool, batch, is_spooled);
  pthread_mutex_unlock(&relations->lock);
  return first;
}

void vr_tree_add_nodes(vr_call_tree *tree, vr_relations *relations, const vr_batch *batch) {
  bool is_spooled[VR_BATCH_ROWS];
  uint32_t place = spool_targets(tree, relations, batch, is_spooled);
  vr_sorter *nodes = vr_own_sorter(&tree->nodes, relations->spill, VR_NODE_WORDS);
  vr_buffer with_name = {0};
  if (batch->table == VR_T_MARKERS) tree->has_markers = true;
  for (size_t row = 0; row < batch->count; row++) {
    union {
      vr_tree_node node;
      int64_t words[sizeof(vr_tree_node) / sizeof(int64_t)];
    } it;
    if (!describe(batch, row, &it.node)) continue;
    it.node.spooled = is_spooled[row] ? place++ : VR_NONE;
    if (vr_class_of(&it.node) == VR_NODE_OPERATOR && (relations->fields & VR_F(MODULE))) {
      vr_sequence sequence = vr_sequence_of(*vr_batch_cell(batch, row, VR_F_ARGS));
      it.node.sequence = sequence.number;
      it.node.is_backward = sequence.number >= 0 && sequence.is_backward;
    }
    vr_value name = *vr_batch_cell(batch, row, VR_F_NAME);
    if (name.kind != VR_TEXT) name = vr_literal("");
    it.node.name = name.flags & VR_LASTING ? name.s : NULL;
    it.node.name_length = name.len;
    vr_text rest = {(const char *)&it.words[VR_NODE_WORDS], sizeof it - VR_NODE_WORDS * sizeof(int64_t)};
    if (!it.node.name) {
      with_name.len = 0;
      vr_buffer_add(&with_name, rest);
      vr_buffer_add(&with_name, vr_text_of(name));
      rest = vr_buffer_text(&with_name);
    }
    vr_sorter_add(nodes, it.words, rest);
  }
  vr_buffer_free(&with_name);
}

static void collect(void *state, vr_relations *relations, const vr_batch *batch) {
  vr_call_tree *tree = state;
  if (!tree->is_partial) vr_tree_add_nodes(tree, relations, batch);
}

static bool build(void *state, vr_relations *relations, vr_error *error) {
  vr_call_tree *tree = state;
  vr_shared_sorter_free(&tree->wanted);
  vr_shared_sorter_finish(&tree->nodes);
  if (tree->nodes.all.count >= VR_NONE) return VR_FAIL(error, "the trace has too many calls for a call tree");
  tree->is_target = vr_alloc(tree->spooled_count, sizeof(bool));
  tree->linked_cells = vr_alloc(tree->spooled_count, sizeof(const vr_value *));
  vr_sweep_tree(tree, relations);
  bool ok = vr_keep_spooled_rows(relations, &tree->spool, tree->is_target, tree->linked_cells, error);
  vr_spool_free(&tree->spool);
  return ok;
}

typedef struct {
  uint32_t index;
  vr_value name;
} ancestor;

// One batch that is being filled, and the row that it has got to.
typedef struct {
  const vr_call_tree *tree;
  const vr_relations *relations;
  vr_batch *batch;
  size_t row;
  vr_arena *arena;
  vr_cursor nodes, surroundings, borrowed;
  VR_ARRAY(ancestor) stack; // the last that was asked for, most of which the next row shares
} filling;

static vr_value *cell_if_read(const filling *it, vr_field field) {
  return it->batch->layout->fields & VR_FIELD_BIT(field) ? vr_batch_cell(it->batch, it->row, field) : NULL;
}

// False if they were lost.
static bool surroundings_of(filling *it, uint32_t index, vr_surroundings *round) {
  const int64_t *record = vr_cursor_read(&it->surroundings, index, NULL);
  if (record) memcpy(round, record, sizeof *round);
  return record != NULL;
}

static vr_value name_of(filling *it, uint32_t index) {
  const vr_tree_node *node = index == VR_NONE ? NULL : vr_node_at(&it->nodes, index);
  if (!node) return vr_missing();
  vr_value name = vr_string(vr_node_name(node));
  return node->name ? vr_lasting(name) : vr_value_copy(it->arena, name);
}

static vr_value link_to(const filling *it, uint32_t spooled) {
  const vr_value *cells = spooled == VR_NONE ? NULL : it->tree->linked_cells[spooled];
  return cells ? vr_lasting(vr_list(cells, it->relations->linked_layout.width)) : vr_missing();
}

static uint32_t marker_of(filling *it, const vr_surroundings *round) {
  if (round->linked[VR_AS_MARKER] != VR_NONE) return round->linked[VR_AS_MARKER];
  const int64_t *borrowed = vr_cursor_find(&it->borrowed, &round->index, 1, NULL);
  return borrowed ? (uint32_t)borrowed[1] : VR_NONE;
}

// The names from the outermost row down to this one, which is the last of `count`.
static vr_value stack_down_to(filling *it, uint32_t index, size_t count) {
  VR_RESERVE(it->stack, count);
  ancestor *stack = it->stack.items;
  vr_surroundings round = {.parent = index};
  for (size_t i = count; i-- > 0 && (i >= it->stack.count || stack[i].index != round.parent);) {
    stack[i] = (ancestor){round.parent, name_of(it, round.parent)};
    if (!surroundings_of(it, round.parent, &round)) round.parent = VR_NONE;
  }
  it->stack.count = count;
  vr_value *names = vr_arena_alloc(it->arena, count * sizeof *names);
  for (size_t i = 0; i < count; i++)
    names[i] = stack[i].name;
  return vr_list(names, count);
}

// The fields that a GPU row shares with its launch.
static void fill_enclosures(filling *it, const vr_surroundings *round) {
  vr_value *cell = NULL;
  if ((cell = cell_if_read(it, VR_F_OP))) *cell = link_to(it, round->linked[VR_AS_OP]);
  if ((cell = cell_if_read(it, VR_F_MARKER))) *cell = link_to(it, marker_of(it, round));
  if ((cell = cell_if_read(it, VR_F_MODULE))) *cell = vr_module_path(it->tree, round->module);
  if ((cell = cell_if_read(it, VR_F_FRAME))) *cell = name_of(it, round->frame);
}

static void fill_host_row(filling *it) {
  vr_tree_node node;
  int64_t key[VR_NODE_WORDS];
  if (!it->tree->nodes.all.count || !describe(it->batch, it->row, &node)) return;
  if (!vr_cursor_find(&it->nodes, memcpy(key, &node, sizeof key), VR_NODE_WORDS, NULL)) return;
  uint32_t index = (uint32_t)it->nodes.found;
  vr_value *cell = NULL;
  if ((cell = cell_if_read(it, VR_F_POSITION))) *cell = vr_int(2 * (int64_t)index);
  vr_surroundings round;
  bool reads_more = (it->batch->layout->fields & (VR_TREE_FIELDS | VR_F(DEPTH)) & ~VR_F(POSITION)) != 0;
  if (!reads_more || !surroundings_of(it, index, &round)) return;
  fill_enclosures(it, &round);
  if ((cell = cell_if_read(it, VR_F_PARENT))) *cell = link_to(it, round.linked[VR_AS_PARENT]);
  if ((cell = cell_if_read(it, VR_F_STACK))) *cell = stack_down_to(it, round.parent, round.depth);
  if ((cell = cell_if_read(it, VR_F_SUBTREE_END))) *cell = vr_int(2 * ((int64_t)round.last + 1));
  if ((cell = cell_if_read(it, VR_F_SELF_TIME)) && vr_node_end(&node) != INT64_MAX)
    *cell = vr_integer(VR_DURATION, (int64_t)(vr_node_length(&node) - round.in_children));
  // A depth that the reader gave stays.
  if ((cell = cell_if_read(it, VR_F_DEPTH)) && vr_is_absent(*cell) && vr_class_of(&node) != VR_NODE_LEAF)
    *cell = vr_int(round.depth);
}

// A row that was launched before tracing began is within nothing. One whose launch was lost could be within
// anything.
static void fill_gpu_row(filling *it) {
  vr_value launch = *vr_batch_cell(it->batch, it->row, VR_F_LAUNCH);
  vr_value position =
      vr_is_absent(launch) ? launch : launch.items[it->relations->linked_layout.cell[VR_F_POSITION]];
  vr_value *cell = NULL;
  if ((cell = cell_if_read(it, VR_F_PARENT))) *cell = launch;
  if ((cell = cell_if_read(it, VR_F_SELF_TIME))) *cell = *vr_batch_cell(it->batch, it->row, VR_F_DURATION);
  if ((cell = cell_if_read(it, VR_F_POSITION)) &&
      !vr_is_absent(*vr_batch_cell(it->batch, it->row, VR_F_ISSUED)))
    *cell = vr_int(vr_is_absent(position) ? -1 : position.i + 1);
  vr_surroundings round;
  if (vr_is_absent(position) || !surroundings_of(it, (uint32_t)(position.i / 2), &round)) return;
  fill_enclosures(it, &round);
  if ((cell = cell_if_read(it, VR_F_STACK)))
    *cell = stack_down_to(it, (uint32_t)round.index, (size_t)round.depth + 1);
}

// XLA writes the name of the operator on the row itself, since one graph launch may run many operators. The
// trace has no row for such an operator, so the link leads to one that has only a name and an API.
static void fill_named_operator(const filling *it) {
  const vr_value *name = cell_if_read(it, VR_F_OP_NAME);
  vr_value *link = cell_if_read(it, VR_F_OP);
  if (!name || !link || vr_is_absent(*name)) return;
  const vr_layout *layout = &it->relations->linked_layout;
  vr_value *cells = VR_NEW_ARRAY(it->arena, vr_value, layout->width);
  for (size_t i = 0; i < layout->width; i++)
    cells[i] = vr_missing();
  if (layout->fields & VR_F(NAME)) cells[layout->cell[VR_F_NAME]] = *name;
  if (layout->fields & VR_F(API)) cells[layout->cell[VR_F_API]] = vr_literal("xla");
  *link = vr_list(cells, layout->width);
}

static void fill(const void *state, const vr_relations *relations, vr_batch *batch, vr_arena *arena) {
  vr_fields fields = batch->layout->fields;
  bool is_on_gpu = vr_table_about(VR_T_GPU)->members & VR_TABLE_BIT(batch->table);
  bool is_on_host = vr_tree_relation.reads[batch->table] != 0;
  const vr_call_tree *tree = state;
  filling it = {.tree = tree,
                .relations = relations,
                .batch = batch,
                .arena = arena,
                .nodes = {.sorter = &tree->nodes.all},
                .surroundings = {.sorter = &tree->surroundings},
                .borrowed = {.sorter = &tree->borrowed}};
  for (; (fields & (VR_TREE_FIELDS | VR_F(DEPTH))) && it.row < batch->count; it.row++) {
    if (is_on_host) fill_host_row(&it);
    if (is_on_gpu && (fields & VR_TREE_FIELDS)) fill_gpu_row(&it);
    fill_named_operator(&it);
    if ((is_on_gpu || batch->table == VR_T_ALLOCATIONS) && (fields & VR_F(DEPTH)))
      *vr_batch_cell(batch, it.row, VR_F_DEPTH) = vr_int(0);
  }
  vr_cursor_close(&it.nodes);
  vr_cursor_close(&it.surroundings);
  vr_cursor_close(&it.borrowed);
  free(it.stack.items);
}

static void free_tree(void *state) {
  vr_call_tree *tree = state;
  vr_shared_sorter_free(&tree->wanted);
  vr_shared_sorter_free(&tree->nodes);
  vr_sorter_free(&tree->surroundings);
  vr_sorter_free(&tree->borrowed);
  free(tree->module_paths.items);
  free(tree->is_target);
  free((void *)tree->linked_cells);
  vr_spool_free(&tree->spool);
  vr_arena_free(&tree->arena);
}

const vr_relation vr_tree_relation = {
    // A call that is kept as a launch takes its position along, by which its GPU rows find its node.
    .reads = {[VR_T_CALLS] = ON_A_THREAD | VR_F(API) | VR_F(POSITION),
              [VR_T_MARKERS] = ON_A_THREAD,
              [VR_T_ALLOCATIONS] = ON_A_THREAD},
    .state_size = sizeof(vr_call_tree),
    .collects_at_once = true,
    .project = vr_project_names_and_sequences,
    .carried = carried,
    .collect = collect,
    .build = build,
    .fill = fill,
    .free = free_tree,
};
