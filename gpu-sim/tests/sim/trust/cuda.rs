//! Runs a family's kernel on the first GPU.

use std::sync::Arc;

use cudarc::driver::{CudaContext, DevicePtr, result, sys};
use gpu_sim::{AddressMode, Channel, Filter, TensorElement, TensorMap, TextureLayout};

use super::kernel::{BLOCK, Family, THREADS};
use super::textures::channel_bytes;

/// The output, or `None` if there is no GPU that has the family's instructions.
pub(super) fn run(family: &Family, ptx: &str, input: &[u64]) -> Option<Vec<u64>> {
    // SAFETY: this only tries to load the driver's library, whose initialisers are sound to run.
    let context = unsafe { sys::is_culib_present() }.then(|| CudaContext::new(0).ok())??;
    let (major, minor) = context.compute_capability().unwrap();
    let arch = major * 10 + minor;
    (arch == family.arch || arch > family.arch && !family.is_specific).then(|| launch(&context, family, ptx, input))
}

fn launch(context: &Arc<CudaContext>, family: &Family, ptx: &str, input: &[u64]) -> Vec<u64> {
    let stream = context.default_stream();
    let (input, output) =
        (stream.clone_htod(input).unwrap(), stream.alloc_zeros::<u64>(family.lines.len() * THREADS).unwrap());
    let mut params = vec![input.device_ptr(&stream).0, output.device_ptr(&stream).0];
    let mut maps = Vec::from_iter(family.tensors.iter().flat_map(|map| tensor_map(map, params[0])));
    // No allocation can be empty.
    maps.push(0);
    let maps = stream.clone_htod(&maps).unwrap();
    params.push(maps.device_ptr(&stream).0);
    params.extend(family.textures.iter().map(|(layout, texels)| texture(layout, texels)));
    let mut pointers: Vec<_> = params.iter_mut().map(|param| std::ptr::from_mut(param).cast()).collect();
    let ptx = std::ffi::CString::new(ptx).unwrap();
    // SAFETY: the PTX ends in a zero byte, its parameters are these, and it stays inside the two buffers, which the
    // simulator checks. They live until the copy below has waited for the kernel.
    unsafe {
        let function =
            result::module::get_function(result::module::load_data(ptx.as_ptr().cast()).unwrap(), c"test".into());
        let (grid, block) = ((THREADS as u32 / BLOCK, 1, 1), (BLOCK, 1, 1));
        result::launch_kernel(function.unwrap(), grid, block, 0, stream.cu_stream(), &mut pointers).unwrap();
    }
    stream.clone_dtoh(&output).unwrap()
}

fn tensor_map(map: &TensorMap, input: u64) -> [u64; 16] {
    use sys::{CUtensorMapDataType::*, CUtensorMapSwizzle::*};
    let element = match map.element {
        TensorElement::U8 => CU_TENSOR_MAP_DATA_TYPE_UINT8,
        TensorElement::U16 => CU_TENSOR_MAP_DATA_TYPE_UINT16,
        TensorElement::U32 => CU_TENSOR_MAP_DATA_TYPE_UINT32,
        TensorElement::I32 => CU_TENSOR_MAP_DATA_TYPE_INT32,
        TensorElement::U64 => CU_TENSOR_MAP_DATA_TYPE_UINT64,
        TensorElement::I64 => CU_TENSOR_MAP_DATA_TYPE_INT64,
        TensorElement::F16 => CU_TENSOR_MAP_DATA_TYPE_FLOAT16,
        TensorElement::F32 => CU_TENSOR_MAP_DATA_TYPE_FLOAT32,
        TensorElement::F64 => CU_TENSOR_MAP_DATA_TYPE_FLOAT64,
        TensorElement::Bf16 => CU_TENSOR_MAP_DATA_TYPE_BFLOAT16,
    };
    let swizzle = match map.swizzle {
        32 => CU_TENSOR_MAP_SWIZZLE_32B,
        64 => CU_TENSOR_MAP_SWIZZLE_64B,
        128 => CU_TENSOR_MAP_SWIZZLE_128B,
        _ => CU_TENSOR_MAP_SWIZZLE_NONE,
    };
    let size = Vec::from_iter(map.size.iter().copied().map(u64::from));
    let tile = Vec::from_iter(map.tile.iter().copied().map(u32::from));
    let mut encoded = std::mem::MaybeUninit::<sys::CUtensorMap>::uninit();
    // SAFETY: each array has an entry for each axis, and the call writes the map.
    unsafe {
        sys::cuTensorMapEncodeTiled(
            encoded.as_mut_ptr(),
            element,
            size.len() as u32,
            (input + map.address) as *mut _,
            size.as_ptr(),
            map.strides[1..].as_ptr(),
            tile.as_ptr(),
            [1; 5].as_ptr(),
            sys::CUtensorMapInterleave::CU_TENSOR_MAP_INTERLEAVE_NONE,
            swizzle,
            sys::CUtensorMapL2promotion::CU_TENSOR_MAP_L2_PROMOTION_NONE,
            sys::CUtensorMapFloatOOBfill::CU_TENSOR_MAP_FLOAT_OOB_FILL_NONE,
        )
        .result()
        .unwrap();
        encoded.assume_init().opaque
    }
}

