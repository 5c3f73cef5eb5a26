// vrun: checks runs against a pack, in one process.
#include "cli/vrun/invocation.h"

int main(int argc, char **argv) {
  return vr_vrun(argc, argv, NULL);
}
