// vrun mutate.
#include "cli/vrun/invocation.h"

bool vr_obey_mutate(vr_invocation *call) {
  return VR_FAIL(&call->error, "mutate is not built yet");
}
