//! Runs a family's kernel on the first GPU.

use std::sync::Arc;

use cudarc::driver::{CudaContext, DevicePtr, result, sys};
use gpu_sim::{AddressMode, Channel, Filter, TextureLayout};

use super::kernel::{BLOCK, Family, THREADS};
use super::textures::channel_bytes;

/// The output, or `None` if there is no GPU that has the family's instructions.
pub(super) fn run(family: &Family, ptx: &str, input: &[u64]) -> Option<Vec<u64>> {
    // SAFETY: this only tries to load the driver's library, whose initialisers are sound to run.
    let context = unsafe { sys::is_culib_present() }.then(|| CudaContext::new(0).ok())??;
    let (major, minor) = context.compute_capability().unwrap();
    (major * 10 + minor >= family.arch).then(|| launch(&context, family, ptx, input))
}

fn launch(context: &Arc<CudaContext>, family: &Family, ptx: &str, input: &[u64]) -> Vec<u64> {
    let stream = context.default_stream();
    let (input, output) =
        (stream.clone_htod(input).unwrap(), stream.alloc_zeros::<u64>(family.lines.len() * THREADS).unwrap());
    let mut params = vec![input.device_ptr(&stream).0, output.device_ptr(&stream).0];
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
