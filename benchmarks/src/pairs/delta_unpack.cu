constexpr int FRAME = 256;

struct Header {
    int first_word, bits, base;
};

extern "C" __global__ void delta_unpack(const Header* __restrict__ headers, const unsigned* __restrict__ words,
        int* __restrict__ values, int n) {
    __shared__ int totals[FRAME / 32];
    Header header = headers[blockIdx.x];
    int t = threadIdx.x, lane = t % 32, warp = t / 32, i = blockIdx.x * FRAME + t;
    int word = header.first_word + t * header.bits / 32, shift = t * header.bits % 32;
    unsigned code = words[word] >> shift;
    if (shift + header.bits > 32) code |= words[word + 1] << (32 - shift);
    code &= (1u << header.bits) - 1;
    int sum = (int)(code >> 1) ^ -(int)(code & 1);
    for (int distance = 1; distance < 32; distance *= 2) {
        int before = __shfl_up_sync(~0u, sum, distance);
        if (lane >= distance) sum += before;
    }
    if (lane == 31) totals[warp] = sum;
    __syncthreads();
    for (int w = 0; w < FRAME / 32; w++)
        if (w < warp) sum += totals[w];
    if (i < n) values[i] = header.base + sum;
}
