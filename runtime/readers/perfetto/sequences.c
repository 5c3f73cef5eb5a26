// Applies each packet to the state of its sequence: interned texts, defaults, and whether data was lost.
#include "runtime/readers/perfetto/trace.h"

#include <inttypes.h>

enum { SERVICE_SEQUENCE = 1 };

// The fields that few packets have. They may come in any order, but must be applied in a fixed one.
typedef struct {
  bool has_config;
  vr_text descriptor, defaults, snapshot, uuid, statistics;
  vr_text interned; // the packet from its first interned data on, since the field may repeat
} rare_fields;

static void decode_rare_fields(vr_pb_message message, rare_fields *fields) {
  for (const uint8_t *start = message.at; vr_pb_next(&message); start = message.at) {
    switch (message.tag) {
    case VR_PB_BYTES(6): fields->snapshot = vr_pb_bytes(&message); break;
    case VR_PB_BYTES(12):
      if (!fields->interned.ptr)
        fields->interned = (vr_text){(const char *)start, (size_t)(message.end - start)};
      break;
    case VR_PB_BYTES(33): fields->has_config = true; break;
    case VR_PB_BYTES(35): fields->statistics = vr_pb_bytes(&message); break;
    case VR_PB_BYTES(59): fields->defaults = vr_pb_bytes(&message); break;
    case VR_PB_BYTES(60): fields->descriptor = vr_pb_bytes(&message); break;
    case VR_PB_BYTES(89): fields->uuid = vr_pb_bytes(&message); break;
    default: break;
    }
  }
}

static void forget_interned(vr_pf_sequence *sequence) {
  for (size_t table = 0; table < VR_PF_TABLE_COUNT; table++)
    vr_map_free(&sequence->strings[table]);
  vr_arena_free(&sequence->arena);
}

static void fail_for_loss(vr_pf_trace *trace, const vr_pf_sequence *sequence) {
  trace->offset = sequence->lost_at;
  vr_pf_fail(trace,
             "the profiler lost packets of sequence %" PRIu64 " before this one; record with a larger buffer",
             sequence->id);
}

void vr_pf_end_recording(vr_pf_trace *trace) {
  vr_pf_recording *recording = &trace->recording;
  for (size_t i = 0; i < recording->sequences.capacity; i++) {
    vr_pf_sequence *sequence = recording->sequences.slots[i].item;
    if (!sequence) continue;
    if (sequence->lost_at >= 0 && !trace->stopped) fail_for_loss(trace, sequence);
    forget_interned(sequence);
    free(sequence->clocks.items);
    free(sequence);
  }
  vr_map_free(&recording->sequences);
  free(recording->clocks.items);
  *recording = (vr_pf_recording){0};
  trace->generation++;
}

// A recording has one configuration and one uuid, so a second of either begins the next.
static void detect_new_recording(vr_pf_trace *trace, const rare_fields *fields) {
  vr_pf_recording *recording = &trace->recording;
  uint64_t uuid = fields->uuid.ptr ? vr_text_hash(fields->uuid) : 0;
  if ((fields->has_config && recording->has_config) || (uuid && recording->uuid && uuid != recording->uuid))
    vr_pf_end_recording(trace);
  recording->has_config |= fields->has_config;
  if (uuid) recording->uuid = uuid;
}

// Finds the packet's sequence, and notes whether packets were lost. The flag `previous_packet_dropped` does
// not always mean that. It is set on a sequence's first packet, and on the first packet of another process
// that reuses the id, which old writers do not mark as a first. In that case vr_pf_describe_track() withdraws
// the loss when it sees the new process's descriptor.
static inline vr_pf_sequence *sequence_of(vr_pf_trace *trace, const vr_pf_packet *packet) {
  vr_pf_sequence *sequence = vr_map_find_id(&trace->recording.sequences, packet->sequence);
  if (!sequence) {
    sequence = vr_alloc(1, sizeof *sequence);
    *sequence = (vr_pf_sequence){.id = packet->sequence, .lost_at = -1};
    vr_map_add_id(&trace->recording.sequences, packet->sequence, sequence);
  } else if (packet->follows_loss && !packet->is_first &&
             (sequence->id != SERVICE_SEQUENCE || sequence->has_events)) {
    if (sequence->lost_at < 0) sequence->lost_at = trace->offset;
    if (!(packet->flags & VR_PF_CLEARS_STATE)) fail_for_loss(trace, sequence);
  }
  return sequence;
}

// Fails if the closing statistics say that events were lost. They may be the only sign of it, as when a full
// buffer cut off the end of the trace.
static void require_no_loss(vr_pf_trace *trace, vr_pb_message statistics) {
  enum {
    BUFFER = VR_PB_BYTES(1),
    REFUSED = VR_PB_VARINT(8),
    LAST_FLUSH = VR_PB_VARINT(15),
    FLUSH_FAILED = 2
  };
  enum { OVERWRITTEN = VR_PB_VARINT(3), DISCARDED = VR_PB_VARINT(18), WRITER_LOSS = VR_PB_VARINT(19) };
  while (vr_pb_next(&statistics)) {
    if (statistics.tag == REFUSED && statistics.number)
      vr_pf_fail(trace, "the profiler discarded events before they reached its buffer (chunks_discarded)");
    if (statistics.tag == LAST_FLUSH && statistics.number == FLUSH_FAILED)
      vr_pf_fail(trace, "the profiler's final flush failed, so it lost the last events");
    if (statistics.tag != BUFFER) continue;
    for (vr_pb_message buffer = vr_pb_inner(&statistics); vr_pb_next(&buffer);) {
      if ((buffer.tag == OVERWRITTEN || buffer.tag == DISCARDED) && buffer.number)
        vr_pf_fail(trace, "the profiler's buffer was full, and it lost events; record with a larger buffer");
      if (buffer.tag == WRITER_LOSS && buffer.number)
        vr_pf_fail(trace, "the profiler lost events that were written faster than it could take them "
                          "(trace_writer_packet_loss); record with a larger shared memory buffer");
    }
  }
}

