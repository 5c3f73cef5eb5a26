// vrun test.
#include "cli/vrun/invocation.h"

bool vr_obey_test(vr_invocation *call) {
  return VR_FAIL(&call->error, "test is not built yet");
}
