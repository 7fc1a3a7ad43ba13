constexpr int MOST_ROWS = 64;

extern "C" __global__ void tridiagonal(const double* __restrict__ lower, const double* __restrict__ diagonal,
        const double* __restrict__ upper, const double* __restrict__ right, double* __restrict__ x,
        int systems, int rows) {
    int system = blockIdx.x * blockDim.x + threadIdx.x;
    if (system >= systems) return;
    double2 swept[MOST_ROWS];
    double c = 0, d = 0;
    for (int row = 0; row < rows; row++) {
        int i = row * systems + system;
        double scale = 1 / (diagonal[i] - lower[i] * c);
        c = upper[i] * scale;
        d = (right[i] - lower[i] * d) * scale;
        swept[row] = make_double2(c, d);
    }
    double unknown = 0;
    for (int row = rows - 1; row >= 0; row--) {
        unknown = swept[row].y - swept[row].x * unknown;
        x[row * systems + system] = unknown;
    }
}
