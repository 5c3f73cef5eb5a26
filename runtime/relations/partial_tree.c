// Chooses the rows of a partial call tree. call_tree.c then builds it as it does a whole one.
#include "runtime/relations/partial_tree.h"

#include "runtime/relations/call_tree.h"

// A self time depends on the rows inside, and a backward operator's module on rows far away.
#define NEEDS_WHOLE_TREE (VR_F(SELF_TIME) | VR_F(MODULE))

// NULL if no rule reads the tree.
static vr_call_tree *tree_of(const vr_relations *relations) {
  for (size_t i = 0; i < relations->started.count; i++)
    if (relations->started.items[i].relation == &vr_tree_relation) return relations->started.items[i].state;
  return NULL;
}

// Which call launched a GPU row, or is at the end of a link, is not known in the first pass.
bool vr_partial_tree_gives(vr_table table, vr_fields of_rows, vr_fields of_linked) {
  if ((of_linked & VR_FROM_TREE) || (of_rows & NEEDS_WHOLE_TREE)) return false;
  return !(of_rows & VR_FROM_TREE) || !(vr_table_about(table)->members & vr_table_about(VR_T_GPU)->members);
}

void vr_make_tree_partial(vr_relations *relations) {
  vr_call_tree *tree = tree_of(relations);
  if (!tree) return;
  tree->is_partial = true;
  vr_trace *trace = relations->trace;
  for (unsigned table = 0; table < VR_TABLE_COUNT; table++) {
    if (!vr_tree_relation.reads[table]) continue;
    vr_fields of_node = vr_tree_relation.reads[table] | VR_F(NAME) | relations->linked_layout.fields;
    trace->spooled[table] =
        vr_layout_of(trace->spooled[table].fields | (of_node & trace->projection.layouts[table].fields));
  }
}

bool vr_feeds_partial_tree(const vr_relations *relations, vr_table table) {
  const vr_call_tree *tree = tree_of(relations);
  return tree && tree->is_partial && vr_tree_relation.reads[table];
}

static vr_tree_instant start_of(const vr_batch *batch, size_t row) {
  return (vr_tree_instant){batch->process, vr_batch_cell(batch, row, VR_F_TID)->i,
                           vr_key_of(batch, row).start};
}

void vr_tree_want(vr_relations *relations, const vr_batch *batch, const bool *is_wanted) {
  vr_call_tree *tree = tree_of(relations);
  pthread_mutex_lock(&relations->lock);
  for (size_t row = 0; row < batch->count; row++)
    if (is_wanted[row]) VR_PUSH(tree->wanted, start_of(batch, row));
  pthread_mutex_unlock(&relations->lock);
}

bool vr_tree_has_wanted_rows(const vr_relations *relations) {
  const vr_call_tree *tree = tree_of(relations);
  return tree && tree->wanted.count;
}

static int by_thread_and_time(const void *left, const void *right) {
  const vr_tree_instant *a = left, *b = right;
  if (a->process != b->process) return VR_ORDER(a->process, b->process);
  return a->tid != b->tid ? VR_ORDER(a->tid, b->tid) : VR_ORDER(a->start, b->start);
}

void vr_tree_sort_wanted_rows(vr_relations *relations) {
  vr_call_tree *tree = tree_of(relations);
  vr_sort(tree->wanted.items, tree->wanted.count, sizeof(vr_tree_instant), by_thread_and_time);
}

// The place of the first wanted row that does not come before the instant. Neighbours in a batch mostly have
// the same one, so the last answer is tried first.
static size_t first_wanted_from(const vr_call_tree *tree, const vr_tree_instant *from, size_t guess) {
  const vr_tree_instant *wanted = tree->wanted.items;
  size_t low = 0, high = tree->wanted.count;
  if (guess > 0 && by_thread_and_time(&wanted[guess - 1], from) < 0) low = guess;
  if (guess < high && by_thread_and_time(&wanted[guess], from) >= 0) high = guess;
  while (low < high) {
    size_t middle = low + (high - low) / 2;
    if (by_thread_and_time(&wanted[middle], from) < 0)
      low = middle + 1;
    else
      high = middle;
  }
  return low;
}

// A wanted row itself must be kept too, even if it ends as it starts, or earlier.
static bool is_open_at(const vr_tree_instant *start, vr_value end, const vr_tree_instant *later) {
  return later->process == start->process && later->tid == start->tid &&
         (later->start == start->start || !vr_is_integer(end) || later->start < end.i);
}

void vr_tree_add_holders(vr_relations *relations, vr_batch *batch) {
  vr_call_tree *tree = tree_of(relations);
  // A row may take its marker from another thread.
  bool keeps_all = batch->table == VR_T_MARKERS && (relations->fields & VR_F(MARKER));
  size_t kept = 0;
  for (size_t row = 0, next = 0; row < batch->count; row++) {
    vr_tree_instant start = start_of(batch, row);
    next = first_wanted_from(tree, &start, next);
    if (!keeps_all && (next == tree->wanted.count ||
                       !is_open_at(&start, *vr_batch_cell(batch, row, VR_F_END), &tree->wanted.items[next])))
      continue;
    memmove(vr_batch_row(batch, kept), vr_batch_row(batch, row), batch->layout->width * sizeof(vr_value));
    batch->positions[kept++] = batch->positions[row];
  }
  batch->count = kept;
  pthread_mutex_lock(&relations->lock);
  vr_tree_add_nodes(tree, relations, batch);
  pthread_mutex_unlock(&relations->lock);
}
