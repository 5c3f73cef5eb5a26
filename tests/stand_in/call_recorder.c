// The stand-in profiler preloads this into its target. It notes the target's MPI calls and new threads in the
// file that STAND_IN_RECORD names, as the rows that tests/synth/rows.py reads.
#include <dlfcn.h>
#include <fcntl.h>
#include <mpi.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <time.h>
#include <unistd.h>

static long long now(void) {
  struct timespec time;
  clock_gettime(CLOCK_MONOTONIC, &time);
  return time.tv_sec * 1000000000LL + time.tv_nsec;
}

// Each row is one append, so that threads need no lock.
static int open_record(void) {
  const char *path = getenv("STAND_IN_RECORD");
  int record = path ? open(path, O_WRONLY | O_APPEND) : -1;
  if (record < 0) abort();
  return record;
}

static void note_call(const char *api, const char *name, long long start) {
  int record = open_record();
  dprintf(record, "calls api=%s name=%s start=%lld end=%lld\n", api, name, start, now());
  close(record);
}

#define RECORD(name, parameters, ...)  \
  int name parameters {                \
    long long start = now();           \
    int status = P##name(__VA_ARGS__); \
    note_call("mpi", #name, start);    \
    return status;                     \
  }

// The two ends of a collective in which every rank both sends and receives.
#define BUFFERS const void *out, int sent, MPI_Datatype out_type, void *in, int received, MPI_Datatype in_type
#define BUFFER_NAMES out, sent, out_type, in, received, in_type

// clang-format off
RECORD(MPI_Init_thread, (int *argc, char ***argv, int level, int *given), argc, argv, level, given)
RECORD(MPI_Comm_rank, (MPI_Comm comm, int *rank), comm, rank)
RECORD(MPI_Comm_size, (MPI_Comm comm, int *size), comm, size)
RECORD(MPI_Barrier, (MPI_Comm comm), comm)
RECORD(MPI_Alltoall, (BUFFERS, MPI_Comm comm), BUFFER_NAMES, comm)
RECORD(MPI_Allgather, (BUFFERS, MPI_Comm comm), BUFFER_NAMES, comm)
RECORD(MPI_Scatter, (BUFFERS, int root, MPI_Comm comm), BUFFER_NAMES, root, comm)
RECORD(MPI_Gather, (BUFFERS, int root, MPI_Comm comm), BUFFER_NAMES, root, comm)
RECORD(MPI_Bcast, (void *data, int count, MPI_Datatype type, int root, MPI_Comm comm), data, count, type, root, comm)
RECORD(MPI_Allreduce, (const void *out, void *in, int count, MPI_Datatype type, MPI_Op op, MPI_Comm comm),
       out, in, count, type, op, comm)
RECORD(MPI_Reduce, (const void *out, void *in, int count, MPI_Datatype type, MPI_Op op, int root, MPI_Comm comm),
       out, in, count, type, op, root, comm)
RECORD(MPI_Send, (const void *out, int count, MPI_Datatype type, int to, int tag, MPI_Comm comm),
       out, count, type, to, tag, comm)
RECORD(MPI_Recv, (void *in, int count, MPI_Datatype type, int from, int tag, MPI_Comm comm, MPI_Status *outcome),
       in, count, type, from, tag, comm, outcome)
// clang-format on

int MPI_Finalize(void) {
  int rank = 0, size = 0, record = open_record();
  PMPI_Comm_rank(MPI_COMM_WORLD, &rank);
  PMPI_Comm_size(MPI_COMM_WORLD, &size);
  dprintf(record, "world rank=%d size=%d\n", rank, size);
  close(record);
  return PMPI_Finalize();
}

// NOLINTNEXTLINE(readability-inconsistent-declaration-parameter-name): the header's names are reserved.
int pthread_create(pthread_t *thread, const pthread_attr_t *attributes, void *(*routine)(void *),
                   void *argument) {
  int (*create)(pthread_t *, const pthread_attr_t *, void *(*)(void *), void *);
  *(void **)&create = dlsym(RTLD_NEXT, "pthread_create");
  long long start = now();
  int status = create(thread, attributes, routine, argument);
  if (status == 0) note_call("pthread", "pthread_create", start);
  return status;
}
