//! Encoding a tensor map for a span.

use crate::backend::{cuda::Cuda, simulator};
use crate::engine::Mode;
use crate::error::Result;
use crate::span::Span;
use crate::tensor_layout::{EncodedMap, TensorLayout};

impl TensorLayout<'_> {
    /// Describes the tensor that starts `span`.
    pub fn encode<T>(&self, span: &Span<T>) -> Result<EncodedMap> {
        let region = span.region(Mode::Read);
        let backend = region.allocation.engine.backend_as::<Cuda>();
        let encoded = self.check(size_of::<T>(), region.address(), span.len()).and_then(|()| match backend {
            Some(cuda) => cuda.encode_tensor_map(self, size_of::<T>(), region.address()),
            None => Ok(simulator::encode_tensor_map(self, size_of::<T>(), region.address())),
        });
        encoded.map_err(|error| error.during(format_args!("cannot map a tensor of size {:?}", self.size)))
    }
}
