//! Textures as CUDA arrays and texture objects.

use std::ptr;

use cudarc::driver::sys::{self, CUaddress_mode, CUarray_format, CUdevice_attribute::*, CUfilter_mode, CUmemorytype};

use super::driver::{Check, describe_copy, out_param};
use super::gpu::Gpu;
use crate::backend::TextureHandle;
use crate::error::Result;
use crate::texture_format::{AddressMode, Channel, TextureDescriptor};

pub(super) fn limit(gpu: &Gpu, axes: usize) -> Result<[usize; 3]> {
    let attributes: &[_] = match axes {
        1 => &[CU_DEVICE_ATTRIBUTE_MAXIMUM_TEXTURE1D_WIDTH],
        2 => &[CU_DEVICE_ATTRIBUTE_MAXIMUM_TEXTURE2D_WIDTH, CU_DEVICE_ATTRIBUTE_MAXIMUM_TEXTURE2D_HEIGHT],
        _ => &[
            CU_DEVICE_ATTRIBUTE_MAXIMUM_TEXTURE3D_WIDTH,
            CU_DEVICE_ATTRIBUTE_MAXIMUM_TEXTURE3D_HEIGHT,
            CU_DEVICE_ATTRIBUTE_MAXIMUM_TEXTURE3D_DEPTH,
        ],
    };
    let mut limit = [1; 3];
    for (length, &attribute) in limit.iter_mut().zip(attributes) {
        *length = gpu.context.attribute(attribute).check()? as usize;
    }
    Ok(limit)
}

pub(super) fn create(layout: &TextureDescriptor) -> Result<TextureHandle> {
    // SAFETY: the call writes the array.
    let array = unsafe { out_param(|array| sys::cuArray3DCreate_v2(array, &describe_array(layout)))? };
    // SAFETY: zero is a valid value of each field, and names an array as the kind of resource.
    let mut resource: sys::CUDA_RESOURCE_DESC = unsafe { std::mem::zeroed() };
    resource.res.array.hArray = array;
    let sampling = describe_sampling(layout);
    // SAFETY: the call writes the object, and the array is live.
    match unsafe { out_param(|object| sys::cuTexObjectCreate(object, &resource, &sampling, ptr::null())) } {
        Ok(object) => Ok(TextureHandle { object, array: array as usize, bytes: layout.bytes() }),
        Err(error) => {
            // SAFETY: nothing has used the array.
            let _ = unsafe { sys::cuArrayDestroy(array) };
            Err(error)
        }
    }
}

fn describe_array(layout: &TextureDescriptor) -> sys::CUDA_ARRAY3D_DESCRIPTOR {
    // To the driver, a length of zero means that the axis is missing.
    let length = |axis| if axis < layout.axes { layout.size[axis] } else { 0 };
    sys::CUDA_ARRAY3D_DESCRIPTOR {
        Width: length(0),
        Height: length(1),
        Depth: length(2),
        Format: match layout.channel {
            Channel::U8 => CUarray_format::CU_AD_FORMAT_UNSIGNED_INT8,
            Channel::U16 => CUarray_format::CU_AD_FORMAT_UNSIGNED_INT16,
            Channel::U32 => CUarray_format::CU_AD_FORMAT_UNSIGNED_INT32,
            Channel::I8 => CUarray_format::CU_AD_FORMAT_SIGNED_INT8,
            Channel::I16 => CUarray_format::CU_AD_FORMAT_SIGNED_INT16,
            Channel::I32 => CUarray_format::CU_AD_FORMAT_SIGNED_INT32,
            Channel::F32 => CUarray_format::CU_AD_FORMAT_FLOAT,
        },
        NumChannels: layout.channels,
        Flags: 0,
    }
}

fn describe_sampling(layout: &TextureDescriptor) -> sys::CUDA_TEXTURE_DESC {
    // SAFETY: zero is a valid value of each field.
    let mut sampling: sys::CUDA_TEXTURE_DESC = unsafe { std::mem::zeroed() };
    sampling.addressMode = layout.sampler.address.map(|mode| match mode {
        AddressMode::Clamp => CUaddress_mode::CU_TR_ADDRESS_MODE_CLAMP,
        AddressMode::Wrap => CUaddress_mode::CU_TR_ADDRESS_MODE_WRAP,
        AddressMode::Mirror => CUaddress_mode::CU_TR_ADDRESS_MODE_MIRROR,
        AddressMode::Border => CUaddress_mode::CU_TR_ADDRESS_MODE_BORDER,
    });
    if layout.sampler.linear {
        sampling.filterMode = CUfilter_mode::CU_TR_FILTER_MODE_LINEAR;
    }
    if layout.sampler.normalised {
        sampling.flags |= sys::CU_TRSF_NORMALIZED_COORDINATES;
    }
    if layout.channel.is_integer() {
        sampling.flags |= sys::CU_TRSF_READ_AS_INTEGER;
    }
    sampling
}

pub(super) fn describe_upload(to: TextureHandle, layout: &TextureDescriptor, from: u64) -> sys::CUDA_MEMCPY3D {
    let [width, height, depth] = layout.size;
    sys::CUDA_MEMCPY3D {
        srcHeight: height,
        dstMemoryType: CUmemorytype::CU_MEMORYTYPE_ARRAY,
        dstArray: to.array as _,
        dstPitch: 0,
        dstHeight: 0,
        Height: height,
        Depth: depth,
        ..describe_copy(0, from, width * layout.texel_bytes())
    }
}
