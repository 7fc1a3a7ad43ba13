__device__ int mirror(int at, int size) { return at >= size ? 2 * size - 2 - at : abs(at); }

__device__ unsigned char to_byte(int sixteenths) { return min(max((sixteenths + 8) >> 4, 0), 255); }

extern "C" __global__ void demosaic(const unsigned char* __restrict__ raw, uchar4* __restrict__ out,
        int width, int height) {
    int x = blockIdx.x * blockDim.x + threadIdx.x, y = blockIdx.y * blockDim.y + threadIdx.y;
    if (x >= width || y >= height) return;
    auto at = [&](int dx, int dy) -> int { return raw[mirror(y + dy, height) * width + mirror(x + dx, width)]; };
    int centre = at(0, 0), corners = at(-1, -1) + at(1, -1) + at(-1, 1) + at(1, 1);
    int near_x = at(-1, 0) + at(1, 0), far_x = at(-2, 0) + at(2, 0);
    int near_y = at(0, -1) + at(0, 1), far_y = at(0, -2) + at(0, 2);
    int own = 16 * centre;
    int green = 8 * centre + 4 * (near_x + near_y) - 2 * (far_x + far_y);
    int opposite = 12 * centre + 4 * corners - 3 * (far_x + far_y);
    int beside = 10 * centre + 8 * near_x - 2 * (far_x + corners) + far_y;
    int above = 10 * centre + 8 * near_y - 2 * (far_y + corners) + far_x;
    int3 colour = y & 1 ? (x & 1 ? make_int3(opposite, green, own) : make_int3(above, own, beside))
                        : (x & 1 ? make_int3(beside, own, above) : make_int3(own, green, opposite));
    out[y * width + x] = make_uchar4(to_byte(colour.x), to_byte(colour.y), to_byte(colour.z), 255);
}
