//! Reads a dependency's immutable static from its object file, for a build that has kept no bitcode.

use crate::ir::{Module, Space, Value};
use object::{File, Object, ObjectSection, ObjectSymbol, SectionKind};

/// Gives `declaration` its value, if `object` has that as plain bytes which nothing can change.
pub(super) fn define(module: &Module, declaration: Value, object: &[u8]) -> Option<()> {
    let (file, name) = (File::parse(object).ok()?, declaration.name());
    let symbol = file.symbol_by_name(&name)?;
    let section = file.section_by_index(symbol.section_index()?).ok()?;
    // A relocation is a pointer.
    if section.kind() != SectionKind::ReadOnlyData || section.relocations().next().is_some() {
        return None;
    }
    let value = module.byte_string(section.data_range(symbol.address(), symbol.size()).ok()??);
    let variable = module.add_variable("", value.ty(), Space::Generic);
    variable.set_initialiser(value);
    variable.make_immutable();
    declaration.replace_global(variable.aligned(section.align()));
    variable.set_name(&name);
    Some(())
}
