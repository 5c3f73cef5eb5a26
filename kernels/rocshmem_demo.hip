// Makes each of rocSHMEM's host-stream calls round a ring of PEs. The faulty mode puts only half a message,
// and has the receiver fetch it whole.
#include "program.h"

#include <rocshmem/rocshmem.hpp>

#include <vector>

using namespace rocshmem;

constexpr size_t MESSAGE = 64;

// One inbox for each way of sending. The last has room for a message from every PE.
enum inbox { PUT, GET, SIGNALLED, BROADCAST, ALL_TO_ALL };

static size_t count_wrong(const unsigned char *message, int sender) {
  size_t wrong = 0;
  for (size_t i = 0; i < MESSAGE; i++)
    wrong += message[i] != static_cast<unsigned char>(sender + 1);
  return wrong;
}

static void exchange(unsigned char *inboxes, const unsigned char *outbox, uint64_t *signal, bool faulty) {
  int pes = rocshmem_n_pes(), next = (rocshmem_my_pe() + 1) % pes, last = (rocshmem_my_pe() + pes - 1) % pes;
  hipStream_t stream;
  CHECK(hipStreamCreate(&stream));
  range in_step("step");
  rocshmem_barrier_all_on_stream(stream);
  rocshmem_putmem_on_stream(inboxes + PUT * MESSAGE, outbox, faulty ? MESSAGE / 2 : MESSAGE, next, stream);
  if (faulty) rocshmem_getmem_on_stream(inboxes + PUT * MESSAGE, outbox, MESSAGE, last, stream);
  rocshmem_getmem_on_stream(inboxes + GET * MESSAGE, outbox, MESSAGE, last, stream);
  rocshmem_putmem_signal_on_stream(inboxes + SIGNALLED * MESSAGE, outbox, MESSAGE, signal, 1,
                                   ROCSHMEM_SIGNAL_SET, next, stream);
  rocshmem_signal_wait_until_on_stream(signal, ROCSHMEM_CMP_EQ, 1, stream);
  rocshmem_quiet_on_stream(stream);
  rocshmem_sync_all_on_stream(stream);
  rocshmem_broadcastmem_on_stream(ROCSHMEM_TEAM_WORLD, inboxes + BROADCAST * MESSAGE, outbox, MESSAGE, 0,
                                  stream);
  rocshmem_alltoallmem_on_stream(ROCSHMEM_TEAM_WORLD, inboxes + ALL_TO_ALL * MESSAGE, outbox, MESSAGE,
                                 stream);
  rocshmem_barrier_all_on_stream(stream);
  CHECK(hipStreamSynchronize(stream));
  CHECK(hipStreamDestroy(stream));
}

int main(int argc, char **argv) {
  bool faulty = start(argc, argv);
  rocshmem_init();
  int pe = rocshmem_my_pe(), pes = rocshmem_n_pes();
  std::vector<unsigned char> received((ALL_TO_ALL + pes) * MESSAGE);
  auto *inboxes = static_cast<unsigned char *>(rocshmem_malloc(received.size()));
  auto *outbox = static_cast<unsigned char *>(rocshmem_malloc(pes * MESSAGE));
  auto *signal = static_cast<uint64_t *>(rocshmem_malloc(sizeof(uint64_t)));
  CHECK(hipMemset(outbox, pe + 1, pes * MESSAGE));
  CHECK(hipMemset(signal, 0, sizeof *signal));
  CHECK(hipDeviceSynchronize());

  exchange(inboxes, outbox, signal, faulty);
  CHECK(hipMemcpy(received.data(), inboxes, received.size(), hipMemcpyDeviceToHost));
  size_t wrong = 0;
  for (inbox from_last : {PUT, GET, SIGNALLED})
    wrong += count_wrong(&received[from_last * MESSAGE], (pe + pes - 1) % pes);
  // Whether the root's own inbox is written differs between versions.
  if (pe != 0) wrong += count_wrong(&received[BROADCAST * MESSAGE], 0);
  for (int sender = 0; sender < pes; sender++)
    wrong += count_wrong(&received[(ALL_TO_ALL + sender) * MESSAGE], sender);

  rocshmem_free(signal);
  rocshmem_free(outbox);
  rocshmem_free(inboxes);
  rocshmem_finalize();
  return finish(wrong, received.size() - (pe == 0 ? MESSAGE : 0));
}
