struct __align__(8) Entry { unsigned key, price; };

constexpr unsigned EMPTY = 0;

extern "C" __global__ void hash_join(const Entry* __restrict__ entries, const unsigned* __restrict__ keys,
        const unsigned* __restrict__ quantities, unsigned* __restrict__ totals, int slots, int n) {
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i >= n) return;
    unsigned key = keys[i], mixed = key * 0x9e3779b1u;
    int at = ((mixed ^ (mixed >> 15)) * 0x85ebca6bu) >> 8;
    Entry entry;
    do entry = entries[at++ & (slots - 1)];
    while (entry.key != EMPTY && entry.key != key);
    totals[i] = entry.key == EMPTY ? 0 : entry.price * quantities[i];
}
