struct Observer {
    int x, y, altitude;
};

extern "C" __global__ void viewshed(const short* __restrict__ terrain, unsigned char* __restrict__ visible, int width,
        int height, Observer observer) {
    int x = blockIdx.x * blockDim.x + threadIdx.x, y = blockIdx.y * blockDim.y + threadIdx.y;
    if (x >= width || y >= height) return;
    int dx = x - observer.x, dy = y - observer.y;
    int steps = max(abs(dx), abs(dy)), climb = terrain[y * width + x] - observer.altitude;
    bool clear = true;
    for (int step = 1; step < steps && clear; step++) {
        int ground = terrain[(observer.y + dy * step / steps) * width + observer.x + dx * step / steps];
        clear = (ground - observer.altitude) * steps <= climb * step;
    }
    visible[y * width + x] = clear;
}
