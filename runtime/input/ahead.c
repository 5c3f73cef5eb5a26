// A ring buffer of blocks with one producer, which decompresses, and one consumer. Two semaphores pass the
// blocks back and forth, so each block belongs to one thread at a time.
#include "runtime/input/ahead.h"

#include <pthread.h>
#include <semaphore.h>

enum { BLOCKS = 8, BLOCK_SIZE = 256 << 10 };

typedef struct {
  size_t size; // only the last block is not full
  bool failed; // reading failed after these bytes
  char bytes[BLOCK_SIZE];
} block;

struct vr_ahead {
  vr_bytes *source;
  vr_error error;
  size_t taken;     // how much of the oldest block the consumer has had
  size_t emptied;   // blocks, since the start
  bool holds_block; // the consumer has already waited for the oldest block
  bool is_paused;
  size_t withheld; // empty blocks that the producer was not given. If that is all of them, it is idle
  pthread_t thread;
  sem_t empty, full;
  _Atomic bool is_stopping;
  block ring[BLOCKS];
};

static bool is_last(const block *next) {
  return next->failed || next->size < BLOCK_SIZE;
}

static void wait_for(sem_t *blocks) {
  while (sem_wait(blocks) != 0)
    continue; // A signal interrupted it.
}

static void *fill(void *context) {
  vr_ahead *ahead = context;
  for (size_t filled = 0;; filled++) {
    wait_for(&ahead->empty);
    if (ahead->is_stopping) return NULL;
    block *next = &ahead->ring[filled % BLOCKS];
    next->failed = !vr_bytes_read(ahead->source, next->bytes, BLOCK_SIZE, &next->size, &ahead->error);
    sem_post(&ahead->full);
    if (is_last(next)) return NULL;
  }
}

vr_ahead *vr_ahead_start(vr_bytes *bytes) {
  vr_ahead *ahead = vr_alloc(1, sizeof *ahead);
  ahead->source = bytes;
  sem_init(&ahead->empty, 0, BLOCKS);
  sem_init(&ahead->full, 0, 0);
  if (pthread_create(&ahead->thread, NULL, fill, ahead) == 0) return ahead;
  free(ahead);
  return NULL;
}

bool vr_ahead_read(vr_ahead *ahead, char *buffer, size_t size, size_t *got, vr_error *error) {
  for (*got = 0; ahead->withheld < BLOCKS;) {
    if (!ahead->holds_block) wait_for(&ahead->full);
    ahead->holds_block = true;
    const block *next = &ahead->ring[ahead->emptied % BLOCKS];
    size_t count = next->size - ahead->taken < size - *got ? next->size - ahead->taken : size - *got;
    memcpy(buffer + *got, next->bytes + ahead->taken, count);
    ahead->taken += count;
    *got += count;
    if (*got == size) return true;
    if (next->failed) *error = ahead->error;
    if (is_last(next)) return !next->failed;
    ahead->taken = 0;
    ahead->holds_block = false;
    ahead->emptied++;
    if (ahead->is_paused)
      ahead->withheld++;
    else
      sem_post(&ahead->empty);
  }
  size_t more = 0;
  bool ok = vr_bytes_read(ahead->source, buffer + *got, size - *got, &more, error);
  *got += more;
  return ok;
}

void vr_ahead_pause(vr_ahead *ahead, bool is_paused) {
  ahead->is_paused = is_paused;
  for (; !is_paused && ahead->withheld > 0; ahead->withheld--)
    sem_post(&ahead->empty);
}

void vr_ahead_stop(vr_ahead *ahead) {
  if (!ahead) return;
  ahead->is_stopping = true;
  sem_post(&ahead->empty);
  pthread_join(ahead->thread, NULL);
  sem_destroy(&ahead->empty);
  sem_destroy(&ahead->full);
  free(ahead);
}
