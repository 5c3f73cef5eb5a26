// A three-point stencil, two sweeps a step. The faulty mode has a stray synchronize in the sixth step.
#include "program.h"

#include <vector>

constexpr unsigned CELLS = 1U << 20, WORKGROUP = 256, STEPS = 8, STRAY_STEP = 6;

// Integers, so that the GPU and the host must agree exactly.
__host__ __device__ inline unsigned smoothed(const unsigned *cells, unsigned i) {
  return (cells[(i + CELLS - 1) % CELLS] + 2 * cells[i] + cells[(i + 1) % CELLS]) / 4;
}

__global__ void sweep(const unsigned *from, unsigned *to) {
  unsigned i = blockIdx.x * blockDim.x + threadIdx.x;
  to[i] = smoothed(from, i);
}

static std::vector<unsigned> solve_on_host(std::vector<unsigned> cells) {
  std::vector<unsigned> next(CELLS);
  for (unsigned pass = 0; pass < 2 * STEPS; pass++) {
    for (unsigned i = 0; i < CELLS; i++)
      next[i] = smoothed(cells.data(), i);
    cells.swap(next);
  }
  return cells;
}

int main(int argc, char **argv) {
  bool faulty = start(argc, argv);
  std::vector<unsigned> cells(CELLS);
  for (unsigned i = 0; i < CELLS; i++)
    cells[i] = i * 2654435761U >> 8;
  std::vector<unsigned> expected = solve_on_host(cells);

  constexpr size_t bytes = CELLS * sizeof(unsigned);
  unsigned *even = nullptr, *odd = nullptr;
  CHECK(hipMalloc(&even, bytes));
  CHECK(hipMalloc(&odd, bytes));
  CHECK(hipMemcpy(even, cells.data(), bytes, hipMemcpyHostToDevice));
  for (unsigned step = 1; step <= STEPS; step++) {
    range in_step("step");
    sweep<<<CELLS / WORKGROUP, WORKGROUP>>>(even, odd);
    if (faulty && step == STRAY_STEP) CHECK(hipDeviceSynchronize());
    sweep<<<CELLS / WORKGROUP, WORKGROUP>>>(odd, even);
  }
  CHECK(hipGetLastError());
  CHECK(hipMemcpy(cells.data(), even, bytes, hipMemcpyDeviceToHost));
  CHECK(hipFree(even));
  CHECK(hipFree(odd));

  size_t wrong = 0;
  for (unsigned i = 0; i < CELLS; i++)
    wrong += cells[i] != expected[i];
  return finish(wrong, CELLS);
}
