// Chooses the columns in which rows are shown to people.
#ifndef VR_IR_COLUMNS_H
#define VR_IR_COLUMNS_H

#include "compiler/ir/build.h"

// For the rows that a check reports: what identifies a row, what the predicate reads, and with `with_steps`
// what the selection's conditions read. The predicate may be NULL. Each column has its `heading`.
vr_exprs vr_shown_columns(vr_builder *b, const vr_selection *selection, const vr_expr *predicate,
                          bool with_steps, vr_place place);
// One row of the selection, as `vrun query` prints it.
vr_expr *vr_row_as_record(vr_builder *b, const vr_selection *selection, vr_place place);

#endif
