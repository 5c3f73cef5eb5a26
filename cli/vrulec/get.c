// vrulec get.
#include "cli/vrulec/invocation.h"

bool vr_obey_get(vr_vrulec_invocation *call) {
  return VR_FAIL(&call->error, "get is not built yet");
}
