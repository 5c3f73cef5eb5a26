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

// No row that a link leads to will be looked up in the tree, so it need not carry the fields for that.
static void narrow_linked_rows(vr_relations *relations, vr_fields read) {
  for (size_t i = 0; i < relations->started.count; i++) {
    const vr_relation *relation = relations->started.items[i].relation;
    for (unsigned table = 0; relation != &vr_tree_relation && table < VR_TABLE_COUNT; table++)
      read |= relation->reads[table];
  }
  relations->linked_layout = vr_layout_of(relations->linked_layout.fields & read);
}

vr_fields vr_fields_of_node(const vr_relations *relations, vr_table table) {
  return vr_tree_relation.reads[table] | VR_F(NAME) | relations->linked_layout.fields;
}

void vr_make_tree_partial(vr_relations *relations, vr_fields of_linked) {
  vr_call_tree *tree = tree_of(relations);
  if (!tree) return;
  tree->is_partial = true;
  narrow_linked_rows(relations, of_linked);
  vr_trace *trace = relations->trace;
  for (unsigned table = 0; table < VR_TABLE_COUNT; table++) {
    if (!vr_tree_relation.reads[table]) continue;
    vr_fields of_node = vr_fields_of_node(relations, table);
    trace->spooled[table] =
        vr_layout_of(trace->spooled[table].fields | (of_node & trace->projection.layouts[table].fields));
  }
}

bool vr_feeds_partial_tree(const vr_relations *relations, vr_table table) {
  const vr_call_tree *tree = tree_of(relations);
  return tree && tree->is_partial && vr_tree_relation.reads[table];
}

// The words of a wanted row's key, which says when and on which thread it starts.
enum { PROCESS, TID, START, INSTANT_WORDS };

static void start_of(const vr_batch *batch, size_t row, int64_t *key) {
  key[PROCESS] = batch->process;
  key[TID] = vr_batch_cell(batch, row, VR_F_TID)->i;
  key[START] = vr_key_of(batch, row).start;
}

void vr_tree_want(vr_relations *relations, const vr_batch *batch, const bool *is_wanted) {
  vr_sorter *wanted = vr_own_sorter(&tree_of(relations)->wanted, relations->spill, INSTANT_WORDS);
  for (size_t row = 0; row < batch->count; row++) {
    if (!is_wanted[row]) continue;
    int64_t key[INSTANT_WORDS];
    start_of(batch, row, key);
    vr_sorter_add(wanted, key, (vr_text){0});
  }
}

bool vr_tree_has_wanted_rows(const vr_relations *relations) {
  const vr_call_tree *tree = tree_of(relations);
  return tree && (tree->wanted.parts || tree->wanted.all.count);
}

void vr_tree_sort_wanted_rows(vr_relations *relations) {
  vr_shared_sorter_finish(&tree_of(relations)->wanted);
}

// Finds the next wanted row on a thread. Neighbours in a batch mostly have the same one, so it keeps the
// last.
typedef struct {
  vr_cursor wanted;
  int64_t tid, from;
  int64_t start; // of the first wanted row on that thread from that time on, or INT64_MAX
} finder;

static int64_t next_wanted_start(finder *last, const int64_t *key) {
  if (key[TID] == last->tid && last->from <= key[START] && key[START] <= last->start) return last->start;
  const int64_t *next =
      vr_cursor_read(&last->wanted, vr_cursor_count_before(&last->wanted, key, INSTANT_WORDS, false), NULL);
  last->tid = key[TID];
  last->from = key[START];
  return last->start =
             next && next[PROCESS] == key[PROCESS] && next[TID] == key[TID] ? next[START] : INT64_MAX;
}

// A wanted row itself must be kept too, even if it ends as it starts, or earlier.
static bool is_open_at_a_wanted_row(finder *last, const vr_batch *batch, size_t row) {
  int64_t key[INSTANT_WORDS];
  start_of(batch, row, key);
  int64_t next = next_wanted_start(last, key);
  vr_value end = *vr_batch_cell(batch, row, VR_F_END);
  return next != INT64_MAX && (next == key[START] || !vr_is_integer(end) || next < end.i);
}

void vr_tree_add_holders(vr_relations *relations, vr_batch *batch) {
  vr_call_tree *tree = tree_of(relations);
  // A row may take its marker from another thread.
  bool keeps_all = batch->table == VR_T_MARKERS && (relations->fields & VR_F(MARKER));
  size_t kept = 0;
  finder last = {.wanted = {.sorter = &tree->wanted.all}, .from = INT64_MAX, .start = INT64_MIN};
  for (size_t row = 0; row < batch->count; row++) {
    if (!keeps_all && !is_open_at_a_wanted_row(&last, batch, row)) continue;
    memmove(vr_batch_row(batch, kept), vr_batch_row(batch, row), batch->layout->width * sizeof(vr_value));
    batch->positions[kept++] = batch->positions[row];
  }
  batch->count = kept;
  vr_cursor_close(&last.wanted);
  vr_tree_add_nodes(tree, relations, batch);
}
