// PyTorch runs the backward pass on a thread that has no markers. Such a row takes the shortest marker of its
// process that is open when it starts, which a sweep through time keeps on top of a heap.
#include "runtime/relations/call_tree.h"

// The key goes by process and start. At one instant the markers come first, the longest leading.
enum { PROCESS, START, IS_NO_MARKER, INVERTED_END, INDEX };
_Static_assert(INDEX + 1 == VR_BORROWING_WORDS, "the key ends with the index");

// What follows the key.
typedef struct {
  uint32_t spooled, borrows;
} role;

typedef struct {
  uint64_t length;
  int64_t end;
  size_t place; // in the order of the keys
  uint32_t spooled;
} open_marker;

typedef VR_ARRAY(open_marker) marker_heap;

void vr_add_for_borrowing(vr_sorter *by_time, const vr_tree_node *node, uint32_t index, bool borrows) {
  bool is_marker = vr_class_of(node) == VR_NODE_MARKER;
  const int64_t key[] = {node->process, node->start, !is_marker, node->inverted_end, index};
  const role it = {node->spooled, borrows};
  if (is_marker || borrows) vr_sorter_add(by_time, key, (vr_text){(const char *)&it, sizeof it});
}

// Of two markers as long as each other, the later one counts as the shorter.
static bool is_shorter(const open_marker *a, const open_marker *b) {
  return a->length != b->length ? a->length < b->length : a->place > b->place;
}

static void heap_push(marker_heap *heap, open_marker marker) {
  size_t at = heap->count;
  VR_PUSH(*heap, marker);
  for (; at > 0 && is_shorter(&marker, &heap->items[(at - 1) / 2]); at = (at - 1) / 2)
    heap->items[at] = heap->items[(at - 1) / 2];
  heap->items[at] = marker;
}

static void heap_pop(marker_heap *heap) {
  open_marker last = heap->items[--heap->count];
  size_t at = 0;
  for (size_t child = 1; child < heap->count; at = child, child = 2 * at + 1) {
    if (child + 1 < heap->count && is_shorter(&heap->items[child + 1], &heap->items[child])) child++;
    if (!is_shorter(&heap->items[child], &last)) break;
    heap->items[at] = heap->items[child];
  }
  heap->items[at] = last;
}

void vr_borrow_markers(vr_call_tree *tree, vr_sorter *by_time) {
  tree->borrowed = (vr_sorter){.spill = by_time->spill, .key_words = 2};
  vr_sorter_finish(by_time);
  vr_cursor rows = {.sorter = by_time};
  marker_heap open = {0};
  int64_t process = 0;
  const int64_t *key = NULL;
  for (size_t place = 0; (key = vr_cursor_read(&rows, place, NULL)); place++) {
    role it;
    memcpy(&it, key + VR_BORROWING_WORDS, sizeof it);
    if (key[PROCESS] != process) open.count = 0;
    process = key[PROCESS];
    while (open.count && open.items[0].end <= key[START])
      heap_pop(&open);
    if (open.count && it.borrows) {
      vr_sorter_add(&tree->borrowed, (int64_t[]){key[INDEX], open.items[0].spooled}, (vr_text){0});
      tree->is_target[open.items[0].spooled] = true;
    }
    int64_t end = ~key[INVERTED_END];
    if (!key[IS_NO_MARKER])
      heap_push(&open, (open_marker){(uint64_t)end - (uint64_t)key[START], end, place, it.spooled});
  }
  free(open.items);
  vr_cursor_close(&rows);
  vr_sorter_finish(&tree->borrowed);
}
