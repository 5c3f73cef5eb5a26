// Sweeps the sorted nodes of the call tree once, with a stack of the ones that are still open. The top of
// that stack is the parent. Operators, markers, modules and frames each have a stack of their own, since a
// marker that is opened in one Python function and closed in another holds rows without being their ancestor.
#include "runtime/relations/python_frames.h"

static const vr_field fields_of[VR_ENCLOSURE_COUNT] = {[VR_AS_PARENT] = VR_F_PARENT,
                                                       [VR_AS_OP] = VR_F_OP,
                                                       [VR_AS_MARKER] = VR_F_MARKER,
                                                       [VR_AS_MODULE] = VR_F_MODULE,
                                                       [VR_AS_FRAME] = VR_F_FRAME};

typedef struct {
  int64_t end;
  uint32_t spooled;
  uint32_t gives_module; // to the rows inside it
  vr_surroundings round; // complete once it leaves the stack of parents
} open_node;

typedef struct {
  vr_call_tree *tree;
  vr_fields fields, fields_of_host_rows;
  VR_ARRAY(open_node) stacks[VR_ENCLOSURE_COUNT];
  vr_module_finder modules;
  vr_sorter for_borrowing;
} sweep;

static void add_surroundings(sweep *s, const vr_surroundings *round) {
  vr_text rest = {(const char *)round + sizeof round->index, sizeof *round - sizeof round->index};
  vr_sorter_add(&s->tree->surroundings, &round->index, rest);
}

// Leaves `count` nodes on a stack. What lies beneath a node on the stack of parents is its own parent.
static void pop_to(sweep *s, vr_enclosure as, size_t count) {
  open_node *stack = s->stacks[as].items;
  for (size_t i = s->stacks[as].count; as == VR_AS_PARENT && i-- > count;) {
    add_surroundings(s, &stack[i].round);
    if (i && stack[i - 1].round.last < stack[i].round.last) stack[i - 1].round.last = stack[i].round.last;
  }
  s->stacks[as].count = count;
}

static bool can_enclose(const vr_tree_node *node, vr_enclosure as) {
  vr_node_class class = vr_class_of(node);
  switch (as) {
  case VR_AS_OP: return class == VR_NODE_OPERATOR;
  case VR_AS_MARKER: return class == VR_NODE_MARKER;
  case VR_AS_MODULE: return vr_is_module(node) || node->is_backward;
  case VR_AS_FRAME: return class == VR_NODE_PYTHON && vr_is_users_frame(vr_node_name(node));
  default: return class != VR_NODE_LEAF;
  }
}

// The innermost on the stack that holds the node, or NULL. If the node is about to be pushed, those above
// that one are never needed again, since the node holds all the later rows that they would.
static open_node *find_holder(sweep *s, vr_enclosure as, const vr_tree_node *node, bool will_push) {
  open_node *stack = s->stacks[as].items;
  size_t open = s->stacks[as].count;
  while (open && stack[open - 1].end <= node->start)
    open--;
  size_t holding = open;
  while (holding && (stack[holding - 1].end <= node->start || stack[holding - 1].end < vr_node_end(node)))
    holding--;
  pop_to(s, as, will_push ? holding : open);
  return holding ? &stack[holding - 1] : NULL;
}

// If only GPU rows read a link, only that of a call which could be a launch is needed.
static bool is_read(const sweep *s, const vr_tree_node *node, vr_enclosure link) {
  vr_fields read = vr_class_of(node) == VR_NODE_CALL ? s->fields : s->fields_of_host_rows;
  return (read & VR_FIELD_BIT(fields_of[link])) != 0;
}

