// A command and all that it starts.
//
// The command leads a session as well as a process group. Launchers such as mpiexec give each child a group
// of its own, and the session is what still joins those. It also has no terminal, so a prompt for a password
// fails where it would have hung.
#ifndef VR_COMMANDS_FAMILY_H
#define VR_COMMANDS_FAMILY_H

#include "driver/commands/exec.h"

#include <sys/types.h>

// Starts the command with its output going to these descriptors. If it cannot start, this is 0, and `*ending`
// says why.
pid_t vr_family_start(const vr_exec *exec, const int outputs[VR_CHANNEL_COUNT], vr_ending *ending);
// Whether the leader has ended; if so, sets how. Until it is released, its number cannot be used again.
bool vr_family_leader_ended(pid_t leader, vr_ending *ending);
// Sends the signal, unless that is 0, to each member, and says whether any was alive.
bool vr_family_signal(pid_t leader, int signal);
void vr_family_release(pid_t leader);
// For a program that is about to exit. From then on, a thread that starts or releases a command waits for
// ever.
void vr_family_kill_all(void);

#endif
