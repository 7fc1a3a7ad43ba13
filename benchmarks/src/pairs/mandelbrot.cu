struct Viewport { double left, top, pixel; };

extern "C" __global__ void mandelbrot(Viewport viewport, int limit, int* __restrict__ times, int width, int height) {
    int x = blockIdx.x * blockDim.x + threadIdx.x, y = blockIdx.y * blockDim.y + threadIdx.y;
    if (x >= width || y >= height) return;
    double c_re = viewport.left + viewport.pixel * x, c_im = viewport.top - viewport.pixel * y, re = c_re, im = c_im;
    int time = 0;
    for (; time < limit && re * re + im * im <= 4; time++) {
        double next = re * re - im * im + c_re;
        im = 2 * re * im + c_im, re = next;
    }
    times[y * width + x] = time;
}
