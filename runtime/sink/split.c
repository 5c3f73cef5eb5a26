// Cuts a file into ranges, and hands them to threads. See split.h.
#include "runtime/sink/split.h"

#include "runtime/input/bytes.h"
#include "runtime/input/encoding.h"

#include <pthread.h>

enum {
  USUAL_RANGE = 256 << 10, // starting a parser costs little beside this
  RANGES_A_THREAD = 32,    // some kinds of record cost more than others, and each kind tends to lie together
};

static void examine_start(vr_split *split) {
  vr_bytes bytes;
  vr_error ignored;
  char first[VR_MAGIC_SIZE];
  vr_text start = {first, 0};
  bool ok = vr_bytes_open(&bytes, split->input, sizeof first, &ignored) && !bytes.decompressor &&
            vr_bytes_read(&bytes, first, sizeof first, &start.len, &ignored);
  vr_bytes_close(&bytes);
  split->has_mark = vr_encoding_of(start)->mark.len > 0;
  split->can_seek = ok && vr_encoding_of(start)->unit == 1;
}

vr_read_status vr_scan_split(const vr_input *input, vr_split_scan *scan, void *context, vr_sink *sink,
                             vr_error *error) {
  vr_split split = {.input = input, .threads = vr_sink_threads(sink)};
  if (split.threads > 1) examine_start(&split);
  vr_read_status status = scan(context, &split, sink, error);
  free(split.starts.items);
  if (split.guessed_wrong) return VR_READ_RESURVEY;
  if (!split.was_shared || status != VR_READ_DAMAGED) return status;
  // The file is damaged, but a range does not know what came before it, so the scan is repeated on one thread
  // to get an exact message. Sending rows twice does no harm, since neither outcome gives a verdict.
  split = (vr_split){.input = input, .threads = 1};
  vr_sink_process(sink, 0);
  status = scan(context, &split, sink, error);
  return status == VR_READ_OK ? VR_READ_RESURVEY : status;
}

static uint64_t count_ranges(uint64_t span, size_t threads) {
  if (span / VR_SHORTEST_RANGE < threads) return span / VR_SHORTEST_RANGE;
  uint64_t each = span / USUAL_RANGE / threads;
  if (each > RANGES_A_THREAD) each = RANGES_A_THREAD;
  return each ? each * threads : threads;
}

static size_t count_parts(const vr_split *split) {
  return split->starts.count < split->threads ? split->starts.count : split->threads;
}

size_t vr_split_plan(vr_split *split, uint64_t start, uint64_t span, vr_boundary_finder *find,
                     void *context) {
  if (split->threads < 2 || !split->can_seek) return 0;
  uint64_t count = count_ranges(span, split->threads);
  split->starts.count = 0;
  VR_PUSH(split->starts, start);
  for (uint64_t i = 1; i < count; i++) {
    uint64_t found = find(context, start + (span / count * i));
    if (found > split->starts.items[split->starts.count - 1]) VR_PUSH(split->starts, found);
  }
  return split->starts.count > 1 ? count_parts(split) : 0;
}

typedef struct {
  vr_range_cutter *cut; // NULL if the ranges were planned
  vr_range_reader *read;
  void *context;
  pthread_mutex_t lock; // guards the rest, and is held while a range is cut
  size_t next;
  size_t first_bad; // or the limit. Only what the first bad range met is sure to be in the file
  vr_range_status status;
} range_queue;

static bool take_range(range_queue *queue, size_t part, size_t *range) {
  pthread_mutex_lock(&queue->lock);
  *range = queue->next++;
  bool found = *range < queue->first_bad && (!queue->cut || queue->cut(queue->context, part));
  pthread_mutex_unlock(&queue->lock);
  return found;
}

static void read_ranges(void *context, size_t part, vr_sink *sink) {
  range_queue *queue = context;
  for (size_t range; take_range(queue, part, &range);) {
    vr_range_status status = queue->read(queue->context, range, part, sink);
    if (status == VR_RANGE_OK) continue;
    pthread_mutex_lock(&queue->lock);
    if (range < queue->first_bad) {
      queue->first_bad = range;
      queue->status = status;
    }
    pthread_mutex_unlock(&queue->lock);
  }
}

static size_t share(vr_split *split, vr_sink *sink, size_t parts, range_queue *queue) {
  split->was_shared = true;
  pthread_mutex_init(&queue->lock, NULL);
  vr_sink_read_parts(sink, parts, read_ranges, queue);
  pthread_mutex_destroy(&queue->lock);
  split->guessed_wrong |= queue->status == VR_RANGE_UNFIT;
  return queue->first_bad;
}

size_t vr_split_share(vr_split *split, vr_sink *sink, vr_range_reader *read, void *context) {
  range_queue queue = {.read = read, .context = context, .first_bad = split->starts.count};
  return share(split, sink, count_parts(split), &queue);
}

bool vr_split_share_stream(vr_split *split, vr_sink *sink, vr_range_cutter *cut, vr_range_reader *read,
                           void *context) {
  range_queue queue = {.cut = cut, .read = read, .context = context, .first_bad = SIZE_MAX};
  return share(split, sink, split->threads, &queue) == SIZE_MAX;
}
