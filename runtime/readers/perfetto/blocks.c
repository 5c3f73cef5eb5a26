// Reads a Perfetto file in blocks of whole packets, on one thread or several. Every thread repeats three
// steps:
//
//   read the next block     one thread at a time
//   decode it               side by side with the others
//   apply it to the trace   one thread at a time, in file order
//
// So names, clocks, open slices and the sink see every packet in the order of the file, whatever the number
// of threads. The thread that decoded a block also applies it, because the block is then still in its cache.
#include "runtime/input/bytes.h"
#include "runtime/input/stream.h"
#include "runtime/readers/perfetto/trace.h"

#include <inttypes.h>
#include <pthread.h>

// Applying is over a quarter of the work, so further threads would only wait for their turn.
enum { PIECE_SIZE = 128 << 10, MAX_THREADS = 4 };

typedef struct {
  VR_ARRAY(char) bytes;
  size_t index;
  int64_t offset; // in the file
  bool is_unreadable;
  vr_error error; // why it is
} block;

typedef struct {
  vr_pf_trace *trace;

  pthread_mutex_t read_lock; // guards this group
  vr_stream *stream;
  vr_buffer rest; // the start of a packet, which was read with the last block
  size_t blocks_read;
  int64_t bytes_read;
  bool has_ended;

  pthread_mutex_t turn_lock; // is held to change the turn
  pthread_cond_t turn_passed;
  _Atomic size_t turn; // the index of the block whose thread may use the trace
} block_reader;

void vr_pf_fail(vr_pf_trace *trace, const char *format, ...) {
  if (trace->failed) return;
  vr_buffer cause = {0};
  va_list arguments;
  va_start(arguments, format);
  vr_buffer_vprintf(&cause, format, arguments);
  va_end(arguments);
  vr_error_set(trace->error, "%s: byte %" PRId64 ": %s", trace->input->shown, trace->offset,
               trace->malformed ? "the packet is malformed" : cause.data);
  vr_buffer_free(&cause);
  trace->failed = trace->stopped = true;
}

// The last block takes all that is left, and so does one with damage. Decoding it then finds what is wrong.
static void fill_block(block_reader *reader, block *next) {
  VR_RESERVE(next->bytes, reader->rest.len + PIECE_SIZE);
  next->bytes.count = reader->rest.len;
  if (reader->rest.len) memcpy(next->bytes.items, reader->rest.data, reader->rest.len);
  size_t whole = 0;
  while (whole == 0) {
    size_t got = 0;
    VR_RESERVE(next->bytes, next->bytes.count + PIECE_SIZE);
    next->is_unreadable = !vr_stream_read(reader->stream, next->bytes.items + next->bytes.count, PIECE_SIZE,
                                          &got, &next->error);
    next->bytes.count = next->is_unreadable ? 0 : next->bytes.count + got;
    whole = next->is_unreadable || got < PIECE_SIZE
                ? SIZE_MAX
                : vr_pf_whole_packets((vr_text){next->bytes.items, next->bytes.count});
  }
  reader->has_ended = whole == SIZE_MAX;
  if (reader->has_ended) return;
  reader->rest.len = 0;
  vr_buffer_add(&reader->rest, (vr_text){next->bytes.items + whole, next->bytes.count - whole});
  next->bytes.count = whole;
}

static bool read_block(block_reader *reader, block *next) {
  pthread_mutex_lock(&reader->read_lock);
  bool has_block = !reader->has_ended;
  if (has_block) {
    fill_block(reader, next);
    next->index = reader->blocks_read++;
    next->offset = reader->bytes_read;
    reader->bytes_read += (int64_t)next->bytes.count;
  }
  pthread_mutex_unlock(&reader->read_lock);
  return has_block;
}

static void report_damage(vr_pf_trace *trace, vr_pf_packet_kind kind, uint8_t first_byte) {
  switch (kind) {
  case VR_PF_BAD_TAG:
    vr_pf_fail(trace, "a packet should begin here, but the byte is 0x%02x", first_byte);
    break;
  case VR_PF_BAD_LENGTH: vr_pf_fail(trace, "the packet's length is impossible"); break;
  case VR_PF_CUT_SHORT: vr_pf_fail(trace, "the file ends inside a packet"); break;
  case VR_PF_BAD_COMPRESSION:
    vr_pf_fail(trace, "the compressed packet is damaged, or unpacks to more than 256 MiB");
    break;
  case VR_PF_TOO_MANY_FIELDS:
    vr_pf_fail(trace, "the event has more than %d categories and annotations", VR_PF_MAX_EVENT_FIELDS);
    break;
  default: vr_pf_fail(trace, "the packet is malformed"); break;
  }
}

