// The style: which words have a space or a break between them, and how they are grouped.
#ifndef VR_COMPILER_FORMAT_STYLE_H
#define VR_COMPILER_FORMAT_STYLE_H

#include "compiler/format/words.h"

void vr_style_tree(vr_text text, const vr_tree *tree, vr_buffer *out);

// These copy the words of the node, which come next.
void vr_style_expression(vr_copier *c, const vr_node *node);
// The children from `first` on, with the commas between them and a break of these flags after each.
void vr_style_items(vr_copier *c, const vr_node *node, size_t first, unsigned flags);
// The same in parentheses.
void vr_style_arguments(vr_copier *c, const vr_node *node, size_t first);
// `:`, `=` or another operator, and then the value.
void vr_style_assignment(vr_copier *c, const vr_node *value);
// A word such as `where` or `else`, which may begin a line, and then the value.
void vr_style_clause(vr_copier *c, const vr_node *value, unsigned flags);

#endif
