// A packet is an offset and a length. It may start at any byte.
extern "C" __global__ void crc32(const unsigned char* __restrict__ data, const uint2* __restrict__ packets,
        unsigned* __restrict__ sums, int n) {
    __shared__ unsigned tables[4][256];
    unsigned entry = threadIdx.x;
    for (int table = 0; table < 4; table++) {
        for (int bit = 0; bit < 8; bit++) entry = entry & 1 ? (entry >> 1) ^ 0xedb88320u : entry >> 1;
        tables[table][threadIdx.x] = entry;
    }
    __syncthreads();
    for (int i = blockIdx.x * blockDim.x + threadIdx.x; i < n; i += gridDim.x * blockDim.x) {
        uint2 packet = packets[i];
        const unsigned char* bytes = data + packet.x;
        unsigned crc = ~0u;
        for (int word = 0, words = packet.y / 4; word < words; word++, bytes += 4) {
            crc ^= bytes[0] | bytes[1] << 8 | bytes[2] << 16 | (unsigned)bytes[3] << 24;
            crc = tables[3][crc & 255] ^ tables[2][crc >> 8 & 255] ^ tables[1][crc >> 16 & 255] ^ tables[0][crc >> 24];
        }
        for (int k = 0, rest = packet.y % 4; k < rest; k++) crc = (crc >> 8) ^ tables[0][(crc ^ bytes[k]) & 255];
        sums[i] = ~crc;
    }
}
