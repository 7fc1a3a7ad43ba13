constexpr int RESIDUES = 20, QUERY = 32;

struct Query { unsigned char residues[QUERY]; };

extern "C" __global__ void smith_waterman(Query query, const unsigned char* __restrict__ proteins,
        const int* __restrict__ substitutions, int gap, int* __restrict__ out, int n, int length) {
    __shared__ int table[RESIDUES * RESIDUES];
    for (int k = threadIdx.x; k < RESIDUES * RESIDUES; k += blockDim.x) table[k] = substitutions[k];
    __syncthreads();
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i >= n) return;
    int row[QUERY] = {}, best = 0;
    for (int position = 0; position < length; position++) {
        int residue = proteins[position * n + i], diagonal = 0, left = 0;
#pragma unroll
        for (int q = 0; q < QUERY; q++) {
            int matched = diagonal + table[query.residues[q] * RESIDUES + residue];
            left = max(max(matched, max(left, row[q]) - gap), 0);
            diagonal = row[q], row[q] = left;
            best = max(best, left);
        }
    }
    out[i] = best;
}
