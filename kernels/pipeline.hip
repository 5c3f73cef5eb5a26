// Chunks are copied in, scrambled and copied out on two streams, so that one chunk's copies hide behind
// another's kernel. The faulty mode puts them all on one stream.
#include "program.h"

constexpr unsigned CHUNK = 1U << 22, CHUNKS = 8, WORKGROUP = 256, ROUNDS = 400, SAMPLE_STRIDE = 1021;

__host__ __device__ inline unsigned scrambled(unsigned word) {
  for (unsigned round = 0; round < ROUNDS; round++)
    word = (word ^ word >> 15) * 2246822519U + round;
  return word;
}

__global__ void scramble(unsigned *words) {
  unsigned i = blockIdx.x * blockDim.x + threadIdx.x;
  words[i] = scrambled(words[i]);
}

int main(int argc, char **argv) {
  bool faulty = start(argc, argv);
  constexpr size_t chunk_bytes = CHUNK * sizeof(unsigned);
  unsigned *host = nullptr, *device = nullptr;
  CHECK(hipHostMalloc(&host, CHUNKS * chunk_bytes));
  CHECK(hipMalloc(&device, CHUNKS * chunk_bytes));
  for (unsigned i = 0; i < CHUNKS * CHUNK; i++)
    host[i] = i;
  hipStream_t streams[2];
  for (hipStream_t &stream : streams)
    CHECK(hipStreamCreate(&stream));

  // The first launch loads the kernel, which would hold up the pipeline.
  scramble<<<1, WORKGROUP>>>(device);
  CHECK(hipDeviceSynchronize());

  for (unsigned chunk = 0; chunk < CHUNKS; chunk++) {
    range in_step("step");
    hipStream_t stream = streams[faulty ? 0 : chunk % 2];
    size_t at = size_t{chunk} * CHUNK;
    CHECK(hipMemcpyAsync(device + at, host + at, chunk_bytes, hipMemcpyHostToDevice, stream));
    scramble<<<CHUNK / WORKGROUP, WORKGROUP, 0, stream>>>(device + at);
    CHECK(hipMemcpyAsync(host + at, device + at, chunk_bytes, hipMemcpyDeviceToHost, stream));
  }
  CHECK(hipGetLastError());
  CHECK(hipDeviceSynchronize());

  size_t wrong = 0, checked = 0;
  for (unsigned i = 0; i < CHUNKS * CHUNK; i += SAMPLE_STRIDE, checked++)
    wrong += host[i] != scrambled(i);
  for (hipStream_t stream : streams)
    CHECK(hipStreamDestroy(stream));
  CHECK(hipFree(device));
  CHECK(hipHostFree(host));
  return finish(wrong, checked);
}
