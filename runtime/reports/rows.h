// How a finding's evidence reads to people. Its rows are a table with a cause under each, or else one line.
#ifndef VR_REPORTS_ROWS_H
#define VR_REPORTS_ROWS_H

#include "runtime/reports/report.h"

// The columns that the check chose, with the rows' durations and their times within their steps.
typedef struct {
  size_t columns;
  vr_value *headings;
  vr_value *cells; // row after row
} vr_row_table;

vr_row_table vr_row_table_of(vr_arena *arena, const vr_finding *finding);

// Those of "in aten::item > aten::_local_scalar_dense", "module Block_0/Mlp_0" and "from train.py(55):
// forward" that the row has. They are raw text.
typedef struct {
  vr_text parts[3];
  size_t count;
} vr_cause_words;

vr_cause_words vr_words_for_cause(vr_arena *arena, const vr_cause *cause);
// Whether there are several example rows, and all have one cause, which then needs saying only once.
bool vr_share_a_cause(const vr_finding *finding);
// The first example row and its cause, in one line of raw text.
vr_text vr_describe_first_row(vr_arena *arena, const vr_finding *finding);
// The finding's values, less the long ones that its summary spells out already. A regex is left out too
// unless the check names it, since the patterns behind a pack's definitions tell the reader nothing.
vr_value vr_values_to_show(vr_arena *arena, const vr_finding *finding);

#endif
