//! Choosing, loading and launching a kernel's code on a GPU.

use std::ffi::{CString, c_int};
use std::mem::MaybeUninit;
use std::ptr;

use cudarc::driver::sys::{self, CUfunction_attribute as Attribute, CUresult};
use gpu_abi::manifest::{Image, Manifest};

use super::deferred::Garbage;
use super::driver::{self, Check, out_param};
use super::gpu::Gpu;
use super::jit;
use super::launch_config::{DriverConfig, launch_dependent};
use super::loaded::{self, LoadedResources};
use crate::backend::{Function, LaunchConfig, LoadReason, StreamHandle};
use crate::error::{Error, ErrorKind, Result};
use crate::grid::max_shared_bytes;
use crate::kernel::Parameters;

/// The largest cluster that needs no opting in.
const PORTABLE_CLUSTER: u32 = 8;

pub(super) struct CudaModule {
    gpu: &'static Gpu,
    module: sys::CUmodule,
    pub(super) function: sys::CUfunction,
    pub(super) kernel: &'static Manifest,
    image: &'static Image,
}

// SAFETY: the driver's handles belong to a context, not to a thread.
unsafe impl Send for CudaModule {}
// SAFETY: the driver's calls are thread-safe, and nothing here changes once the module is configured.
unsafe impl Sync for CudaModule {}

/// One way to run a kernel.
#[derive(Clone, Copy)]
struct Candidate<'a> {
    image: &'a Image,
    /// `None` has the driver compile the image's PTX.
    cubin: Option<&'a [u8]>,
}

impl Candidate<'_> {
    /// Whether it loads with no compilation, and with no more than `stack` bytes per thread.
    fn is_cheap(&self, stack: usize) -> bool {
        let Image { assembled, recursion, indirect_calls, .. } = self.image;
        let fits = assembled.as_ref().is_some_and(|assembled| assembled.resources.local as usize <= stack);
        self.cubin.is_some() && fits && recursion.is_none() && !indirect_calls
    }
}

/// The code that a GPU of this compute capability can run, best first: what was measured, then the newest PTX.
fn candidates(kernel: &Manifest, gpu: (u32, u32)) -> impl Iterator<Item = Candidate<'_>> {
    let images = kernel.images.iter().rev();
    let cubins = images.clone().filter(move |image| image.arch.cubin_runs_on(gpu));
    let cubins = cubins.filter_map(|image| Some(Candidate { image, cubin: Some(&image.assembled.as_ref()?.cubin) }));
    cubins.chain(images.filter(move |image| image.arch.ptx_runs_on(gpu)).map(|image| Candidate { image, cubin: None }))
}

fn no_code(kernel: &Manifest, name: &str, (major, minor): (u32, u32)) -> Error {
    let built: Vec<_> = kernel.images.iter().map(|image| image.arch.name()).collect();
    let arch = gpu_model::Arch::from_compute_capability((major, minor));
    let remedy = if arch.is_some_and(gpu_model::Arch::is_target) {
        format!("add sm_{major}{minor} to the kernel's `arch` or to WARPLOOM_ARCH")
    } else if (major, minor) < gpu_model::Arch::Sm70.compute_capability() {
        "Warploom needs sm_70 or newer; WARPLOOM_DEVICE=sim runs it on the simulator".into()
    } else {
        "add an older architecture to the kernel's `arch` or to WARPLOOM_ARCH".into()
    };
    Error::unsupported(format!(
        "it was built for {}, and this GPU ({name}, sm_{major}{minor}) runs none of that code; {remedy}",
        built.join(", ")
    ))
}

pub(super) fn load(gpu: &'static Gpu, kernel: &'static Manifest, reason: LoadReason) -> Result<CudaModule> {
    gpu.bind()?;
    let capability = gpu.properties.compute_capability;
    let mut load_error = no_code(kernel, &gpu.properties.name, capability);
    let stack = match reason {
        LoadReason::Needed => None,
        LoadReason::Speculative => Some(gpu.context.get_limit(sys::CUlimit::CU_LIMIT_STACK_SIZE).check()?),
    };
    // To skip a candidate would be to settle on worse code than a launch would load.
    for code in candidates(kernel, capability).take_while(|code| stack.is_none_or(|stack| code.is_cheap(stack))) {
        match load_code(code, capability) {
            Ok(module) => {
                let mut module = CudaModule { gpu, module, function: ptr::null_mut(), kernel, image: code.image };
                module.configure()?;
                match module.check_budget(code.cubin.is_some()) {
                    Ok(()) => return Ok(module),
                    // The code for an older architecture may yet fit.
                    Err(error) if gpu_model::Arch::OPTIONAL.contains(&code.image.arch) => load_error = error,
                    Err(error) => return Err(error),
                }
            }
            // A driver older than ptxas rejects its cubins, but may well compile the PTX.
            Err(error) if error.kind() == ErrorKind::Driver => load_error = error,
            Err(error) => return Err(error),
        }
    }
    Err(load_error)
}

