// vrulec fmt.
#include "cli/vrulec/invocation.h"

bool vr_obey_fmt(vr_vrulec_invocation *call) {
  return VR_FAIL(&call->error, "fmt is not built yet");
}
