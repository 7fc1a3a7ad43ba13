using u64 = unsigned long long;

extern "C" __global__ void edit_distance(const unsigned char* __restrict__ titles, const u64* __restrict__ places,
        unsigned* __restrict__ distances, int n, int width, int length) {
    u64 last_row = 1ull << (length - 1);
    for (int i = blockIdx.x * blockDim.x + threadIdx.x; i < n; i += gridDim.x * blockDim.x) {
        u64 rises = ~0ull, falls = 0;
        int distance = length;
        for (int at = 0; at < width; at++) {
            unsigned char letter = titles[i * width + at];
            if (letter == 0) break;
            u64 matches = places[letter], same = (((matches & rises) + rises) ^ rises) | matches | falls;
            u64 more = falls | ~(same | rises), less = rises & same;
            distance += ((more & last_row) != 0) - ((less & last_row) != 0);
            more = more << 1 | 1, less <<= 1;
            rises = less | ~(same | more), falls = more & same;
        }
        distances[i] = distance;
    }
}