fn load_code(code: Candidate<'_>, gpu: (u32, u32)) -> Result<sys::CUmodule> {
    // SAFETY: the data is a whole cubin, and the call writes the module.
    let load = |cubin: &[u8]| unsafe { out_param(|module| sys::cuModuleLoadData(module, cubin.as_ptr().cast())) };
    let module = code.cubin.map_or_else(|| jit::load(&code.image.ptx, code.image.arch, gpu), load);
    module.map_err(|error| error.during(format_args!("the driver refused its {} code", code.image.arch)))
}

/// Calls `then` with an array of pointers to the parameters, as the driver takes them.
#[inline]
pub(super) fn with_pointers<R>(
    parameters: &Parameters,
    hidden: &[u64; 2],
    then: impl FnOnce(*mut *const u8) -> R,
) -> R {
    let (mut on_stack, mut on_heap) = ([MaybeUninit::uninit(); 32], None);
    let (sizes, mut next) = (parameters.sizes(), parameters.bytes().as_ptr());
    let count = sizes.len() + hidden.len();
    let pointers = on_stack.get_mut(..count).unwrap_or_else(|| on_heap.insert(Box::new_uninit_slice(count)));
    for (pointer, &size) in pointers.iter_mut().zip(sizes) {
        pointer.write(next);
        next = next.wrapping_add(size as usize);
    }
    for (pointer, value) in pointers[sizes.len()..].iter_mut().zip(hidden) {
        pointer.write(ptr::from_ref(value).cast::<u8>());
    }
    then(pointers.as_mut_ptr().cast())
}

fn c_string(text: &str) -> Result<CString> {
    CString::new(text).map_err(Error::internal)
}

impl CudaModule {
    fn configure(&mut self) -> Result<()> {
        let entry = c_string(&self.image.entry)?;
        // SAFETY: the module is live, and the call writes the function.
        self.function =
            unsafe { out_param(|function| sys::cuModuleGetFunction(function, self.module, entry.as_ptr()))? };

        let (shared, limit) = (&self.image.shared, self.gpu.properties.shared_per_block);
        if shared.total as usize > limit {
            let message = format!("it needs {} bytes of shared memory per block; this GPU has {limit}", shared.total);
            return Err(Error::unsupported(message));
        }
        self.set(Attribute::CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES as c_int, max_shared_bytes(shared))?;
        if let Some(percent) = self.kernel.carveout {
            self.set(Attribute::CU_FUNC_ATTRIBUTE_PREFERRED_SHARED_MEMORY_CARVEOUT as c_int, percent)?;
        }
        if self.kernel.cluster.is_some_and(|cluster| cluster.iter().product::<u32>() > PORTABLE_CLUSTER) {
            const NON_PORTABLE_CLUSTER_SIZE_ALLOWED: c_int = 14;
            self.set(NON_PORTABLE_CLUSTER_SIZE_ALLOWED, 1)?;
        }
        Ok(())
    }

    fn set(&self, attribute: c_int, value: u32) -> Result<()> {
        type SetAttribute = unsafe extern "C" fn(sys::CUfunction, c_int, c_int) -> CUresult;
        // SAFETY: that is the function's type in cuda.h, and our function is live.
        unsafe { driver::function::<SetAttribute>("cuFuncSetAttribute")?(self.function, attribute, value as c_int) }
            .check()
    }

    fn get(&self, attribute: Attribute) -> Result<u32> {
        // SAFETY: the function is live, and the call writes the value.
        Ok(unsafe { out_param(|value| sys::cuFuncGetAttribute(value, attribute, self.function))? } as u32)
    }

    /// The local memory that each thread needs.
    pub(super) fn local_bytes(&self) -> Result<u32> {
        self.get(Attribute::CU_FUNC_ATTRIBUTE_LOCAL_SIZE_BYTES)
    }

    fn check_budget(&self, from_cubin: bool) -> Result<()> {
        let gpu = self.gpu.properties.compute_capability;
        if from_cubin && self.image.arch.compute_capability() == gpu {
            // The build measured this very code for this very SM.
            return Ok(());
        }
        let figures = LoadedResources {
            gpu,
            registers: self.get(Attribute::CU_FUNC_ATTRIBUTE_NUM_REGS)?,
            local: self.local_bytes()?,
            blocks_per_sm: self.blocks_per_sm(max_shared_bytes(&self.image.shared))?,
            threads_per_sm: self.gpu.properties.threads_per_multiprocessor as u32,
            from_cubin,
        };
        loaded::check(self.kernel, self.image, &figures).map_err(|message| Error::new(ErrorKind::Budget, message))
    }

