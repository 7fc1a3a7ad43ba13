#include <climits>

extern "C" __global__ void bitonic_sort(const unsigned* __restrict__ keys, unsigned* __restrict__ sorted, int n) {
    __shared__ unsigned tile[512];
    int t = threadIdx.x, first = blockIdx.x * 512;
    tile[t] = first + t < n ? keys[first + t] : UINT_MAX;
    tile[t + 256] = first + t + 256 < n ? keys[first + t + 256] : UINT_MAX;
    for (int size = 2; size <= 512; size <<= 1)
        for (int stride = size >> 1; stride > 0; stride >>= 1) {
            __syncthreads();
            int low = 2 * t - (t & (stride - 1));
            unsigned a = tile[low], b = tile[low + stride];
            bool ascending = (low & size) == 0;
            if ((a > b) == ascending) tile[low] = b, tile[low + stride] = a;
        }
    __syncthreads();
    if (first + t < n) sorted[first + t] = tile[t];
    if (first + t + 256 < n) sorted[first + t + 256] = tile[t + 256];
}
