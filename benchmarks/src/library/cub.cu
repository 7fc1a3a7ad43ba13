// CUB's sum and scan behind a C interface. With no scratch memory, each only reports the bytes that it needs.
#include <cub/device/device_reduce.cuh>
#include <cub/device/device_scan.cuh>

extern "C" int sum(void* scratch, size_t* bytes, const float* input, float* output, int n, cudaStream_t stream) {
    return cub::DeviceReduce::Sum(scratch, *bytes, input, output, n, stream);
}

extern "C" int scan(void* scratch, size_t* bytes, const unsigned* input, unsigned* output, int n, cudaStream_t stream) {
    return cub::DeviceScan::InclusiveSum(scratch, *bytes, input, output, n, stream);
}