static void intern(vr_pf_sequence *sequence, vr_pf_table table, vr_pb_message entry) {
  uint64_t iid = 0;
  vr_text text = {0};
  while (vr_pb_next(&entry)) {
    if (entry.tag == VR_PB_VARINT(1)) iid = entry.number;
    if (entry.tag == VR_PB_BYTES(2)) text = vr_pb_bytes(&entry);
  }
  vr_pf_interned *known = vr_map_find_id(&sequence->strings[table], iid);
  if (known && vr_text_equal(known->text, text)) return;
  if (!known) {
    known = VR_NEW(&sequence->arena, vr_pf_interned);
    vr_map_add_id(&sequence->strings[table], iid, known);
  }
  known->text = vr_text_copy(&sequence->arena, text);
  if (table == VR_PF_KEYS) known->key_id = vr_pf_key_of(known->text);
}

static void take_interned(vr_pf_sequence *sequence, vr_pb_message rest) {
  static const unsigned field_of[] = {
      [VR_PF_CATEGORIES] = 1, [VR_PF_NAMES] = 2, [VR_PF_KEYS] = 3, [VR_PF_STRINGS] = 29};
  while (vr_pb_next(&rest)) {
    if (rest.tag != VR_PB_BYTES(12)) continue;
    for (vr_pb_message data = vr_pb_inner(&rest); vr_pb_next(&data);)
      for (vr_pf_table table = 0; table < VR_PF_TABLE_COUNT; table++)
        if (data.tag == VR_PB_BYTES(field_of[table])) intern(sequence, table, vr_pb_inner(&data));
  }
}

static void take_defaults(vr_pf_sequence *sequence, vr_pb_message defaults) {
  sequence->clock = sequence->track = 0;
  while (vr_pb_next(&defaults)) {
    if (defaults.tag == VR_PB_VARINT(58)) sequence->clock = defaults.number;
    if (defaults.tag != VR_PB_BYTES(11)) continue;
    for (vr_pb_message event = vr_pb_inner(&defaults); vr_pb_next(&event);)
      if (event.tag == VR_PB_VARINT(11)) sequence->track = event.number;
  }
}

static inline void apply_flags(vr_pf_trace *trace, vr_pf_sequence *sequence, unsigned flags) {
  if (flags & VR_PF_CLEARS_STATE) {
    forget_interned(sequence);
    sequence->clock = sequence->track = sequence->thread = 0;
    sequence->was_cleared = true;
  }
  if ((flags & VR_PF_NEEDS_STATE) && !sequence->was_cleared)
    vr_pf_fail(trace, "the packet depends on the start of sequence %" PRIu64 ", which is not in the file",
               sequence->id);
}

static inline uint64_t time_of(vr_pf_trace *trace, vr_pf_sequence *sequence, const vr_pf_packet *packet) {
  uint64_t clock = packet->clock ? packet->clock : sequence->clock;
  return packet->has_timestamp ? vr_pf_time_of(trace, sequence, clock, packet->timestamp) : 0;
}

// Applies all of a packet with rare fields but its event, and gives its sequence and its time.
__attribute__((noinline)) static vr_pf_sequence *
take_rare_fields(vr_pf_trace *trace, const vr_pf_packet *packet, uint64_t *time) {
  rare_fields fields = {0};
  decode_rare_fields(vr_pb_open(packet->bytes, &trace->malformed), &fields);
  if (fields.has_config || fields.uuid.ptr) detect_new_recording(trace, &fields);
  if (fields.statistics.ptr) require_no_loss(trace, vr_pb_open(fields.statistics, &trace->malformed));
  vr_pf_sequence *sequence = sequence_of(trace, packet);
  apply_flags(trace, sequence, packet->flags);
  if (fields.defaults.ptr) take_defaults(sequence, vr_pb_open(fields.defaults, &trace->malformed));
  if (fields.snapshot.ptr)
    vr_pf_take_snapshot(trace, sequence, vr_pb_open(fields.snapshot, &trace->malformed));
  if (fields.interned.ptr) take_interned(sequence, vr_pb_open(fields.interned, &trace->malformed));
  *time = time_of(trace, sequence, packet);
  if (fields.descriptor.ptr)
    vr_pf_describe_track(trace, sequence, vr_pb_open(fields.descriptor, &trace->malformed));
  return sequence;
}

void vr_pf_take_packet(vr_pf_trace *trace, const vr_pf_packet *packet, const vr_pf_batch *batch) {
  vr_pf_sequence *sequence = NULL;
  uint64_t time = 0;
  if (packet->has_rare_fields) {
    sequence = take_rare_fields(trace, packet, &time);
  } else {
    sequence = sequence_of(trace, packet);
    apply_flags(trace, sequence, packet->flags);
    time = time_of(trace, sequence, packet);
  }
  if (packet->has_event) {
    if (sequence->lost_at >= 0) fail_for_loss(trace, sequence);
    vr_pf_make_event(trace, sequence, packet, batch, time);
    if (!packet->has_timestamp) vr_pf_fail(trace, "the event has no timestamp");
    bool is_known = trace->event.type >= VR_PF_BEGIN && trace->event.type <= VR_PF_COUNTER;
    if (is_known && !trace->failed && !trace->malformed) trace->take_event(trace);
  }
  if (trace->malformed) vr_pf_fail(trace, "the packet is malformed");
}