static void enter(sweep *s, vr_enclosure as, open_node *holder, const vr_tree_node *node,
                  vr_surroundings *round) {
  if (as < VR_TREE_LINKS && holder->spooled != VR_NONE) {
    round->linked[as] = holder->spooled;
    if (is_read(s, node, as)) s->tree->is_target[holder->spooled] = true;
  }
  if (as == VR_AS_MODULE) round->module = holder->gives_module;
  if (as == VR_AS_FRAME) round->frame = (uint32_t)holder->round.index;
  if (as != VR_AS_PARENT) return;
  round->parent = (uint32_t)holder->round.index;
  round->depth = holder->round.depth + 1;
  holder->round.last = round->last;
  if (vr_class_of(node) != VR_NODE_LEAF) holder->round.in_children += vr_node_length(node);
}

static void visit(sweep *s, const vr_tree_node *node, uint32_t index) {
  open_node it = {vr_node_end(node),
                  node->spooled,
                  VR_NONE,
                  {index, 0, {VR_NONE, VR_NONE, VR_NONE}, VR_NONE, VR_NONE, VR_NONE, 0, index}};
  bool encloses[VR_ENCLOSURE_COUNT] = {0};
  for (vr_enclosure as = 0; as < VR_ENCLOSURE_COUNT; as++) {
    if (as != VR_AS_PARENT && !(s->fields & VR_FIELD_BIT(fields_of[as]))) continue;
    encloses[as] = can_enclose(node, as);
    open_node *holder = find_holder(s, as, node, encloses[as]);
    if (holder) enter(s, as, holder, node, &it.round);
    if (as == VR_AS_MARKER && s->tree->has_markers)
      vr_add_for_borrowing(&s->for_borrowing, node, index, !holder && is_read(s, node, as));
  }
  if (node->sequence >= 0 && (s->fields & VR_F(MODULE)))
    it.round.module = vr_add_operator(&s->modules, node, index, it.round.module);
  if (encloses[VR_AS_MODULE])
    it.gives_module = node->is_backward ? it.round.module : vr_add_module(&s->modules, node, it.round.module);
  for (vr_enclosure as = 0; as < VR_ENCLOSURE_COUNT; as++)
    if (encloses[as]) VR_PUSH(s->stacks[as], it);
  if (!encloses[VR_AS_PARENT]) add_surroundings(s, &it.round);
}

static void end_thread(sweep *s) {
  for (vr_enclosure as = 0; as < VR_ENCLOSURE_COUNT; as++)
    pop_to(s, as, 0);
}

void vr_sweep_tree(vr_call_tree *tree, const vr_relations *relations) {
  const vr_layout *spooled = relations->trace->spooled;
  vr_fields lacking = (VR_F(MODULE) | VR_F(FRAME)) & ~vr_fields_given_by(&relations->trace->facts.recorded);
  sweep s = {.tree = tree,
             .fields = relations->fields & ~lacking,
             .fields_of_host_rows = spooled[VR_T_CALLS].fields | spooled[VR_T_MARKERS].fields |
                                    spooled[VR_T_ALLOCATIONS].fields | relations->linked_layout.fields,
             .modules = {.tree = tree, .operators = {.spill = relations->spill}},
             .for_borrowing = {.spill = relations->spill, .key_words = VR_BORROWING_WORDS}};
  tree->surroundings = (vr_sorter){.spill = relations->spill, .key_words = 1};
  vr_cursor nodes = {.sorter = &tree->nodes.all};
  int64_t process = 0, tid = 0;
  const vr_tree_node *node = NULL;
  for (uint32_t index = 0; (node = vr_node_at(&nodes, index)); index++) {
    if (node->process != process || node->tid != tid) end_thread(&s);
    process = node->process;
    tid = node->tid;
    visit(&s, node, index);
  }
  end_thread(&s);
  vr_cursor_close(&nodes);
  for (vr_enclosure as = 0; as < VR_ENCLOSURE_COUNT; as++)
    free(s.stacks[as].items);
  vr_sorter_finish(&tree->surroundings);
  vr_finish_modules(&s.modules);
  vr_borrow_markers(tree, &s.for_borrowing);
  vr_sorter_free(&s.for_borrowing);
}
