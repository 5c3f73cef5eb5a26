// What the members of an MPI group tell each other after a pass: how it ended, and their accumulators.
#include "runtime/scanning/scanner.h"

// All the files of a process go to one member, which can then join its calls with its GPU rows by itself.
bool vr_is_own_file(const vr_scanner *scanner, size_t input) {
  const vr_mpi_group *group = scanner->job->group;
  const vr_file_processes *entry = &scanner->traces->files[input];
  return !group || (entry->count ? entry->numbers[0].process : input) % group->size == group->index;
}

static uint64_t digest_of(const vr_scanner *scanner) {
  const vr_pack *pack = scanner->pack;
  uint64_t digest = vr_hash_mix(1, scanner->tree.slots);
  for (size_t i = 0; i < pack->constants.count; i++)
    digest = vr_hash_mix(digest, vr_value_hash(pack->constants.items[i]));
  for (size_t i = 0; i < pack->statics.count; i++)
    digest = vr_hash_mix(digest, vr_value_hash(scanner->statics[i]));
  return vr_mpi_digest_of_run(scanner->traces->run, digest);
}

// The rows of `idle` are made after the members have swapped their facts, so later passes add up their
// counts.
static uint64_t own_idle_rows(const vr_trace *trace) {
  return trace->relations ? trace->relations->made.counts[VR_T_IDLE] : 0;
}

static void encode_results(const vr_scanner *scanner, vr_buffer *out) {
  for (size_t format = 0; format < VR_FORMAT_COUNT; format++) {
    vr_trace *trace = &scanner->traces->by_format[format];
    trace->facts.rows[VR_T_IDLE] = own_idle_rows(trace);
    vr_encode_varint(out, trace->facts.rows[VR_T_IDLE]);
  }
  for (size_t format = 0; !scanner->has_read && format < VR_FORMAT_COUNT; format++)
    vr_facts_encode(out, &scanner->traces->by_format[format].facts);
  for (size_t i = 0; i < scanner->tree.others.count; i++) {
    const vr_origin_outcome *outcome = scanner->tree.others.items[i]->outcome;
    vr_facts_encode(out, &outcome->facts);
    vr_encode_varint(out, outcome->files);
    vr_encode_varint(out, outcome->refused_file);
    vr_encode_value(out, vr_string(outcome->refusal));
  }
  for (size_t i = 0; i < scanner->in_pass.count; i++)
    vr_accumulator_encode(out, &scanner->in_pass.items[i]->accumulator);
}

static void merge_results(vr_scanner *scanner, vr_decoder *in, vr_arena *arena) {
  for (size_t format = 0; format < VR_FORMAT_COUNT; format++)
    scanner->traces->by_format[format].facts.rows[VR_T_IDLE] += vr_decode_varint(in);
  for (size_t format = 0; !scanner->has_read && format < VR_FORMAT_COUNT; format++)
    vr_facts_merge_encoded(&scanner->traces->by_format[format].facts, in, arena);
  for (size_t i = 0; i < scanner->tree.others.count; i++) {
    vr_origin_outcome *outcome = scanner->tree.others.items[i]->outcome;
    vr_facts_merge_encoded(&outcome->facts, in, arena);
    outcome->files += vr_decode_varint(in);
    size_t input = vr_decode_varint(in);
    vr_note_refusal(outcome, input, vr_text_of(vr_decode_value(in, arena)));
  }
  for (size_t i = 0; i < scanner->in_pass.count; i++) {
    vr_bound_query *bound = scanner->in_pass.items[i];
    vr_aggregation how = vr_aggregation_in_pass(scanner->pack, &scanner->plan, bound);
    vr_accumulator_merge_encoded(&bound->accumulator, &how, in, arena, &scanner->nouns);
  }
}

void vr_merge_with_mpi_group(vr_scanner *scanner, vr_pass_result *result) {
  vr_mpi_group *group = scanner->job->group;
  uint64_t digest = digest_of(scanner);
  vr_buffer message = {0};
  vr_arena arena = {0};
  vr_mpi_begin_message(&message, result, digest);
  if (result->status == VR_READ_OK) encode_results(scanner, &message);
  vr_decoder *rests = vr_mpi_agree(group, vr_buffer_text(&message), digest, &arena, result);
  vr_buffer_free(&message);
  for (size_t i = 0; result->status == VR_READ_OK && i < group->size; i++) {
    if (i == group->index) continue;
    merge_results(scanner, &rests[i], &arena);
    if (!rests[i].failed && rests[i].at == rests[i].end) continue;
    result->status = VR_READ_DAMAGED;
    vr_error_set(&result->error, "the results of process %zu cannot be read", i);
  }
  vr_arena_free(&arena);
}