static void count_unpacked(vr_pf_trace *trace, size_t size) {
  trace->unpacked += size;
  trace->location.noun = "unpacked byte";
  if (!trace->failed && !vr_may_unpack(trace->input->shown, trace->input->size, trace->unpacked,
                                       "unpack it with `traceconv decompress_packets`", trace->error))
    trace->failed = trace->stopped = true;
}

static void apply_batch(vr_pf_trace *trace, const block *own, const vr_pf_batch *batch) {
  for (size_t i = 0; i < batch->packets.count && !trace->stopped; i++) {
    const vr_pf_packet *packet = &batch->packets.items[i];
    trace->offset = own->offset + packet->offset;
    if (packet->kind >= VR_PF_MALFORMED)
      report_damage(trace, packet->kind, (uint8_t)own->bytes.items[packet->offset]);
    else if (packet->kind != VR_PF_PADDING)
      vr_pf_take_packet(trace, packet, batch);
    if (packet->kind == VR_PF_COMPRESSED)
      count_unpacked(trace, packet->size);
    else
      trace->location.offset += packet->size;
  }
}

static void apply_block(vr_pf_trace *trace, const block *own, vr_pf_decoder *decoder) {
  if (trace->stopped) return;
  if (own->is_unreadable) {
    *trace->error = own->error;
    trace->failed = trace->stopped = true;
  }
  while (decoder->batch.packets.count) {
    apply_batch(trace, own, &decoder->batch);
    if (trace->stopped) return;
    vr_pf_next_batch(decoder);
  }
  // Damage that is found after the last packet is reported at the end of the file.
  trace->offset = own->offset + (int64_t)own->bytes.count;
}

// The turn usually comes sooner than a sleeping thread can be woken, so the thread first polls for about as
// long as a block takes to apply. It does not yield meanwhile, which on a busy machine would lose it the
// processor.
static void wait_for_turn(block_reader *reader, size_t index) {
  enum { POLLS = 400000 };
  for (int i = 0; i < POLLS; i++)
    if (reader->turn == index) return;
  pthread_mutex_lock(&reader->turn_lock);
  while (reader->turn != index)
    pthread_cond_wait(&reader->turn_passed, &reader->turn_lock);
  pthread_mutex_unlock(&reader->turn_lock);
}

static void pass_turn(block_reader *reader) {
  pthread_mutex_lock(&reader->turn_lock);
  reader->turn++;
  pthread_mutex_unlock(&reader->turn_lock);
  pthread_cond_broadcast(&reader->turn_passed);
}

// Rows go to the file's own sink from whichever thread has the turn, so the sinks of the parts stay unused.
static void take_blocks(void *context, size_t part, vr_sink *sink) {
  (void)part;
  (void)sink;
  block_reader *reader = context;
  block own = {0};
  vr_pf_decoder decoder = {0};
  for (bool stopped = false; !stopped && read_block(reader, &own);) {
    vr_pf_start_block(&decoder, (vr_text){own.bytes.items, own.bytes.count});
    wait_for_turn(reader, own.index);
    apply_block(reader->trace, &own, &decoder);
    stopped = reader->trace->stopped;
    pass_turn(reader);
  }
  vr_pf_decoder_free(&decoder);
  free(own.bytes.items);
}

void vr_pf_read_packets(vr_pf_trace *trace) {
  trace->offset = 0;
  trace->unpacked = 0;
  trace->location = (vr_pf_location){"byte", 0};
  trace->stopped = false;
  // One of our threads decompresses the file while the others work, so the stream needs none of its own.
  vr_input input = *trace->input;
  input.has_spare_thread = false;
  block_reader reader = {.trace = trace,
                         .read_lock = PTHREAD_MUTEX_INITIALIZER,
                         .stream = vr_stream_open(&input, VR_STREAM_BYTES, trace->error),
                         .turn_lock = PTHREAD_MUTEX_INITIALIZER,
                         .turn_passed = PTHREAD_COND_INITIALIZER};
  size_t threads = trace->sink ? vr_sink_threads(trace->sink) : 1;
  if (!reader.stream)
    trace->failed = true;
  else if (threads > 1)
    vr_sink_read_parts(trace->sink, threads < MAX_THREADS ? threads : MAX_THREADS, take_blocks, &reader);
  else
    take_blocks(&reader, 0, trace->sink);
  vr_stream_close(reader.stream);
  vr_buffer_free(&reader.rest);
  pthread_cond_destroy(&reader.turn_passed);
  pthread_mutex_destroy(&reader.turn_lock);
  pthread_mutex_destroy(&reader.read_lock);
}
