// Several MPI processes that evaluate one run together. Each runs all the rules, but reads only its share of
// the files. They exchange what they find at each step (what the files are, which processes they hold, and
// the accumulators of each pass), so all go on from the same results. The runtime does not link MPI: the
// program gives it the one function that it needs.
#ifndef VR_MPI_GROUP_H
#define VR_MPI_GROUP_H

#include "model/codec.h"
#include "runtime/sink/sink.h"

typedef struct vr_mpi_group {
  size_t index, size;
  // Every member calls this with a message, and gets all members' messages, made in the arena.
  void (*exchange)(const struct vr_mpi_group *group, vr_text message, vr_arena *arena, vr_text *all);
  bool has_failed; // and every member knows it
} vr_mpi_group;

// How a pass ended. If several tasks failed, it is the first in their order, whichever thread or member got
// there first.
typedef struct {
  vr_read_status status;
  size_t task;
  vr_error error;
} vr_pass_result;

// Every message begins with how its sender's work ended, and a digest of what it takes that work to be.
void vr_mpi_begin_message(vr_buffer *out, const vr_pass_result *result, uint64_t digest);
// Swaps messages, and makes the result that of the first task that failed anywhere. Gives a decoder for the
// rest of each member's message.
vr_decoder *vr_mpi_agree(vr_mpi_group *group, vr_text message, uint64_t digest, vr_arena *arena,
                         vr_pass_result *result);
// Adds the names and sizes of the run's files to a digest.
uint64_t vr_mpi_digest_of_run(const vr_run *run, uint64_t digest);

// Work that only one member need do for each item. The others take what it found from its message, whose
// texts do not outlast `decode`.
typedef struct {
  bool (*perform)(void *context, size_t item, vr_error *error);
  void (*encode)(void *context, size_t item, vr_buffer *out);
  void (*decode)(void *context, size_t item, vr_decoder *in);
  void *context;
} vr_shared_work;

// Does the work for the items from `first` up to `end`, shared out among the run's group if it has one. It
// fails on every member, with the error of the first item that failed.
bool vr_mpi_share_work(const vr_run *run, size_t first, size_t end, vr_shared_work work, vr_error *error);

// Every member must call this once when it has nothing more to evaluate, also if it failed before it began,
// so that none waits for another. It fails on all, with one error, if it failed on any.
bool vr_mpi_group_finish(vr_mpi_group *group, bool ok, vr_error *error);

#endif
