extern "C" __global__ void __launch_bounds__(256)
stencil(double rate, const double* __restrict__ input, double* __restrict__ output, int n) {
    int x = blockIdx.x * 64 + threadIdx.x, y = blockIdx.y * 4 + threadIdx.y;
    if (x >= n || y >= n) return;
    int first = blockIdx.z * 16, plane = n * n;
    bool on_side = x == 0 || y == 0 || x == n - 1 || y == n - 1;
    int i = first * plane + y * n + x;
    double below = first > 0 ? input[i - plane] : 0.0, here = input[i];
    // nvcc would unroll it, which is slower.
#pragma unroll 1
    for (int z = first; z < min(n, first + 16); z++) {
        double above = z < n - 1 ? input[i + plane] : 0.0, next = here;
        if (!on_side && z > 0 && z < n - 1) {
            double around = input[i - 1] + input[i + 1] + input[i - n] + input[i + n] + below + above;
            next += rate * (around - 6.0 * here);
        }
        output[i] = next;
        below = here, here = above;
        i += plane;
    }
}
