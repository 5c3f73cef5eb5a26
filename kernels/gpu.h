// Lets the programs build with hipcc, or with nvcc under HIP's names.
#ifndef VRULE_KERNELS_GPU_H
#define VRULE_KERNELS_GPU_H

#ifdef __NVCC__

#include <cuda_runtime.h>
#include <nvtx3/nvToolsExt.h>

#define hipDeviceSynchronize cudaDeviceSynchronize
#define hipError_t cudaError_t
#define hipFree cudaFree
#define hipGetDeviceCount cudaGetDeviceCount
#define hipGetErrorString cudaGetErrorString
#define hipGetLastError cudaGetLastError
#define hipHostFree cudaFreeHost
#define hipHostMalloc cudaMallocHost
#define hipMalloc cudaMalloc
#define hipMemcpy cudaMemcpy
#define hipMemcpyAsync cudaMemcpyAsync
#define hipMemcpyDeviceToHost cudaMemcpyDeviceToHost
#define hipMemcpyHostToDevice cudaMemcpyHostToDevice
#define hipStream_t cudaStream_t
#define hipStreamCreate cudaStreamCreate
#define hipStreamDestroy cudaStreamDestroy
#define hipSuccess cudaSuccess
#define roctxRangePop nvtxRangePop
#define roctxRangePushA nvtxRangePushA

#else

#include <hip/hip_runtime.h>

#include <cstdio>
#include <dlfcn.h>

// roctx is found when the program runs: its library has had two names, and some distributions ship HIP
// without it.
inline void *roctx_function(const char *name) {
  static void *const library = [] {
    for (const char *file :
         {"librocprofiler-sdk-roctx.so.1", "librocprofiler-sdk-roctx.so.0", "libroctx64.so.4"})
      if (void *found = dlopen(file, RTLD_NOW | RTLD_GLOBAL)) return found;
    std::fputs("warning: no roctx library was found, so a trace will have no ranges\n", stderr);
    return static_cast<void *>(nullptr);
  }();
  return library ? dlsym(library, name) : nullptr;
}

inline void roctxRangePushA(const char *message) {
  static const auto push = reinterpret_cast<int (*)(const char *)>(roctx_function("roctxRangePushA"));
  if (push) push(message);
}

inline void roctxRangePop() {
  static const auto pop = reinterpret_cast<int (*)()>(roctx_function("roctxRangePop"));
  if (pop) pop();
}

#endif

#endif
