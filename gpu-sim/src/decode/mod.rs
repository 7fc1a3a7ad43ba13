//! A syntax tree to a [`Program`]: names become rows and addresses, and each instruction becomes one or more
//! operations whose modifiers are already applied.

mod arithmetic;
mod bits;
mod bulk;
mod cluster;
mod compare;
mod control;
mod convert;
mod function;
mod integer;
mod layout;
mod mbarrier;
mod memory;
mod modifiers;
mod moves;
mod operand;
mod product;
mod registers;
mod scope;
mod update;
mod warp;
mod wgmma;

use std::collections::HashMap;

pub(crate) use update::combine;

use crate::lanes::WARP;
use crate::memory::{FUNCTION_STRIDE, FUNCTION_WINDOW, Memory, RANK_STRIDE, SHARED_WINDOW, shared_base};
use crate::program::{PC_BITS, Program, Reg, SHARED_GAP, SharedVariable, Space};
use crate::ptx::{Initial, Source, Statement, Storage, Variable};
use crate::{Error, Result, Symbol};

/// Far more than any GPU has, and little enough to allocate for every block.
const SHARED_SPACE: u64 = RANK_STRIDE / 4;

/// What a module has in device memory.
#[derive(Debug, Default)]
pub(crate) struct Variables {
    pub symbols: HashMap<String, Symbol>,
    pub allocations: Vec<u64>,
}

/// A symbol's address within its space.
#[derive(Clone, Copy)]
struct Place {
    space: Space,
    address: u64,
}

/// What the functions of a module share while they are decoded.
#[derive(Default)]
struct Linker<'a> {
    program: Program,
    places: HashMap<&'a str, Place>,
    constant_rows: HashMap<u64, Reg>,
    /// The generic address of constant memory.
    const_window: u64,
    /// The shared addresses of variables that functions declare, by the address of the declaration.
    inner_shared: HashMap<*const Variable<'a>, u64>,
}

/// Decodes `source`. What it allocates is listed in `variables`, even if it fails.
pub(crate) fn decode(
    source: &Source<'_>,
    memory: &mut Memory,
    limit: u64,
    variables: &mut Variables,
) -> Result<Program> {
    let mut linker = Linker::default();
    linker.constant(0);
    linker.program.files.clone_from(&source.files);
    let defined = || source.functions.iter().filter(|function| function.body.is_some());
    for (index, function) in defined().enumerate() {
        let place = Place { space: Space::Generic, address: FUNCTION_WINDOW + index as u64 * FUNCTION_STRIDE };
        if linker.places.insert(function.name, place).is_some() {
            return Err(Error::Syntax {
                line: function.line,
                message: format!("`{}` is defined twice", function.name),
            });
        }
    }
    for &(alias, function) in &source.aliases {
        let place = linker.places.get(function).copied();
        linker.places.extend(place.map(|place| (alias, place)));
    }
    linker.place_shared(source)?;
    linker.place_globals(source, memory, limit, variables)?;
    for function in defined() {
        function::decode(&mut linker, function)?;
    }
    if linker.program.code.len() >= 1 << PC_BITS {
        return Err(Error::Invalid(format!("the simulator takes at most {} instructions a module", 1 << PC_BITS)));
    }
    Ok(linker.program)
}

impl<'a> Linker<'a> {
    fn constant(&mut self, bits: u64) -> Reg {
        *self.constant_rows.entry(bits).or_insert_with(|| {
            self.program.constants.push([bits; WARP]);
            Reg::Constant(self.program.constants.len() as u32 - 1)
        })
    }

    fn place_shared(&mut self, source: &Source<'a>) -> Result<()> {
        let mut next = shared_base(source.sm);
        let mut place = |variable: &Variable<'_>| {
            let address = next.next_multiple_of(variable.align);
            next = (address + variable.bytes + SHARED_GAP).next_multiple_of(SHARED_GAP);
            self.program.shared_symbols.insert(variable.name.to_owned(), address);
            self.program.shared.push(SharedVariable { address, bytes: variable.bytes });
            let message = format!("`{}` does not fit in shared memory", variable.name);
            if next <= SHARED_SPACE { Ok(address) } else { Err(Error::Syntax { line: variable.line, message }) }
        };
        let outer = || source.variables.iter().filter(|variable| variable.storage == Storage::Shared);
        for variable in outer().filter(|variable| !variable.external) {
            self.places.insert(variable.name, Place { space: Space::Shared, address: place(variable)? });
        }
        for statement in source.functions.iter().filter_map(|function| function.body.as_ref()).flatten() {
            if let Statement::Declare(variable @ Variable { storage: Storage::Shared, .. }) = statement {
                self.inner_shared.insert(variable, place(variable)?);
            }
        }
        self.program.dynamic_shared = next;
        for variable in outer().filter(|variable| variable.external) {
            self.places.insert(variable.name, Place { space: Space::Shared, address: next });
            self.program.shared_symbols.insert(variable.name.to_owned(), next);
        }
        Ok(())
    }

    fn place_globals(
        &mut self,
        source: &Source<'a>,
        memory: &mut Memory,
        limit: u64,
        out: &mut Variables,
    ) -> Result<()> {
        let defined = |storage| source.variables.iter().filter(move |v| v.storage == storage && !v.external);
        let mut allocate = |bytes, constant| -> Result<u64> {
            let address = memory.allocate(bytes, constant, limit)?;
            out.allocations.push(address);
            Ok(address)
        };
        let mut const_bytes = 0u64;
        for variable in defined(Storage::Const) {
            let address = const_bytes.next_multiple_of(variable.align);
            const_bytes = address + variable.bytes;
            self.places.insert(variable.name, Place { space: Space::Const, address });
        }
        self.const_window = allocate(const_bytes, true)?;
        for variable in defined(Storage::Global) {
            self.places
                .insert(variable.name, Place { space: Space::Global, address: allocate(variable.bytes, false)? });
        }
        for variable in defined(Storage::Const).chain(defined(Storage::Global)) {
            let address = self.generic(self.places[variable.name]);
            memory.write(address, &self.initial_bytes(variable)?)?;
            out.symbols.insert(variable.name.to_owned(), Symbol { address, size: variable.bytes });
        }
        Ok(())
    }

    fn generic(&self, place: Place) -> u64 {
        match place.space {
            Space::Const => self.const_window + place.address,
            Space::Shared => SHARED_WINDOW + place.address,
            _ => place.address,
        }
    }

    fn initial_bytes(&self, variable: &Variable<'_>) -> Result<Vec<u8>> {
        let mut bytes = Vec::new();
        for &initial in &variable.initial {
            let bits = match initial {
                Initial::Literal(literal) => literal.bits(variable.ty),
                Initial::Address { name, generic, offset, shift } => {
                    let undefined =
                        || Error::Syntax { line: variable.line, message: format!("`{name}` is not defined") };
                    let place = *self.places.get(name).ok_or_else(undefined)?;
                    (if generic { self.generic(place) } else { place.address }).wrapping_add(offset) >> shift
                }
            };
            bytes.extend_from_slice(&u128::from(bits).to_le_bytes()[..variable.ty.bytes() as usize]);
        }
        Ok(bytes)
    }
}
