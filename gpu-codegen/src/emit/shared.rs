//! Gives the shared variables their memory: each its own array, or all one `extern` array when there is too much to
//! declare or some is sized at the launch.

use crate::ir::Space;
use crate::{
    conventions::{shared_symbol, symbol},
    kernel::Kernel,
};

pub(crate) fn run(kernel: &mut Kernel) {
    let (module, layout) = (&kernel.module, &mut kernel.image.shared);
    let declared: Vec<_> = (0..layout.variables.len()).map(|index| module.variable(&shared_symbol(index))).collect();
    let align = declared.iter().flatten().map(|variable| variable.align()).max();
    let external = align.filter(|_| layout.external != 0 || layout.launch_sized.is_some());
    let external =
        external.map(|align| module.add_variable("shared$s", module.int(8).array(0), Space::Shared).aligned(align));

    let mut end = 0;
    for (index, (variable, declaration)) in layout.variables.iter().zip(declared).enumerate() {
        let is_slice = layout.launch_sized.is_some() && index + 1 == layout.variables.len();
        let start = if is_slice { layout.external.into() } else { end };
        end += u64::from(variable.bytes);
        // The optimiser drops one that nothing uses.
        let Some(declaration) = declaration else { continue };
        let (array, offset) = match external {
            Some(array) => (array, start),
            None => {
                let ty = module.int(8).array(variable.bytes.max(1).into());
                let array = module
                    .add_variable(&format!("{}$s{index}", symbol(&variable.name)), ty, Space::Shared)
                    .aligned(declaration.align());
                array.set_initialiser(ty.undef());
                array.set_externally_initialised();
                array.make_internal();
                (array, 0)
            }
        };
        declaration.replace_uses(if offset == 0 { array } else { module.constant_offset(array, offset) });
        (layout.placements[index].symbol, layout.placements[index].offset) = (array.name(), offset);
        declaration.delete();
    }
}
