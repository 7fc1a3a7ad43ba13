//! Tells ptxas the shape of the block and the cluster, and the register cap.

use crate::ir::AttributeIndex;
use crate::{conventions::CHANGES_REGISTERS, kernel::Kernel};
use gpu_model::Resources;

pub(crate) fn run(kernel: &Kernel) {
    let (entry, manifest, arch) = (kernel.entry(), &kernel.instance.manifest, kernel.image.arch);
    let list = |[x, y, z]: [u32; 3]| format!("{x},{y},{z}");
    entry.add_text(AttributeIndex::Function, "nvvm.reqntid", &list(manifest.block));
    if let Some(cluster) = manifest.cluster {
        entry.add_text(AttributeIndex::Function, "nvvm.cluster_dim", &list(cluster));
    }
    let threads = kernel.instance.threads();
    let hardware_cap = Resources::new(arch, threads).most_registers_for(1).filter(|_| entry.has(CHANGES_REGISTERS));
    if let Some(cap) = kernel.register_cap.or(hardware_cap) {
        entry.add_text(AttributeIndex::Function, "nvvm.maxnreg", &cap.to_string());
    }
}
