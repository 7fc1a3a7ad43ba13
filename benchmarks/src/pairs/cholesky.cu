constexpr int N = 6;

__device__ bool factor(const double* __restrict__ matrices, int system, int n, double (&l)[N][N]) {
#pragma unroll
    for (int i = 0; i < N; i++)
#pragma unroll
        for (int j = 0; j <= i; j++) {
            double sum = -0.0;
            for (int k = 0; k < j; k++) sum += l[i][k] * l[j][k];
            double rest = matrices[(i * (i + 1) / 2 + j) * n + system] - sum;
            if (i == j && !(rest > 0.0)) return false;
            l[i][j] = i == j ? sqrt(rest) : rest / l[j][j];
        }
    return true;
}

extern "C" __global__ void cholesky(const double* __restrict__ matrices, const double* __restrict__ sides,
        double2* __restrict__ solutions, int n) {
    int system = blockIdx.x * blockDim.x + threadIdx.x;
    if (system >= n) return;
    double l[N][N], x[N] = {};
    if (factor(matrices, system, n, l)) {
        for (int i = 0; i < N; i++) x[i] = sides[i * n + system];
#pragma unroll
        for (int i = 0; i < N; i++) {
            double sum = -0.0;
            for (int k = 0; k < i; k++) sum += l[i][k] * x[k];
            x[i] = (x[i] - sum) / l[i][i];
        }
#pragma unroll
        for (int i = N - 1; i >= 0; i--) {
            double sum = -0.0;
            for (int k = i + 1; k < N; k++) sum += l[k][i] * x[k];
            x[i] = (x[i] - sum) / l[i][i];
        }
    }
    for (int k = 0; k < N / 2; k++) solutions[system * (N / 2) + k] = make_double2(x[2 * k], x[2 * k + 1]);
}
