// A matrix transpose through tiles in shared memory. The faulty mode launches workgroups of 4 by 4, which
// leave most of each wavefront idle.
#include "program.h"

#include <vector>

constexpr unsigned SIDE = 2048, TILE = 32, REPEATS = 4;

__global__ void transpose(const unsigned *from, unsigned *to) {
  // The extra column keeps a column's cells in different banks.
  __shared__ unsigned tile[TILE][TILE + 1];
  unsigned left = blockIdx.x * TILE, top = blockIdx.y * TILE;
  for (unsigned y = threadIdx.y; y < TILE; y += blockDim.y)
    for (unsigned x = threadIdx.x; x < TILE; x += blockDim.x)
      tile[y][x] = from[(top + y) * SIDE + left + x];
  __syncthreads();
  for (unsigned y = threadIdx.y; y < TILE; y += blockDim.y)
    for (unsigned x = threadIdx.x; x < TILE; x += blockDim.x)
      to[(left + y) * SIDE + top + x] = tile[x][y];
}

int main(int argc, char **argv) {
  bool faulty = start(argc, argv);
  std::vector<unsigned> matrix(size_t{SIDE} * SIDE);
  for (unsigned i = 0; i < matrix.size(); i++)
    matrix[i] = i;

  size_t bytes = matrix.size() * sizeof(unsigned);
  unsigned *from = nullptr, *to = nullptr;
  CHECK(hipMalloc(&from, bytes));
  CHECK(hipMalloc(&to, bytes));
  CHECK(hipMemcpy(from, matrix.data(), bytes, hipMemcpyHostToDevice));
  dim3 workgroup = faulty ? dim3(4, 4) : dim3(TILE, 8);
  for (unsigned repeat = 0; repeat < REPEATS; repeat++) {
    range in_step("step");
    transpose<<<dim3(SIDE / TILE, SIDE / TILE), workgroup>>>(from, to);
  }
  CHECK(hipGetLastError());
  CHECK(hipMemcpy(matrix.data(), to, bytes, hipMemcpyDeviceToHost));
  CHECK(hipFree(from));
  CHECK(hipFree(to));

  size_t wrong = 0;
  for (unsigned i = 0; i < matrix.size(); i++)
    wrong += matrix[i] != i % SIDE * SIDE + i / SIDE;
  return finish(wrong, matrix.size());
}
