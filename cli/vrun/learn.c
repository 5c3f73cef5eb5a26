// vrun learn.
#include "cli/vrun/invocation.h"

bool vr_obey_learn(vr_invocation *call) {
  return VR_FAIL(&call->error, "learn is not built yet");
}