/// A texture object, which lives as long as the context.
fn texture(layout: &TextureLayout, texels: &[u8]) -> u64 {
    use sys::CUaddress_mode::*;
    use sys::CUarray_format::*;
    let [width, height, depth] = layout.size.map(|extent| extent as usize);
    let format = match layout.channel {
        Channel::U8 => CU_AD_FORMAT_UNSIGNED_INT8,
        Channel::U16 => CU_AD_FORMAT_UNSIGNED_INT16,
        Channel::U32 => CU_AD_FORMAT_UNSIGNED_INT32,
        Channel::I8 => CU_AD_FORMAT_SIGNED_INT8,
        Channel::I16 => CU_AD_FORMAT_SIGNED_INT16,
        Channel::I32 => CU_AD_FORMAT_SIGNED_INT32,
        Channel::F16 => CU_AD_FORMAT_HALF,
        _ => CU_AD_FORMAT_FLOAT,
    };
    let shape = sys::CUDA_ARRAY3D_DESCRIPTOR {
        Width: width,
        Height: height,
        Depth: depth,
        Format: format,
        NumChannels: layout.channels,
        Flags: 0,
    };
    let row_bytes = width * layout.channels as usize * channel_bytes(layout.channel);
    let (mut array, mut handle) = (std::ptr::null_mut(), 0);
    let mut copy = std::mem::MaybeUninit::<sys::CUDA_MEMCPY3D>::zeroed();
    // SAFETY: zero is valid for every field of the three descriptors but the copy's two memory types, which are set
    // before it is taken as initialised. The copy reads exactly the bytes of `texels`.
    unsafe {
        sys::cuArray3DCreate_v2(&mut array, &shape).result().unwrap();
        (&raw mut (*copy.as_mut_ptr()).srcMemoryType).write(sys::CUmemorytype::CU_MEMORYTYPE_HOST);
        (&raw mut (*copy.as_mut_ptr()).dstMemoryType).write(sys::CUmemorytype::CU_MEMORYTYPE_ARRAY);
        let copy = copy.assume_init_mut();
        (copy.srcHost, copy.srcPitch, copy.srcHeight, copy.dstArray) =
            (texels.as_ptr().cast(), row_bytes, height.max(1), array);
        (copy.WidthInBytes, copy.Height, copy.Depth) = (row_bytes, height.max(1), depth.max(1));
        sys::cuMemcpy3D_v2(copy).result().unwrap();

        let (mut resource, mut sampler): (sys::CUDA_RESOURCE_DESC, sys::CUDA_TEXTURE_DESC) = std::mem::zeroed();
        resource.res.array.hArray = array;
        sampler.addressMode = layout.address.map(|mode| match mode {
            AddressMode::Wrap => CU_TR_ADDRESS_MODE_WRAP,
            AddressMode::Mirror => CU_TR_ADDRESS_MODE_MIRROR,
            AddressMode::Border => CU_TR_ADDRESS_MODE_BORDER,
            _ => CU_TR_ADDRESS_MODE_CLAMP,
        });
        if layout.filter == Filter::Linear {
            sampler.filterMode = sys::CUfilter_mode::CU_TR_FILTER_MODE_LINEAR;
        }
        sampler.borderColor = layout.border;
        sampler.flags = (u32::from(!layout.normalised_values) * sys::CU_TRSF_READ_AS_INTEGER)
            | (u32::from(layout.normalised_coordinates) * sys::CU_TRSF_NORMALIZED_COORDINATES);
        sys::cuTexObjectCreate(&mut handle, &resource, &sampler, std::ptr::null()).result().unwrap();
    }
    handle
}
