#include <cuda_bf16.h>
#include <stdint.h>

#define UNROLL _Pragma("unroll")
constexpr int BM = 128, BN = 64, D = 128;

// The shared address of an element of a swizzled tile.
template <int ROWS> __device__ __forceinline__ uint32_t at(uint32_t tile, int row, int column) {
    int byte = column * 2;
    return tile + (byte / 128 * ROWS + row) * 128 + ((byte % 128) ^ (row % 8 * 16));
}

template <int ROWS> __device__ __forceinline__ void fetch(uint32_t tile, const __nv_bfloat16* head, int top, int seq) {
    UNROLL for (int turn = 0; turn < ROWS * D / 8 / 128; turn++) {
        int e = turn * 128 + threadIdx.x, chunk = top * (D / 8) + e;
        asm volatile("cp.async.cg.shared.global [%0], [%1], 16, %2;"
            ::"r"(at<ROWS>(tile, e / (D / 8), e % (D / 8) * 8)),
                     "l"(head + (size_t)chunk * 8), "r"(chunk < seq * (D / 8) ? 16 : 0) : "memory");
    }
}

#define LOAD(TRANSPOSE, r, address) \
    asm volatile("ldmatrix.sync.aligned.m8n8.x4" TRANSPOSE ".shared.b16 {%0, %1, %2, %3}, [%4];" \
                 : "=r"(r[0]), "=r"(r[1]), "=r"(r[2]), "=r"(r[3]) : "r"(address))

__device__ __forceinline__ void mma(float* c, uint32_t* a, uint32_t* b) {
    asm volatile("mma.sync.aligned.m16n8k16.row.col.f32.bf16.bf16.f32 "
                 "{%0, %1, %2, %3}, {%4, %5, %6, %7}, {%8, %9}, {%0, %1, %2, %3};"
                 : "+f"(c[0]), "+f"(c[1]), "+f"(c[2]), "+f"(c[3])
                 : "r"(a[0]), "r"(a[1]), "r"(a[2]), "r"(a[3]), "r"(b[0]), "r"(b[1]));
}

__device__ __forceinline__ float ex2(float x) {
    asm("ex2.approx.ftz.f32 %0, %0;" : "+f"(x));
    return x;
}

__device__ __forceinline__ uint32_t pack(float low, float high) {
    uint32_t pair;
    asm("cvt.rn.bf16x2.f32 %0, %1, %2;" : "=r"(pair) : "f"(high), "f"(low));
    return pair;
}

__device__ __forceinline__ void commit() { asm volatile("cp.async.commit_group;" ::: "memory"); }

__device__ __forceinline__ void wait_and_sync() {
    asm volatile("cp.async.wait_group 0;" ::: "memory");
    __syncthreads();
}

extern "C" __global__ __launch_bounds__(128, 2) void mma_attention(
    const __nv_bfloat16* __restrict__ q, const __nv_bfloat16* __restrict__ k, const __nv_bfloat16* __restrict__ v,
    __nv_bfloat16* __restrict__ o, int seq, float scale) {
    extern __shared__ __align__(1024) char tiles[];
    uint32_t qs = __cvta_generic_to_shared(tiles), ks = qs + BM * D * 2, vs = ks + BN * D * 2;
    int top = (gridDim.x - 1 - blockIdx.x) * BM, lane = threadIdx.x % 32, row = threadIdx.x / 32 * 32;
    int first = lane / 8 % 2 * 8, second = lane / 16 * 8, steps = (seq + BN - 1) / BN;
    size_t head = (size_t)blockIdx.y * seq * D;
    q += head, k += head, v += head, o += head;
    scale *= 1.44269504f;
    float out[2][D / 8][4] = {}, maxima[2][2] = {{-INFINITY, -INFINITY}, {-INFINITY, -INFINITY}}, sum[2][2] = {};
    fetch<BM>(qs, q, top, seq);
    fetch<BN>(ks, k, 0, seq);
    commit();
    _Pragma("unroll 1") for (int step = 0; step < steps; step++) {
        wait_and_sync();
        fetch<BN>(vs, v, step * BN, seq);
        commit();
        float s[2][8][4] = {};
        UNROLL for (int d = 0; d < D / 16; d++) {
            uint32_t a[2][4];
            UNROLL for (int i = 0; i < 2; i++)
                LOAD("", a[i], at<BM>(qs, row + 16 * i + first + lane % 8, 16 * d + second));
            UNROLL for (int j = 0; j < 4; j++) {
                uint32_t b[4];
                LOAD("", b, at<BN>(ks, 16 * j + second + lane % 8, 16 * d + first));
                UNROLL for (int i = 0; i < 2; i++) mma(s[i][2 * j], a[i], b), mma(s[i][2 * j + 1], a[i], b + 2);
            }
        }
        wait_and_sync();
        if (step + 1 < steps) {
            fetch<BN>(ks, k, (step + 1) * BN, seq);
            commit();
        }
        if ((step + 1) * BN > seq) {
            UNROLL for (int i = 0; i < 2; i++) UNROLL for (int j = 0; j < 8; j++) UNROLL for (int e = 0; e < 4; e++)
                if (step * BN + 8 * j + lane % 4 * 2 + e % 2 >= seq) s[i][j][e] = -INFINITY;
        }
        UNROLL for (int i = 0; i < 2; i++) UNROLL for (int h = 0; h < 2; h++) {
            float m = maxima[i][h];
            UNROLL for (int j = 0; j < 8; j++) m = fmaxf(fmaxf(m, s[i][j][2 * h]), s[i][j][2 * h + 1]);
            m = fmaxf(m, __shfl_xor_sync(~0u, m, 1));
            m = fmaxf(m, __shfl_xor_sync(~0u, m, 2));
            float fix = ex2((maxima[i][h] - m) * scale);
            maxima[i][h] = m;
            sum[i][h] *= fix;
            UNROLL for (int j = 0; j < 16; j++) {
                float& p = s[i][j / 2][2 * h + j % 2];
                p = ex2(p * scale - m * scale);
                sum[i][h] += p;
            }
            UNROLL for (int j = 0; j < D / 4; j++) out[i][j / 2][2 * h + j % 2] *= fix;
        }
        UNROLL for (int j = 0; j < 4; j++) {
            uint32_t p[2][4];
            UNROLL for (int i = 0; i < 2; i++) UNROLL for (int e = 0; e < 4; e++)
                p[i][e] = pack(s[i][2 * j + e / 2][e % 2 * 2], s[i][2 * j + e / 2][e % 2 * 2 + 1]);
            UNROLL for (int d = 0; d < D / 16; d++) {
                uint32_t b[4];
                LOAD(".trans", b, at<BN>(vs, 16 * j + first + lane % 8, 16 * d + second));
                UNROLL for (int i = 0; i < 2; i++) mma(out[i][2 * d], p[i], b), mma(out[i][2 * d + 1], p[i], b + 2);
            }
        }
    }
    UNROLL for (int i = 0; i < 2; i++) UNROLL for (int h = 0; h < 2; h++) {
        float total = sum[i][h] + __shfl_xor_sync(~0u, sum[i][h], 1);
        float norm = __fdividef(1, total + __shfl_xor_sync(~0u, total, 2));
        int y = top + row + 16 * i + lane / 4 + h * 8;
        if (y < seq) {
            UNROLL for (int j = 0; j < D / 8; j++)
                ((uint32_t*)o)[(y * D + 8 * j + lane % 4 * 2) / 2] =
                    pack(out[i][j][2 * h] * norm, out[i][j][2 * h + 1] * norm);
        }
    }
}
