// What a command finds when it starts: its variables, and its program.
#ifndef VR_COMMANDS_ENVIRONMENT_H
#define VR_COMMANDS_ENVIRONMENT_H

#include "driver/commands/exec.h"

// Each NAME=VALUE, NULL-terminated.
char **vr_exec_environment(const vr_exec *exec, vr_arena *arena);
// The executable file that `program` names, by the command's PATH and from its directory; `argv` is not
// looked at. If there is none, NULL with errno set. This is also which().
const char *vr_exec_which(const vr_exec *exec, const char *program, vr_arena *arena);

#endif
