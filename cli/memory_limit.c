// Ends the program when memory runs out, or when it passes --max-memory.
//
// A thread watches the resident size. A resource limit would pass on to the commands that vrun starts, and
// would count stacks and malloc arenas that are reserved but never touched.
#include "cli/memory_limit.h"

#include "base/system.h"
#include "driver/commands/clock.h"
#include "driver/commands/process_group.h"
#include "model/number.h"
#include "runtime/reports/results.h"

#include <errno.h>
#include <fcntl.h>
#include <pthread.h>
#include <stdatomic.h>
#include <stdio.h>
#include <unistd.h>

#define BETWEEN_LOOKS (2 * VR_MILLISECOND)

// The out-of-memory handler takes no arguments, so its state has to be a global.
static struct {
  pthread_mutex_t ending; // held for good by the first thread that gives up
  vr_last_words *say;
  void *context;
  const char *size; // as the user wrote it, while it is watched
  uint64_t limit;
  int status; // /proc/self/status
  pthread_t watcher;
  atomic_bool is_stopping;
} self = { // NOLINT(cppcoreguidelines-avoid-non-const-global-variables)
    .ending = PTHREAD_ERRORCHECK_MUTEX_INITIALIZER_NP};

// Other threads may be at work, so nothing is freed.
_Noreturn static void give_up(const char *cause) {
  if (pthread_mutex_lock(&self.ending) == EDEADLK) _exit(VR_EXIT_NO_VERDICT);
  char line[sizeof(vr_error) + 64];
  (void)snprintf(line, sizeof line, "%s: error: %s\n", program_invocation_short_name, cause);
  vr_write_all(STDERR_FILENO, line, strlen(line));
  vr_process_group_kill_all();
  if (self.say) self.say(self.context, cause);
  _exit(VR_EXIT_NO_VERDICT);
}

void vr_exit_out_of_memory(void) {
  give_up("out of memory");
}

void vr_set_last_words(vr_last_words *say, void *context) {
  self.say = say;
  self.context = context;
}

// 0 if the system does not say. Some sandboxes keep no peak, and then the present size has to do.
static uint64_t peak_resident_bytes(void) {
  char status[16 << 10];
  ssize_t length = pread(self.status, status, sizeof status - 1, 0);
  status[length > 0 ? length : 0] = '\0';
  const char *line = strstr(status, "\nVmHWM:");
  if (!line) line = strstr(status, "\nVmRSS:");
  return line ? strtoull(strchr(line, ':') + 1, NULL, 10) << 10U : 0;
}

void vr_check_memory(void) {
  if (!self.size || peak_resident_bytes() <= self.limit) return;
  vr_error cause;
  vr_error_set(&cause, "this needs more memory than --max-memory %s allows", self.size);
  give_up(cause.message);
}

static void *watch(void *unused) {
  for (; !self.is_stopping; vr_clock_sleep(BETWEEN_LOOKS))
    vr_check_memory();
  return unused;
}

bool vr_watch_memory(const char *size, vr_error *error) {
  if (!size) return true;
  vr_value value;
  if (vr_parse_literal(vr_text_from(size), &value) || value.kind != VR_SIZE || vr_wide_of(value) <= 0)
    return VR_FAIL(error, "--max-memory takes a size with its unit, such as 512MiB or 2GB, not '%s'", size);
  self.limit = (uint64_t)vr_wide_of(value);
  self.status = open("/proc/self/status", O_RDONLY | O_CLOEXEC);
  if (!peak_resident_bytes()) return VR_FAIL(error, "--max-memory needs /proc/self/status");
  self.size = size;
  int cause = pthread_create(&self.watcher, NULL, watch, NULL);
  if (!cause) return true;
  self.size = NULL;
  return VR_FAIL(error, "--max-memory cannot start its thread: %s", strerror(cause));
}

uint64_t vr_memory_limit(void) {
  return self.limit;
}

void vr_stop_watching_memory(void) {
  if (!self.size) return;
  self.is_stopping = true;
  pthread_join(self.watcher, NULL);
  vr_check_memory();
  self.size = NULL;
  close(self.status);
}
