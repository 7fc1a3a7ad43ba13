//! Encodes a tensor map with the driver.

use std::sync::OnceLock;

use cudarc::driver::sys::CUresult;

use super::Cuda;
use super::driver::{self, out_param};
use crate::error::{Error, Result};
use crate::tensor_layout::{EncodedMap, TensorLayout, TensorNumber};

/// `cuTensorMapEncodeTiled`, which cudarc lacks for CUDA before 12.
type Encode = unsafe extern "C" fn(
    map: *mut EncodedMap,
    data_type: u32,
    rank: u32,
    address: u64,
    size: *const u64,
    strides: *const u64,
    panel: *const u32,
    steps: *const u32,
    interleave: u32,
    swizzle: u32,
    l2_promotion: u32,
    fill: u32,
) -> CUresult;

const MAX_AXES: usize = 5;
const NO_INTERLEAVE: u32 = 0;
const FETCH_128_BYTES: u32 = 2;
const FILL_WITH_ZEROS: u32 = 0;

impl Cuda {
    pub(crate) fn encode_tensor_map(&self, layout: &TensorLayout, element: usize, address: u64) -> Result<EncodedMap> {
        static ENCODE: OnceLock<Result<Encode>> = OnceLock::new();
        if self.gpu.properties.compute_capability < (9, 0) {
            return Ok(EncodedMap::BLANK);
        }
        // SAFETY: that is the function's type in cuda.h.
        let encode = ENCODE.get_or_init(|| unsafe { driver::function("cuTensorMapEncodeTiled") }).clone()?;

        // `CUtensorMapDataType`
        let data_type = match (layout.number, element) {
            (TensorNumber::Signed, 4) => 3,
            (TensorNumber::Float, 2) => 6,
            (TensorNumber::Float, 4) => 7,
            (TensorNumber::BrainFloat, 2) => 9,
            (_, 1) => 0,
            (_, 2) => 1,
            (_, 4) => 2,
            (_, 8) => 4,
            _ => return Err(Error::internal("a tensor's elements have an unknown size")),
        };
        let swizzle = if layout.swizzle == 0 { 0 } else { layout.swizzle.ilog2() - 4 };
        // The driver has the innermost axis first, and leaves out its stride.
        let (mut size, mut strides) = ([1; MAX_AXES], [0; MAX_AXES]);
        size.iter_mut().zip(layout.size.iter().rev()).for_each(|(to, &axis)| *to = axis as u64);
        let outer = layout.strides.iter().rev().skip(1);
        strides.iter_mut().zip(outer).for_each(|(to, &stride)| *to = (stride * element) as u64);
        let (panel, steps) = ([layout.panel[1] as u32, layout.panel[0] as u32, 1, 1, 1], [1; MAX_AXES]);
        self.gpu.bind()?;
        // SAFETY: the arrays have room for any rank that the driver accepts, and the call writes the map.
        unsafe {
            out_param(|map| {
                encode(
                    map,
                    data_type,
                    layout.size.len() as u32,
                    address,
                    size.as_ptr(),
                    strides.as_ptr(),
                    panel.as_ptr(),
                    steps.as_ptr(),
                    NO_INTERLEAVE,
                    swizzle,
                    FETCH_128_BYTES,
                    FILL_WITH_ZEROS,
                )
            })
        }
    }
}
