// Building the syntax tree, and spelling its operators.
#include "grammar/nodes.h"

const char *vr_operator_spelling(vr_operator op) {
  static const char *const spellings[] = {
      [VR_O_WHERE] = "where",
      [VR_O_DURING] = "during",
      [VR_O_OUTSIDE] = "outside",
      [VR_O_OR] = "or",
      [VR_O_AND] = "and",
      [VR_O_NOT] = "not",
      [VR_O_EQ] = "==",
      [VR_O_NE] = "!=",
      [VR_O_LT] = "<",
      [VR_O_LE] = "<=",
      [VR_O_GT] = ">",
      [VR_O_GE] = ">=",
      [VR_O_MATCH] = "~",
      [VR_O_NOT_MATCH] = "!~",
      [VR_O_IN] = "in",
      [VR_O_NOT_IN] = "not in",
      [VR_O_INCLUDES] = "includes",
      [VR_O_FOLLOWS] = "follows",
      [VR_O_DEFAULT] = "??",
      [VR_O_ADD] = "+",
      [VR_O_SUB] = "-",
      [VR_O_MUL] = "*",
      [VR_O_DIV] = "/",
      [VR_O_IDIV] = "div",
      [VR_O_MOD] = "mod",
      [VR_O_NEG] = "-",
      [VR_O_HAS] = "has",
  };
  return spellings[op];
}

vr_place vr_place_join(vr_place first, vr_place last) {
  first.length = last.offset + last.length - first.offset;
  return first;
}

static void adopt(vr_node *node, vr_node *child) {
  node->children[node->count++] = child;
  if (child && child->depth >= node->depth) node->depth = child->depth + 1;
}

vr_node *vr_node_new(vr_arena *arena, vr_node_kind kind, vr_place place, vr_place focus,
                     vr_node *const *children, size_t count) {
  vr_node *node = vr_node_placed(VR_NEW(arena, vr_node), kind, place, focus);
  node->depth = 1;
  if (count) node->children = VR_NEW_ARRAY(arena, vr_node *, count);
  for (size_t i = 0; i < count; i++)
    adopt(node, children[i]);
  return node;
}

vr_node *vr_node_append(vr_arena *arena, vr_node *node, vr_node *child) {
  // The array doubles, so it is full exactly when the count is zero or a power of two.
  if ((node->count & (node->count - 1)) == 0) {
    vr_node **grown = VR_NEW_ARRAY(arena, vr_node *, node->count ? 2 * node->count : 1);
    for (size_t i = 0; i < node->count; i++)
      grown[i] = node->children[i];
    node->children = grown;
  }
  adopt(node, child);
  node->place = vr_place_join(node->place, child->place);
  return node;
}

vr_node *vr_node_named(vr_node *node, const vr_node *name) {
  node->name = name->name;
  node->focus = name->place;
  return vr_node_flagged(node, name->flags & VR_QUOTED);
}

vr_node *vr_node_operator(vr_node *node, vr_operator op) {
  node->op = op;
  return node;
}

vr_node *vr_node_flagged(vr_node *node, unsigned flags) {
  node->flags |= flags;
  return node;
}

vr_node *vr_node_placed(vr_node *node, vr_node_kind kind, vr_place place, vr_place focus) {
  node->kind = kind;
  node->place = place;
  node->focus = focus;
  return node;
}

vr_text vr_dotted_name(vr_arena *arena, const vr_node *node) {
  if (node->kind == VR_N_NAME) return node->name;
  if (node->kind != VR_N_MEMBER || node->depth > VR_MAX_TREE_DEPTH) return (vr_text){0};
  vr_text owner = vr_dotted_name(arena, node->children[0]);
  return owner.ptr ? vr_text_format(arena, "%.*s.%.*s", VR_SHOW(owner), VR_SHOW(node->name)) : owner;
}
