// The timemory tables of one file, as its text or its JSON gives them.
#ifndef VR_TIMEMORY_PROFILE_H
#define VR_TIMEMORY_PROFILE_H

#include "runtime/readers/reader.h"

typedef struct {
  vr_text metric; // empty if it is the table's
  vr_text label;
  int64_t rank; // or -1
  vr_value thread, depth, count, sum, mean, min, max;
  double rounding; // how far the printed sum may be from the true one
  int64_t record;  // its line, or in JSON its place among the file's entries
} vr_tm_row;

// From the best copy of a table to the worst.
typedef enum { VR_TM_GRAPH, VR_TM_TEXT, VR_TM_TREE, VR_TM_WITHOUT_NUMBERS } vr_tm_form;

typedef struct {
  vr_tm_form form;
  vr_text metric;
  vr_text printed_metric; // what the METRIC column calls it
  VR_ARRAY(vr_tm_row) rows;
} vr_tm_table;

// All zeroes is an empty one.
typedef struct {
  vr_arena arena;
  VR_ARRAY(vr_tm_table) tables;
} vr_tm_profile;

void vr_tm_free(vr_tm_profile *profile);
// Sets the row's label, and what its marks give: `|1|07>>>   |_f` is rank 1, thread 7, depth 2. False if the
// text has no `>>>` mark, in which case all of it is the label.
bool vr_tm_read_label(vr_text text, vr_arena *arena, vr_tm_row *row);

bool vr_tm_begins_with_table(vr_text text);
bool vr_tm_read_text(const vr_input *input, vr_tm_profile *profile, vr_error *error);
bool vr_tm_is_json(const vr_input *input, vr_text head);
bool vr_tm_read_json(const vr_input *input, vr_tm_profile *profile, vr_error *error);

#endif
