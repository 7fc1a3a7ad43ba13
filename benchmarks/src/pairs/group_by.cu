constexpr int GROUPS = 50, THREADS = 256;

extern "C" __global__ void group_by(const unsigned short* __restrict__ days, const unsigned char* __restrict__ stores,
        const unsigned* __restrict__ cents, unsigned* __restrict__ totals, int rows, int from, int until) {
    __shared__ unsigned table[2 * GROUPS];
    int t = threadIdx.x, first = blockIdx.x * rows;
    if (t < 2 * GROUPS) table[t] = 0;
    __syncthreads();
    for (int row = t; row < rows; row += THREADS) {
        int day = days[first + row];
        if (day < from || day >= until) continue;
        int store = stores[first + row];
        atomicAdd(&table[store], 1);
        atomicAdd(&table[GROUPS + store], cents[first + row]);
    }
    __syncthreads();
    if (t < 2 * GROUPS) totals[blockIdx.x * 2 * GROUPS + t] = table[t];
}
