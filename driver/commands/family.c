// Starts a command in a session of its own, and finds that session's members.
#include "driver/commands/family.h"

#include "driver/commands/environment.h"
#include "driver/files/files.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <pthread.h>
#include <signal.h>
#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

enum { MOST_LEADERS = 1024 }; // more than ever run at once

// A program that runs out of memory must find its commands from any thread, and without allocating.
static struct {
  pthread_mutex_t lock;
  pid_t leaders[MOST_LEADERS];                   // 0 in a free place
} running = {.lock = PTHREAD_MUTEX_INITIALIZER}; // NOLINT(cppcoreguidelines-avoid-non-const-global-variables)

// The caller holds the lock.
static void replace_leader(pid_t before, pid_t after) {
  size_t at = 0;
  while (at < MOST_LEADERS && running.leaders[at] != before)
    at++;
  if (at < MOST_LEADERS) running.leaders[at] = after;
}

// Returns 0 or an errno.
static int spawn(const vr_exec *exec, const char *program, char **environment, const int *outputs,
                 pid_t *leader) {
  posix_spawn_file_actions_t actions;
  posix_spawnattr_t attributes;
  sigset_t all, none;
  sigfillset(&all);
  sigemptyset(&none);
  // These fail only for lack of memory.
  if (posix_spawn_file_actions_init(&actions) || posix_spawnattr_init(&attributes) ||
      posix_spawn_file_actions_adddup2(&actions, outputs[VR_STDOUT], STDOUT_FILENO) ||
      posix_spawn_file_actions_adddup2(&actions, outputs[VR_STDERR], STDERR_FILENO) ||
      posix_spawn_file_actions_addopen(&actions, STDIN_FILENO, "/dev/null", O_RDONLY, 0) ||
      (exec->cwd && posix_spawn_file_actions_addchdir_np(&actions, exec->cwd)))
    vr_out_of_memory();
  posix_spawnattr_setsigdefault(&attributes, &all);
  posix_spawnattr_setsigmask(&attributes, &none);
  posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETSID | POSIX_SPAWN_SETSIGDEF | POSIX_SPAWN_SETSIGMASK);
  pthread_mutex_lock(&running.lock);
  int cause = posix_spawn(leader, program, &actions, &attributes, (char *const *)exec->argv, environment);
  if (!cause) replace_leader(0, *leader);
  pthread_mutex_unlock(&running.lock);
  posix_spawnattr_destroy(&attributes);
  posix_spawn_file_actions_destroy(&actions);
  return cause;
}

static bool can_enter(const char *folder) {
  if (vr_is_folder(folder)) return access(folder, X_OK) == 0;
  if (access(folder, F_OK) == 0) errno = ENOTDIR;
  return false;
}

pid_t vr_family_start(const vr_exec *exec, const int outputs[VR_CHANNEL_COUNT], vr_ending *ending) {
  if (exec->cwd && !can_enter(exec->cwd)) {
    *ending = (vr_ending){VR_END_NO_CWD, errno};
    return 0;
  }
  // If vrun's parent left this signal ignored, the command's status would be thrown away.
  (void)signal(SIGCHLD, SIG_DFL);
  vr_arena arena = {0};
  pid_t leader = 0;
  const char *program = vr_exec_which(exec, exec->argv[0], &arena);
  int cause = program ? spawn(exec, program, vr_exec_environment(exec, &arena), outputs, &leader) : errno;
  vr_arena_free(&arena);
  if (program && !cause) return leader;
  bool is_absent = !program && (cause == ENOENT || cause == ENOTDIR);
  *ending = (vr_ending){is_absent ? VR_END_NOT_FOUND : VR_END_NOT_EXECUTABLE, cause};
  return 0;
}

bool vr_family_leader_ended(pid_t leader, vr_ending *ending) {
  siginfo_t about = {0};
  if (waitid(P_PID, (id_t)leader, &about, WEXITED | WNOHANG | WNOWAIT) != 0 || about.si_pid == 0)
    return false;
  *ending = (vr_ending){about.si_code == CLD_EXITED ? VR_END_EXITED : VR_END_KILLED, about.si_status};
  return true;
}

// In a container, often nobody collects the orphans that have died.
static bool is_alive(pid_t process) {
  enum { THROUGH_THE_STATE = 128 };
  vr_arena arena = {0};
  vr_text status = {0};
  vr_error ignored;
  const char *path = vr_text_format(&arena, "/proc/%d/stat", process).ptr;
  const char *name_end =
      vr_read_start(path, THROUGH_THE_STATE, &arena, &status, &ignored) ? strrchr(status.ptr, ')') : NULL;
  bool alive = name_end && !vr_text_starts(vr_text_from(name_end), ") Z");
  vr_arena_free(&arena);
  return alive;
}

bool vr_family_signal(pid_t leader, int signal) {
  if (signal) kill(-leader, signal);
  DIR *processes = opendir("/proc");
  if (!processes) return false;
  bool any = false;
  for (const struct dirent *entry; (entry = readdir(processes));) {
    pid_t process = (pid_t)strtol(entry->d_name, NULL, 10);
    if (process <= 0 || getsid(process) != leader) continue;
    any |= is_alive(process);
    if (signal && getpgid(process) != leader) kill(process, signal);
  }
  closedir(processes);
  return any;
}

// A process that is stuck in a driver outlives SIGKILL, so this does not wait.
void vr_family_release(pid_t leader) {
  pthread_mutex_lock(&running.lock);
  replace_leader(leader, 0);
  pthread_mutex_unlock(&running.lock);
  waitpid(leader, NULL, WNOHANG);
}

// The groups go first, because finding the rest of a session takes memory.
void vr_family_kill_all(void) {
  pthread_mutex_lock(&running.lock);
  for (size_t i = 0; i < MOST_LEADERS; i++)
    if (running.leaders[i]) kill(-running.leaders[i], SIGKILL);
  for (size_t i = 0; i < MOST_LEADERS; i++)
    if (running.leaders[i]) vr_family_signal(running.leaders[i], SIGKILL);
}
