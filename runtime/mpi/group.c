// The messages by which the members of an MPI group stay in step, and share out work.
#include "runtime/mpi/group.h"

#include "base/map.h"

void vr_mpi_begin_message(vr_buffer *out, const vr_pass_result *result, uint64_t digest) {
  vr_encode_varint(out, result->status);
  vr_encode_varint(out, result->task);
  vr_encode_varint(out, digest);
  vr_encode_value(out, vr_string(vr_text_from(result->status == VR_READ_OK ? "" : result->error.message)));
}

vr_decoder *vr_mpi_agree(vr_mpi_group *group, vr_text message, uint64_t digest, vr_arena *arena,
                         vr_pass_result *result) {
  vr_text *messages = VR_NEW_ARRAY(arena, vr_text, group->size);
  vr_decoder *rests = VR_NEW_ARRAY(arena, vr_decoder, group->size);
  group->exchange(group, message, arena, messages);
  bool are_in_step = true;
  result->status = VR_READ_OK;
  for (size_t i = 0; i < group->size; i++) {
    rests[i] = vr_decoder_of(messages[i]);
    vr_read_status status = (vr_read_status)vr_decode_varint(&rests[i]);
    size_t task = vr_decode_varint(&rests[i]);
    are_in_step &= vr_decode_varint(&rests[i]) == digest;
    vr_text why = vr_text_of(vr_decode_value(&rests[i], arena));
    if (status == VR_READ_OK || (result->status != VR_READ_OK && result->task <= task)) continue;
    *result = (vr_pass_result){.status = status, .task = task};
    vr_error_set(&result->error, "%.*s", VR_SHOW(why));
  }
  if (!are_in_step && result->status != VR_READ_DAMAGED) {
    result->status = VR_READ_DAMAGED;
    vr_error_set(&result->error, "the processes do not all see the same files, pack and parameters");
  }
  group->has_failed = result->status == VR_READ_DAMAGED;
  return rests;
}

uint64_t vr_mpi_digest_of_run(const vr_run *run, uint64_t digest) {
  for (size_t i = 0; i < run->inputs.count; i++) {
    const vr_input *input = &run->inputs.items[i];
    digest = vr_hash_mix(vr_hash_mix(digest, input->size), vr_text_hash(vr_text_from(input->shown)));
  }
  return digest;
}

bool vr_mpi_share_work(const vr_run *run, size_t first, size_t end, vr_shared_work work, vr_error *error) {
  vr_mpi_group *group = run->group;
  vr_pass_result result = {.status = VR_READ_OK};
  vr_buffer findings = {0};
  for (size_t item = first; item < end && result.status == VR_READ_OK; item++) {
    if (group && item % group->size != group->index) continue;
    result.task = item;
    if (!work.perform(work.context, item, &result.error))
      result.status = VR_READ_DAMAGED;
    else if (group)
      work.encode(work.context, item, &findings);
  }
  if (group) {
    uint64_t digest = vr_mpi_digest_of_run(run, vr_hash_mix(first, end));
    vr_buffer message = {0};
    vr_arena arena = {0};
    vr_mpi_begin_message(&message, &result, digest);
    vr_buffer_add(&message, vr_buffer_text(&findings));
    vr_decoder *rests = vr_mpi_agree(group, vr_buffer_text(&message), digest, &arena, &result);
    for (size_t item = first; item < end && result.status == VR_READ_OK; item++)
      if (item % group->size != group->index) work.decode(work.context, item, &rests[item % group->size]);
    vr_arena_free(&arena);
    vr_buffer_free(&message);
  }
  vr_buffer_free(&findings);
  if (result.status != VR_READ_OK) *error = result.error;
  return result.status == VR_READ_OK;
}

bool vr_mpi_group_finish(vr_mpi_group *group, bool ok, vr_error *error) {
  if (group->has_failed) return false;
  vr_pass_result result = {.status = ok ? VR_READ_OK : VR_READ_DAMAGED, .error = *error};
  vr_buffer message = {0};
  vr_arena arena = {0};
  vr_mpi_begin_message(&message, &result, 0);
  vr_mpi_agree(group, vr_buffer_text(&message), 0, &arena, &result);
  vr_arena_free(&arena);
  vr_buffer_free(&message);
  if (result.status != VR_READ_OK) *error = result.error;
  return result.status == VR_READ_OK;
}
