struct Cipher {
    unsigned key[8], nonce[3];
};

__device__ unsigned rotate_left(unsigned word, int bits) { return __funnelshift_l(word, word, bits); }

__device__ void quarter_round(unsigned& a, unsigned& b, unsigned& c, unsigned& d) {
    a += b, d = rotate_left(d ^ a, 16);
    c += d, b = rotate_left(b ^ c, 12);
    a += b, d = rotate_left(d ^ a, 8);
    c += d, b = rotate_left(b ^ c, 7);
}

extern "C" __global__ void chacha20(Cipher cipher, const uint4* __restrict__ message, uint4* __restrict__ out, int n) {
    int counter = blockIdx.x * blockDim.x + threadIdx.x;
    if (counter >= n) return;
    unsigned initial[16] = {0x61707865, 0x3320646e, 0x79622d32, 0x6b206574}, s[16];
    for (int k = 0; k < 8; k++) initial[4 + k] = cipher.key[k];
    initial[12] = counter;
    for (int k = 0; k < 3; k++) initial[13 + k] = cipher.nonce[k];
    for (int k = 0; k < 16; k++) s[k] = initial[k];
    for (int round = 0; round < 10; round++) {
        quarter_round(s[0], s[4], s[8], s[12]);
        quarter_round(s[1], s[5], s[9], s[13]);
        quarter_round(s[2], s[6], s[10], s[14]);
        quarter_round(s[3], s[7], s[11], s[15]);
        quarter_round(s[0], s[5], s[10], s[15]);
        quarter_round(s[1], s[6], s[11], s[12]);
        quarter_round(s[2], s[7], s[8], s[13]);
        quarter_round(s[3], s[4], s[9], s[14]);
    }
    for (int k = 0; k < 16; k++) s[k] += initial[k];
    for (int k = 0; k < 4; k++) {
        uint4 plain = message[4 * counter + k];
        out[4 * counter + k] =
            make_uint4(plain.x ^ s[4 * k], plain.y ^ s[4 * k + 1], plain.z ^ s[4 * k + 2], plain.w ^ s[4 * k + 3]);
    }
}
