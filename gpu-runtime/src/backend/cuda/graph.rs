//! Building a CUDA graph node by node.
//!
//! Capturing a stream would be shorter. But a capture breaks, and can crash the driver, if any thread of the process
//! synchronises the context meanwhile, as other libraries do.

use std::any::Any;
use std::ffi::c_int;
use std::ptr;

use cudarc::driver::sys::{self, CUgraph, CUgraphNode, CUresult};

use super::driver::{self, Check, describe_copy, out_param};
use super::function::{CudaModule, with_pointers};
use super::gpu::Gpu;
use super::texture;
use crate::backend::{Function, GraphHandle, LaunchConfig, MemsetValue, Node, Transfer};
use crate::error::{Error, Result};
use crate::kernel::Parameters;

/// A copy node's row is limited like a pitch, so a longer copy takes several.
const MAX_COPY_BYTES: usize = 1 << 30;

/// A graph in which each node follows the last.
struct Chain<'a> {
    gpu: &'a Gpu,
    graph: CUgraph,
    last: Option<CUgraphNode>,
}

pub(super) fn create(gpu: &Gpu, nodes: &[Node<'_>]) -> Result<GraphHandle> {
    // SAFETY: the call writes the graph.
    let mut chain = Chain { gpu, graph: unsafe { out_param(|graph| sys::cuGraphCreate(graph, 0))? }, last: None };
    for node in nodes {
        match *node {
            Node::Transfer(Transfer::Copy { to, from, bytes }) => {
                for done in (0..bytes).step_by(MAX_COPY_BYTES) {
                    chain.copy(&describe_copy(
                        to + done as u64,
                        from + done as u64,
                        MAX_COPY_BYTES.min(bytes - done),
                    ))?;
                }
            }
            Node::Transfer(Transfer::ToTexture { to, layout, from }) => {
                chain.copy(&texture::describe_upload(to, &layout, from))?;
            }
            Node::Transfer(Transfer::Memset { to, word, count }) => chain.set(to, word, count)?,
            Node::Launch { function, config, parameters, hidden } => {
                chain.launch(function, config, parameters, hidden)?
            }
        }
    }
    // SAFETY: the graph is live, and the call writes the executable one, which does not need it afterwards.
    let executable = unsafe { out_param(|executable| sys::cuGraphInstantiateWithFlags(executable, chain.graph, 0))? };
    Ok(GraphHandle(executable as usize))
}

impl Chain<'_> {
    /// Appends a node. `add` gets the out-pointer for it, the graph, and its dependencies.
    fn push(
        &mut self,
        add: impl FnOnce(*mut CUgraphNode, CUgraph, *const CUgraphNode, usize) -> CUresult,
    ) -> Result<CUgraphNode> {
        let (before, mut node) = (self.last.as_ref().map_or(ptr::null(), ptr::from_ref), ptr::null_mut());
        add(&mut node, self.graph, before, self.last.as_slice().len()).check()?;
        Ok(*self.last.insert(node))
    }

    fn copy(&mut self, copy: &sys::CUDA_MEMCPY3D) -> Result<()> {
        let context = self.gpu.context.cu_ctx();
        // SAFETY: `push` gives valid pointers, and the memory is live at each replay by the engine's rule.
        self.push(|node, graph, before, n| unsafe {
            sys::cuGraphAddMemcpyNode(node, graph, before, n, copy, context)
        })?;
        Ok(())
    }

    fn set(&mut self, dst: u64, word: MemsetValue, width: usize) -> Result<()> {
        let (value, size) = match word {
            MemsetValue::U8(value) => (value.into(), 1),
            MemsetValue::U16(value) => (value.into(), 2),
            MemsetValue::U32(value) => (value, 4),
        };
        let set = sys::CUDA_MEMSET_NODE_PARAMS { dst, pitch: 0, value, elementSize: size, width, height: 1 };
        let context = self.gpu.context.cu_ctx();
        // SAFETY: `push` gives valid pointers, and the memory is live at each replay by the engine's rule.
        self.push(|node, graph, before, n| unsafe {
            sys::cuGraphAddMemsetNode(node, graph, before, n, &set, context)
        })?;
        Ok(())
    }

    fn launch(
        &mut self,
        function: &dyn Function,
        config: LaunchConfig,
        parameters: &Parameters,
        hidden: [u64; 2],
    ) -> Result<()> {
        /// `CUDA_KERNEL_NODE_PARAMS_v1`, which every driver takes and cudarc offers for CUDA 11 alone.
        #[repr(C)]
        struct KernelNodeParams {
            function: sys::CUfunction,
            grid: [u32; 3],
            block: [u32; 3],
            shared: u32,
            parameters: *const *const u8,
            extra: usize,
        }
        type Add =
            unsafe extern "C" fn(*mut CUgraphNode, CUgraph, *const CUgraphNode, usize, &KernelNodeParams) -> CUresult;
        type SetAttribute = unsafe extern "C" fn(CUgraphNode, c_int, &[u64; 8]) -> CUresult;
        const COOPERATIVE: c_int = 2;

        let module = (function as &dyn Any).downcast_ref::<CudaModule>();
        let module = module.ok_or_else(|| Error::internal("a GPU was given the simulator's kernel"))?;
        let (block, LaunchConfig { blocks: grid, shared }) = (module.kernel.block, config);
        // SAFETY: those are the types in cuda.h. The engine has checked the parameters, which the driver copies now.
        unsafe {
            let add = driver::function::<Add>("cuGraphAddKernelNode")?;
            let node = with_pointers(parameters, &hidden, |pointers| {
                let launch =
                    KernelNodeParams { function: module.function, grid, block, shared, parameters: pointers, extra: 0 };
                self.push(|node, graph, before, n| add(node, graph, before, n, &launch))
            })?;
            if module.image().cooperative {
                let set = driver::function::<SetAttribute>("cuGraphKernelNodeSetAttribute")?;
                set(node, COOPERATIVE, &[1, 0, 0, 0, 0, 0, 0, 0]).check()?;
            }
        }
        Ok(())
    }
}

impl Drop for Chain<'_> {
    fn drop(&mut self) {
        // SAFETY: the graph is ours, and is not used again.
        let _ = unsafe { sys::cuGraphDestroy(self.graph) };
    }
}
