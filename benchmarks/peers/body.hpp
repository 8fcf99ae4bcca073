#pragma once

/// Marks a function that Weft, OpenMP and CUDA all compile.
#ifdef __CUDACC__
#define WEFT_BODY __host__ __device__
#else
#define WEFT_BODY
#endif
