// Reads the marks that the Python package leaves in a PyTorch trace of a `with vrule.profile()` block.
//
// The marks are empty annotations, and are no rows:
//
//   vrule.begin [N]  the block begins; N is the number of warm-up steps, if the user chose one
//   vrule.turn       the block's loop begins, or one of its turns ends
//   vrule.lost       the package lost track of the loop, so some turns have no mark
//   vrule.step       the user called run.step() at the end of a step
//   vrule.end        the block ends, so all later calls are the profiler's own
//
// From these the survey works out where the steps lie. The scan then sends a marker named `step` for each,
// and leaves out the calls that are not the user's.
#ifndef VR_READERS_CHROME_BLOCK_H
#define VR_READERS_CHROME_BLOCK_H

#include "runtime/readers/chrome/event.h"
#include "runtime/readers/reader.h"

// It is stored in the process's digest, so it holds no pointers.
typedef struct {
  int64_t pid, tid, end;
  uint64_t offset;                   // of the mark at the block's beginning
  int64_t warm_up_end, settling_end; // the steps that start before these have such a category
  size_t boundary_count, set_up_count;
  // First come the boundaries between the steps that are to be sent, and then the starts of the calls with
  // which libraries set themselves up.
  int64_t times[];
} vr_ch_block;

bool vr_ch_is_block_mark(const vr_ch_event *event);
// Reads the whole file, and appends its vr_ch_block to the digest.
bool vr_ch_survey_block(const vr_input *input, vr_buffer *digest, vr_error *error);

#endif
