// The call tree: the relation that gives `parent`, `op`, `marker`, `module`, `frame`, `stack`, `self_time`
// and `depth`, and the positions that `within` goes by.
//
// Calls and markers are sorted by thread and start, so that each comes before those that it holds, and are
// then swept with a stack of the ones that are still open. The top of that stack is the parent. Operators,
// markers, modules and frames each have a stack of their own, since a marker that is opened in one Python
// function and closed in another holds rows without being their ancestor. All this takes O(n log n), for the
// sort.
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
  *node = (vr_tree_node){.start = key.start,
                         .end = vr_is_integer(end) ? end.i : INT64_MAX,
                         .tid = tid.i,
                         .record = key.record,
                         .process = key.process,
                         .file = key.file,
                         .repeat = (uint16_t)batch->positions[row].repeat,
                         .class = class_of(batch, row)};
  return vr_is_integer(tid) && key.start != INT64_MAX;
}

// Thread by thread, each row before those that it holds. Rows with the same times go by their class, since
// coarse clocks often give an operator the times of the one call inside it.
static int outermost_first(const void *left, const void *right) {
  const vr_tree_node *a = left, *b = right;
  if (a->process != b->process) return VR_ORDER(a->process, b->process);
  if (a->tid != b->tid) return VR_ORDER(a->tid, b->tid);
  if (a->start != b->start) return VR_ORDER(a->start, b->start);
  if (a->end != b->end) return VR_ORDER(b->end, a->end);
  if (a->class != b->class) return VR_ORDER(a->class, b->class);
  if (a->file != b->file) return VR_ORDER(a->file, b->file);
  return a->record != b->record ? VR_ORDER(a->record, b->record) : VR_ORDER(a->repeat, b->repeat);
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

// Which rows a link will lead to is not known yet, so they all wait in a spool, in the order of their nodes.
void vr_tree_add_nodes(vr_call_tree *tree, const vr_relations *relations, const vr_batch *batch) {
  bool is_spooled[VR_BATCH_ROWS];
  for (size_t row = 0; row < batch->count; row++) {
    vr_tree_node node;
    is_spooled[row] = false;
    if (!describe(batch, row, &node)) continue;
    bool may_be_linked =
        node.class == VR_NODE_MARKER || node.class == VR_NODE_OPERATOR || (relations->fields & VR_F(PARENT));
    is_spooled[row] = may_be_linked && node.class != VR_NODE_LEAF && reads_links(relations);
    node.spooled = is_spooled[row] ? tree->spooled_count++ : VR_NONE;
    vr_value name = vr_value_copy(&tree->arena, *vr_batch_cell(batch, row, VR_F_NAME));
    node.name = name.kind == VR_TEXT ? name.s : "";
    node.name_length = name.kind == VR_TEXT ? name.len : 0;
    node.sequence = node.class == VR_NODE_OPERATOR && (relations->fields & VR_F(MODULE))
                        ? vr_note_sequence(tree, *vr_batch_cell(batch, row, VR_F_ARGS))
                        : VR_NONE;
    VR_PUSH(tree->nodes, node);
  }
  if (batch->table != VR_T_ALLOCATIONS && reads_links(relations))
    vr_spool_add(&tree->spool, relations->spill, batch, is_spooled, &relations->linked_layout);
}

static void collect(void *state, const vr_relations *relations, const vr_batch *batch) {
  vr_call_tree *tree = state;
  if (!tree->is_partial) vr_tree_add_nodes(tree, relations, batch);
}

static bool holds(const vr_tree_node *outer, const vr_tree_node *inner) {
  return outer->process == inner->process && outer->tid == inner->tid && inner->start < outer->end &&
         inner->end <= outer->end;
}

static bool can_enclose(const vr_call_tree *tree, const vr_tree_node *node, vr_enclosure as) {
  switch (as) {
  case VR_AS_OP: return node->class == VR_NODE_OPERATOR;
  case VR_AS_MARKER: return node->class == VR_NODE_MARKER;
  case VR_AS_MODULE: return vr_gives_module(tree, node);
  case VR_AS_FRAME: return node->class == VR_NODE_PYTHON && vr_is_users_frame(vr_node_name(node));
  default: return node->class != VR_NODE_LEAF;
  }
}

// The stack is kept in the nodes: what lies beneath a node is its own enclosure. A node that is popped for
// not holding this one is never needed again, since this one holds all the later rows that it would.
static void find_enclosures(vr_call_tree *tree, vr_enclosure as) {
  vr_tree_node *nodes = tree->nodes.items;
  uint32_t top = VR_NONE;
  for (uint32_t i = 0; i < tree->nodes.count; i++) {
    uint32_t holder = top;
    while (holder != VR_NONE && !holds(&nodes[holder], &nodes[i])) {
      holder = nodes[holder].inside[as];
      // A row that encloses nothing leaves the stack as it is, less what has ended.
      if (nodes[top].end <= nodes[i].start || nodes[top].tid != nodes[i].tid ||
          nodes[top].process != nodes[i].process)
        top = nodes[top].inside[as];
    }
    nodes[i].inside[as] = holder;
    if (can_enclose(tree, &nodes[i], as)) top = i;
  }
}

// Children come after their parents, so one sweep forward gives the depths, and one back the subtrees.
static void measure_subtrees(vr_call_tree *tree) {
  const vr_tree_node *nodes = tree->nodes.items;
  vr_subtree *subtrees = tree->subtrees = vr_alloc(tree->nodes.count, sizeof *subtrees);
  for (uint32_t i = 0; i < tree->nodes.count; i++) {
    uint32_t parent = nodes[i].inside[VR_AS_PARENT];
    subtrees[i] = (vr_subtree){.depth = parent == VR_NONE ? 0 : subtrees[parent].depth + 1, .last = i};
  }
  for (size_t i = tree->nodes.count; i-- > 0;) {
    uint32_t parent = nodes[i].inside[VR_AS_PARENT];
    if (parent == VR_NONE) continue;
    if (subtrees[parent].last < subtrees[i].last) subtrees[parent].last = subtrees[i].last;
    if (nodes[i].class != VR_NODE_LEAF)
      subtrees[parent].in_children += (uint64_t)nodes[i].end - (uint64_t)nodes[i].start;
  }
}

static uint64_t length_of(const vr_tree_node *node) {
  return (uint64_t)node->end - (uint64_t)node->start;
}

// By process and start. At one instant the markers come first, the longest leading.
static int by_time(const void *left, const void *right) {
  const vr_tree_node *a = *(const vr_tree_node *const *)left, *b = *(const vr_tree_node *const *)right;
  if (a->process != b->process) return VR_ORDER(a->process, b->process);
  if (a->start != b->start) return VR_ORDER(a->start, b->start);
  if ((a->class == VR_NODE_MARKER) != (b->class == VR_NODE_MARKER))
    return a->class == VR_NODE_MARKER ? -1 : 1;
  return a->end != b->end ? VR_ORDER(b->end, a->end) : VR_ORDER(a, b);
}

typedef VR_ARRAY(vr_tree_node *) node_list;

// Of two markers as long as each other, the later one counts as the shorter.
static bool is_shorter(const vr_tree_node *a, const vr_tree_node *b) {
  return length_of(a) != length_of(b) ? length_of(a) < length_of(b) : by_time(&a, &b) > 0;
}

static void heap_push(node_list *heap, vr_tree_node *node) {
  size_t at = heap->count;
  VR_PUSH(*heap, node);
  for (; at > 0 && is_shorter(node, heap->items[(at - 1) / 2]); at = (at - 1) / 2)
    heap->items[at] = heap->items[(at - 1) / 2];
  heap->items[at] = node;
}

static void heap_pop(node_list *heap) {
  vr_tree_node *last = heap->items[--heap->count];
  size_t at = 0;
  for (size_t child = 1; child < heap->count; at = child, child = 2 * at + 1) {
    if (child + 1 < heap->count && is_shorter(heap->items[child + 1], heap->items[child])) child++;
    if (!is_shorter(heap->items[child], last)) break;
    heap->items[at] = heap->items[child];
  }
  heap->items[at] = last;
}

// PyTorch runs the backward pass on a thread that has no markers. Such a row takes the shortest marker of its
// process that is open when it starts, which a sweep through time keeps on top of a heap.
static void borrow_markers(vr_call_tree *tree) {
  node_list rows = {0}, open = {0};
  for (vr_tree_node *node = tree->nodes.items; node < tree->nodes.items + tree->nodes.count; node++)
    if (node->class == VR_NODE_MARKER || node->inside[VR_AS_MARKER] == VR_NONE) VR_PUSH(rows, node);
  vr_sort(rows.items, rows.count, sizeof(vr_tree_node *), by_time);
  for (size_t i = 0; i < rows.count; i++) {
    vr_tree_node *node = rows.items[i];
    if (i && rows.items[i - 1]->process != node->process) open.count = 0;
    while (open.count && open.items[0]->end <= node->start)
      heap_pop(&open);
    if (open.count && node->inside[VR_AS_MARKER] == VR_NONE)
      node->inside[VR_AS_MARKER] = (uint32_t)(open.items[0] - tree->nodes.items);
    if (node->class == VR_NODE_MARKER) heap_push(&open, node);
  }
  free(rows.items);
  free(open.items);
}

// Marks, by their place in the spool, the rows that some link leads to.
static bool *find_link_targets(const vr_call_tree *tree, const vr_relations *relations) {
  static const vr_field links[] = {
      [VR_AS_PARENT] = VR_F_PARENT, [VR_AS_OP] = VR_F_OP, [VR_AS_MARKER] = VR_F_MARKER};
  const vr_layout *spooled = relations->trace->spooled;
  vr_fields of_host_rows = spooled[VR_T_CALLS].fields | spooled[VR_T_MARKERS].fields |
                           spooled[VR_T_ALLOCATIONS].fields | relations->linked_layout.fields;
  bool *is_target = vr_alloc(tree->spooled_count, sizeof(bool));
  for (const vr_tree_node *node = tree->nodes.items; node < tree->nodes.items + tree->nodes.count; node++)
    for (size_t as = 0; as < VR_COUNT(links); as++) {
      // If only GPU rows read the link, only that of a call which could be a launch is needed.
      vr_fields read = node->class == VR_NODE_CALL ? relations->fields : of_host_rows;
      if ((read & VR_FIELD_BIT(links[as])) && node->inside[as] != VR_NONE)
        is_target[tree->nodes.items[node->inside[as]].spooled] = true;
    }
  return is_target;
}

static bool keep_link_targets(vr_call_tree *tree, vr_relations *relations, vr_error *error) {
  bool *is_target = find_link_targets(tree, relations);
  tree->linked_cells = vr_alloc(tree->spooled_count, sizeof(const vr_value *));
  bool ok = vr_keep_spooled_rows(relations, &tree->spool, is_target, tree->linked_cells, error);
  vr_spool_free(&tree->spool);
  free(is_target);
  return ok;
}

static bool build(void *state, vr_relations *relations, vr_error *error) {
  vr_call_tree *tree = state;
  vr_fields fields = relations->fields;
  if (tree->nodes.count >= VR_NONE) return VR_FAIL(error, "the trace has too many calls for a call tree");
  vr_sort(tree->nodes.items, tree->nodes.count, sizeof(vr_tree_node), outermost_first);
  find_enclosures(tree, VR_AS_PARENT);
  if (fields & VR_F(OP)) find_enclosures(tree, VR_AS_OP);
  if (fields & VR_F(FRAME)) find_enclosures(tree, VR_AS_FRAME);
  if (fields & VR_F(MARKER)) find_enclosures(tree, VR_AS_MARKER);
  if (fields & VR_F(MARKER)) borrow_markers(tree);
  if (fields & VR_F(MODULE)) find_enclosures(tree, VR_AS_MODULE);
  if (fields & VR_F(MODULE)) vr_find_module_paths(tree);
  if (fields & (VR_F(DEPTH) | VR_F(STACK) | VR_F(SELF_TIME) | VR_F(SUBTREE_END))) measure_subtrees(tree);
  return !reads_links(relations) || keep_link_targets(tree, relations, error);
}

static vr_value name_value(const vr_tree_node *node) {
  return vr_lasting(vr_string(vr_node_name(node)));
}

static vr_value link_to(const vr_call_tree *tree, const vr_relations *relations, uint32_t node) {
  const vr_value *cells = node == VR_NONE ? NULL : tree->linked_cells[tree->nodes.items[node].spooled];
  return cells ? vr_lasting(vr_list(cells, relations->linked_layout.width)) : vr_missing();
}

// The names from the outermost row down to this one.
static vr_value stack_down_to(const vr_call_tree *tree, uint32_t node, vr_arena *arena) {
  size_t count = node == VR_NONE ? 0 : (size_t)tree->subtrees[node].depth + 1;
  vr_value *names = VR_NEW_ARRAY(arena, vr_value, count);
  for (size_t i = count; i-- > 0; node = tree->nodes.items[node].inside[VR_AS_PARENT])
    names[i] = name_value(&tree->nodes.items[node]);
  return vr_list(names, count);
}

// One row that is being filled.
typedef struct {
  const vr_call_tree *tree;
  const vr_relations *relations;
  vr_batch *batch;
  size_t row;
  vr_arena *arena;
} filling;

static vr_value *cell_if_read(const filling *it, vr_field field) {
  return it->batch->layout->fields & VR_FIELD_BIT(field) ? vr_batch_cell(it->batch, it->row, field) : NULL;
}

// The fields that a GPU row shares with its launch.
static void fill_enclosures(const filling *it, uint32_t index) {
  const vr_tree_node *node = &it->tree->nodes.items[index];
  vr_value *cell = NULL;
  if ((cell = cell_if_read(it, VR_F_OP))) *cell = link_to(it->tree, it->relations, node->inside[VR_AS_OP]);
  if ((cell = cell_if_read(it, VR_F_MARKER)))
    *cell = link_to(it->tree, it->relations, node->inside[VR_AS_MARKER]);
  if ((cell = cell_if_read(it, VR_F_MODULE))) *cell = vr_module_of(it->tree, index);
  if ((cell = cell_if_read(it, VR_F_FRAME)) && node->inside[VR_AS_FRAME] != VR_NONE)
    *cell = name_value(&it->tree->nodes.items[node->inside[VR_AS_FRAME]]);
}

static void fill_host_row(const filling *it) {
  const vr_call_tree *tree = it->tree;
  vr_tree_node wanted;
  if (!describe(it->batch, it->row, &wanted) || !tree->nodes.count) return;
  const vr_tree_node *node =
      bsearch(&wanted, tree->nodes.items, tree->nodes.count, sizeof wanted, outermost_first);
  if (!node) return;
  uint32_t index = (uint32_t)(node - tree->nodes.items);
  vr_value *cell = NULL;
  fill_enclosures(it, index);
  if ((cell = cell_if_read(it, VR_F_POSITION))) *cell = vr_int(2 * (int64_t)index);
  if ((cell = cell_if_read(it, VR_F_PARENT)))
    *cell = link_to(tree, it->relations, node->inside[VR_AS_PARENT]);
  if ((cell = cell_if_read(it, VR_F_STACK)))
    *cell = stack_down_to(tree, node->inside[VR_AS_PARENT], it->arena);
  if ((cell = cell_if_read(it, VR_F_SUBTREE_END)))
    *cell = vr_int(2 * ((int64_t)tree->subtrees[index].last + 1));
  if ((cell = cell_if_read(it, VR_F_SELF_TIME)) && node->end != INT64_MAX)
    *cell = vr_integer(VR_DURATION, (int64_t)(length_of(node) - tree->subtrees[index].in_children));
  // A depth that the reader gave stays.
  if ((cell = cell_if_read(it, VR_F_DEPTH)) && vr_is_absent(*cell) && node->class != VR_NODE_LEAF)
    *cell = vr_int(tree->subtrees[index].depth);
}

// A row that was launched before tracing began is within nothing. One whose launch was lost could be within
// anything.
static void fill_gpu_row(const filling *it) {
  vr_value launch = *vr_batch_cell(it->batch, it->row, VR_F_LAUNCH);
  vr_value position =
      vr_is_absent(launch) ? launch : launch.items[it->relations->linked_layout.cell[VR_F_POSITION]];
  vr_value *cell = NULL;
  if ((cell = cell_if_read(it, VR_F_PARENT))) *cell = launch;
  if ((cell = cell_if_read(it, VR_F_SELF_TIME))) *cell = *vr_batch_cell(it->batch, it->row, VR_F_DURATION);
  if ((cell = cell_if_read(it, VR_F_POSITION)) &&
      !vr_is_absent(*vr_batch_cell(it->batch, it->row, VR_F_ISSUED)))
    *cell = vr_int(vr_is_absent(position) ? -1 : position.i + 1);
  if (vr_is_absent(position)) return;
  fill_enclosures(it, (uint32_t)(position.i / 2));
  if ((cell = cell_if_read(it, VR_F_STACK)))
    *cell = stack_down_to(it->tree, (uint32_t)(position.i / 2), it->arena);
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
  filling it = {state, relations, batch, 0, arena};
  for (; (fields & (VR_TREE_FIELDS | VR_F(DEPTH))) && it.row < batch->count; it.row++) {
    if (is_on_host) fill_host_row(&it);
    if (is_on_gpu && (fields & VR_TREE_FIELDS)) fill_gpu_row(&it);
    fill_named_operator(&it);
    if ((is_on_gpu || batch->table == VR_T_ALLOCATIONS) && (fields & VR_F(DEPTH)))
      *vr_batch_cell(batch, it.row, VR_F_DEPTH) = vr_int(0);
  }
}

static void free_tree(void *state) {
  vr_call_tree *tree = state;
  free(tree->wanted.items);
  free(tree->nodes.items);
  free(tree->sequences.items);
  free(tree->subtrees);
  free(tree->module_paths);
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
    .project = vr_project_names_and_sequences,
    .carried = carried,
    .collect = collect,
    .build = build,
    .fill = fill,
    .free = free_tree,
};
