// Small wrappers round system calls.
#include "base/system.h"

#include "base/text.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <sched.h>
#include <time.h>
#include <unistd.h>

unsigned vr_processor_count(void) {
  cpu_set_t allowed;
  long count = sched_getaffinity(0, sizeof allowed, &allowed) == 0 ? CPU_COUNT(&allowed)
                                                                   : sysconf(_SC_NPROCESSORS_ONLN);
  return count > 0 ? (unsigned)count : 1;
}

static int64_t read_clock(clockid_t clock) {
  struct timespec time = {0};
  clock_gettime(clock, &time);
  return time.tv_sec * 1000000000 + time.tv_nsec;
}

int64_t vr_coarse_clock(void) {
  return read_clock(CLOCK_MONOTONIC_COARSE);
}

int64_t vr_thread_clock(void) {
  return read_clock(CLOCK_THREAD_CPUTIME_ID);
}

const char *vr_temporary_folder(void) {
  const char *folder = getenv("TMPDIR");
  return folder && *folder ? folder : "/tmp";
}

int vr_temporary_file(void) {
  vr_buffer path = {0};
  vr_buffer_printf(&path, "%s/vrule-XXXXXX", vr_temporary_folder());
  int file = mkostemp(path.data, O_CLOEXEC);
  if (file >= 0) (void)unlink(path.data);
  vr_buffer_free(&path);
  return file;
}

// Another program may have left a pipe non-blocking.
bool vr_may_retry(int file, short event) {
  if (errno == EAGAIN)
    return poll(&(struct pollfd){.fd = file, .events = event}, 1, -1) >= 0 || errno == EINTR;
  return errno == EINTR;
}

bool vr_write_all(int file, const void *bytes, size_t size) {
  for (size_t done = 0; done < size;) {
    ssize_t wrote = write(file, (const char *)bytes + done, size - done);
    if (wrote < 0 && !vr_may_retry(file, POLLOUT)) return false;
    if (wrote > 0) done += (size_t)wrote;
  }
  return true;
}

bool vr_read_all_at(int file, void *bytes, size_t size, uint64_t offset) {
  for (size_t done = 0; done < size;) {
    ssize_t got = pread(file, (char *)bytes + done, size - done, (off_t)(offset + done));
    if (got == 0) errno = EIO;
    if (got <= 0 && errno != EINTR) return false;
    if (got > 0) done += (size_t)got;
  }
  return true;
}
