// The work limit.
#include "common/work.h"

bool vr_work_run_out(vr_work *work) {
  work->is_over = true;
  return VR_FAIL(&work->error,
                 "the pack passed the work limit of %d steps, and %d more for each row; give it fewer nested "
                 "loops or shorter lists",
                 VR_FREE_STEPS, VR_STEPS_A_ROW);
}