    fn blocks_per_sm(&self, shared: u32) -> Result<u32> {
        let threads = self.kernel.block.iter().product::<u32>() as c_int;
        // SAFETY: the function is live, and the call writes the count.
        let blocks = unsafe {
            out_param(|blocks| {
                sys::cuOccupancyMaxActiveBlocksPerMultiprocessor(blocks, self.function, threads, shared as _)
            })
        };
        Ok(blocks? as u32)
    }

    fn resident_clusters(&self, cluster: [u32; 3], shared: u32) -> Result<usize> {
        type Count = unsafe extern "C" fn(*mut c_int, sys::CUfunction, *const DriverConfig) -> CUresult;
        let block = self.kernel.block;
        let config =
            DriverConfig { grid: cluster, block, shared, stream: 0, attributes: ptr::null(), attribute_count: 0 };
        // SAFETY: those are the types in cuda.h, the function is live, and the call writes the count.
        unsafe {
            let count = driver::function::<Count>("cuOccupancyMaxActiveClusters")?;
            Ok(out_param(|clusters| count(clusters, self.function, &config))? as usize)
        }
    }
}

impl Function for CudaModule {
    fn image(&self) -> &'static Image {
        self.image
    }

    fn symbol(&self, name: &str) -> Result<u64> {
        self.gpu.bind()?;
        let name = c_string(name)?;
        // SAFETY: the module is live; the call writes the address and, given no pointer for it, skips the size.
        unsafe { out_param(|address| sys::cuModuleGetGlobal_v2(address, ptr::null_mut(), self.module, name.as_ptr())) }
    }

    fn resident_blocks(&self, shared: u32) -> Result<usize> {
        self.gpu.bind()?;
        Ok(match self.kernel.cluster {
            Some(cluster) => self.resident_clusters(cluster, shared)? * cluster.iter().product::<u32>() as usize,
            None => self.blocks_per_sm(shared)? as usize * self.gpu.properties.multiprocessors,
        })
    }

    fn launch(
        &self,
        stream: StreamHandle,
        config: LaunchConfig,
        parameters: &Parameters,
        hidden: [u64; 2],
    ) -> Result<Option<Error>> {
        self.gpu.bind()?;
        let (LaunchConfig { blocks: [x, y, z], shared }, [m, n, k]) = (config, self.kernel.block);
        let (function, stream) = (self.function, stream.raw());
        // SAFETY: the engine has checked the parameters' sizes against the image, the driver copies them before it
        // returns, and the memory that they name is live by the engine's rule.
        let status = with_pointers(parameters, &hidden, |pointers| unsafe {
            if self.image.cooperative {
                sys::cuLaunchCooperativeKernel(function, x, y, z, m, n, k, shared, stream, pointers.cast())
            } else if self.image.dependent {
                launch_dependent(function, config, self.kernel.block, stream, pointers)
            } else {
                sys::cuLaunchKernel(function, x, y, z, m, n, k, shared, stream, pointers.cast(), ptr::null_mut())
            }
        });
        status.check().map(|()| None)
    }
}

impl Drop for CudaModule {
    fn drop(&mut self) {
        // The engine drops a module only before its first launch or after the last has finished.
        self.gpu.deferred.add(Garbage::Module(self.module as usize));
    }
}

#[cfg(test)]
mod tests {
    use gpu_abi::manifest::Assembled;
    use gpu_model::{Arch, Resources};

    use super::*;

    #[test]
    fn only_a_cubin_that_fits_the_stack_is_cheap() {
        let mut resources = Resources::new(Arch::Sm90, 32);
        resources.local = 1024;
        let image = Image { assembled: Some(Assembled { cubin: Vec::new(), resources }), ..Image::new(Arch::Sm90) };
        let is_cheap = |image: &Image, stack| Candidate { image, cubin: Some(&[]) }.is_cheap(stack);
        assert!(is_cheap(&image, 1024));
        assert!(!is_cheap(&image, 1023));
        assert!(!is_cheap(&Image { recursion: Some("f".into()), ..image.clone() }, 1024));
        assert!(!is_cheap(&Image { indirect_calls: true, ..image.clone() }, 1024));
        assert!(!Candidate { image: &image, cubin: None }.is_cheap(1024));
    }
}
