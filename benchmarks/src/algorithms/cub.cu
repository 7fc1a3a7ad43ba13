// CUB's algorithms behind one C signature. With no scratch memory, each only reports the bytes that it needs.
// Lengths are `int`, and the sorts may overwrite their input, since CUB is fastest that way.
#include <cub/cub.cuh>
#include <thrust/iterator/zip_iterator.h>

using u32 = unsigned;
using u64 = unsigned long long;

#define ENTRY(name) extern "C" int name(void* scratch, size_t& bytes, void** at, int n, int m, cudaStream_t stream)

// An even number of passes leaves the result where the input was.
template <class T>
int sort_keys(void* scratch, size_t& bytes, void** at, int n, cudaStream_t stream) {
    cub::DoubleBuffer<T> keys((T*)at[0], (T*)at[1]);
    return cub::DeviceRadixSort::SortKeys(scratch, bytes, keys, n, 0, 8 * sizeof(T), stream);
}

ENTRY(sort_u32) { return sort_keys<u32>(scratch, bytes, at, n, stream); }

ENTRY(sort_u64) { return sort_keys<u64>(scratch, bytes, at, n, stream); }

ENTRY(sort_pairs) {
    cub::DoubleBuffer<u32> keys((u32*)at[0], (u32*)at[1]), values((u32*)at[0] + n, (u32*)at[1] + n);
    return cub::DeviceRadixSort::SortPairs(scratch, bytes, keys, values, n, 0, 32, stream);
}

ENTRY(merge_sort) {
    return cub::DeviceMergeSort::StableSortKeys(scratch, bytes, (u32*)at[0], n, cuda::std::less<u32>(), stream);
}

struct IsHigh {
    __device__ bool operator()(u32 value) const { return value >= 1u << 31; }
};

ENTRY(select_high) {
    return cub::DeviceSelect::If(scratch, bytes, (const u32*)at[1], (u32*)at[0], (int*)at[2], n, IsHigh(), stream);
}

ENTRY(partition_high) {
    return cub::DevicePartition::If(scratch, bytes, (const u32*)at[1], (u32*)at[0], (int*)at[2], n, IsHigh(), stream);
}

ENTRY(scan) { return cub::DeviceScan::InclusiveSum(scratch, bytes, (const u32*)at[1], (u32*)at[0], n, stream); }

ENTRY(histogram_u8) {
    auto samples = (const unsigned char*)at[1];
    return cub::DeviceHistogram::HistogramEven(scratch, bytes, samples, (u32*)at[0], m + 1, 0, m, n, stream);
}

ENTRY(histogram_u32) {
    auto samples = (const u32*)at[1];
    return cub::DeviceHistogram::HistogramEven(scratch, bytes, samples, (u32*)at[0], m + 1, 0u, u32(m), n, stream);
}

ENTRY(sum) { return cub::DeviceReduce::Sum(scratch, bytes, (const float*)at[1], (float*)at[0], n, stream); }

struct Product {
    template <class Pair>
    __device__ float operator()(Pair pair) const { return thrust::get<0>(pair) * thrust::get<1>(pair); }
};

ENTRY(dot) {
    auto pairs = thrust::make_zip_iterator((const float*)at[1], (const float*)at[2]);
    auto add = cuda::std::plus<float>();
    return cub::DeviceReduce::TransformReduce(scratch, bytes, pairs, (float*)at[0], n, add, Product(), 0.0f, stream);
}

ENTRY(sum_segments) {
    auto offsets = (const int*)at[2];
    return cub::DeviceSegmentedReduce::Sum(
        scratch, bytes, (const float*)at[1], (float*)at[0], m, offsets, offsets + 1, stream);
}
