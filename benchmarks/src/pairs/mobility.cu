using u64 = unsigned long long;

struct Position {
    u64 ours, theirs, rooks, bishops;

    __device__ u64 slide(int square, int right, int up) const {
        int file = square % 8 + right, rank = square / 8 + up;
        u64 reached = 0;
        while (file >= 0 && file < 8 && rank >= 0 && rank < 8 && !(reached & (ours | theirs))) {
            reached |= 1ull << (8 * rank + file);
            file += right, rank += up;
        }
        return reached;
    }

    __device__ int moves(u64 pieces, const int (&directions)[4][2]) const {
        int count = 0;
        for (u64 left = pieces & ours; left; left &= left - 1) {
            int square = __ffsll(left) - 1;
            u64 attacks = 0;
#pragma unroll
            for (int d = 0; d < 4; d++) attacks |= slide(square, directions[d][0], directions[d][1]);
            count += __popcll(attacks & ~ours);
        }
        return count;
    }
};

extern "C" __global__ void mobility(const Position* __restrict__ positions, unsigned* __restrict__ moves, int n) {
    const int straight[4][2] = {{1, 0}, {-1, 0}, {0, 1}, {0, -1}};
    const int diagonal[4][2] = {{1, 1}, {-1, 1}, {1, -1}, {-1, -1}};
    for (int i = blockIdx.x * blockDim.x + threadIdx.x; i < n; i += gridDim.x * blockDim.x) {
        Position position = positions[i];
        moves[i] = position.moves(position.rooks, straight) + position.moves(position.bishops, diagonal);
    }
}
