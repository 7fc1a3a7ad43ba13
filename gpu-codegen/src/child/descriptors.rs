//! Reads the descriptor of each kernel instance out of the crate's IR.

use crate::budget::{check_cluster, check_declaration};
use crate::cpu::Cpu;
use crate::ir::{Data, Module, Value};
use crate::problem::{Key, Problem};
use crate::targets::{self, Targets};
use crate::{
    instance::{Instance, LintLevel},
    marker,
};
use gpu_abi::Budget;
use gpu_abi::descriptor::{ABSENT, Kernel as Descriptor};
use gpu_abi::manifest::{Manifest, SourceLine};
use std::mem::offset_of;

/// Every instance that the crate launches or defines, with its entry function, in a fixed order.
pub(super) fn find_all(module: &Module) -> Result<Vec<(Instance, Value)>, Problem> {
    let cpu = Cpu::of_target(&module.triple()).map_err(|refusal| Problem::new(Key::Kernel, refusal))?;
    let markers = module.functions().into_iter().filter(|&each| marker::name(each).as_deref() == Some("instance"));
    let descriptors = markers.flat_map(Value::calls).map(|call| module.data(call.operand(0)));
    // Another version's instances are for its own compiler and runtime.
    let own = descriptors.filter(|&descriptor| !descriptor.is_some_and(marker::is_foreign));
    let all: Option<Vec<_>> = own.map(|descriptor| read(descriptor?, cpu)).collect();
    let mut all = all.ok_or_else(|| Problem::bug("a kernel's descriptor is not a constant"))?;
    all.sort_by_key(|(instance, _)| {
        let Manifest { at, name, module, .. } = &instance.manifest;
        (at.file.clone(), at.line, module.clone(), name.clone(), instance.key)
    });
    all.dedup_by_key(|(instance, _)| instance.key);
    Ok(all)
}

fn read(descriptor: Data, cpu: Cpu) -> Option<(Instance, Value)> {
    macro_rules! field {
        ($name:ident) => {
            descriptor.at(offset_of!(Descriptor, $name))
        };
    }
    let (entry, function) = (field!(entry).pointer()?, field!(name).text()?);
    let name = match entry.path().rsplit_once("__warploom_entry") {
        Some((_, generics)) => format!("{function}{}", shortened(&without_module_paths(generics))),
        None => function.clone(),
    };

    let mut reader = FieldReader::default();
    let occupancy = f64::from_bits(field!(min_occupancy).u64()?);
    let budget = Budget {
        max_registers: reader.read(field!(max_registers), Key::MaxRegisters, u32::MAX),
        max_shared: reader.read(field!(max_shared), Key::MaxShared, u32::MAX),
        max_spill: reader.read(field!(max_spill), Key::MaxSpill, u32::MAX),
        max_local: reader.read(field!(max_local), Key::MaxLocal, u32::MAX),
        min_blocks_per_sm: reader.read(field!(min_blocks_per_sm), Key::MinBlocksPerSm, u32::MAX),
        min_occupancy: (field!(has_min_occupancy).number(1)? != 0).then_some(occupancy),
    };
    let carveout = reader.read(field!(carveout), Key::Carveout, 100);
    let block = reader.shape(field!(block), Key::Block).unwrap_or([1; 3]);
    let cluster = reader.shape(field!(cluster), Key::Cluster);

    let mut key_errors = reader.key_errors;
    let archs = targets::choose(&field!(archs).text()?).unwrap_or_else(|fault| {
        key_errors.push(Problem::new(Key::Arch, fault));
        Targets::default()
    });
    if key_errors.is_empty() {
        key_errors.extend(check_declaration(&name, block.map(u64::from), &budget, &archs.required));
        key_errors.extend(cluster.and_then(|cluster| check_cluster(&name, cluster, &archs.required)));
    }
    let at = SourceLine { file: field!(file).text()?, line: field!(line).u32()? };
    let module = field!(module).text()?;
    let manifest = Manifest { name, module, at, block, budget, carveout, cluster, left_out: None, images: Vec::new() };
    let (key, origin) = (field!(key).number(16)?, field!(origin).u64()?);
    let (fma, fast_math) = (field!(fma).number(1)? != 0, field!(fast_math).number(1)? != 0);
    let (variants, is_tuned) = (field!(variants).number(1)? != 0, field!(tuned).number(1)? != 0);
    let uneven_barriers = match (field!(allow).text()?.is_empty(), field!(deny).text()?.is_empty()) {
        (false, _) => LintLevel::Allow,
        (true, true) => LintLevel::Warn,
        (true, false) => LintLevel::Deny,
    };
    Some((
        Instance {
            key,
            origin,
            function,
            manifest,
            cpu,
            archs,
            fma,
            fast_math,
            variants,
            is_tuned,
            uneven_barriers,
            key_errors,
        },
        entry,
    ))
}

/// Generic arguments without their modules: `::<a::b::C, f32>` becomes `::<C, f32>`.
fn without_module_paths(generics: &str) -> String {
    let is_path = |c: char| c.is_alphanumeric() || "_:{}#".contains(c);
    let last = |piece: &str| match piece.rsplit_once("::") {
        Some(("", _)) | None => piece.to_owned(),
        Some((_, last)) => last.to_owned(),
    };
    generics.split_inclusive(|c| !is_path(c)).map(last).collect()
}

/// Generic arguments of a length that a message can show, without their deepest levels: `::<A<B<…>>>`.
fn shortened(generics: &str) -> String {
    const MAX_LENGTH: usize = 120;
    let down_to = |limit: usize| {
        let (mut depth, mut text, mut previous) = (0, String::new(), ' ');
        for letter in generics.chars() {
            depth -= usize::from(letter == '>' && previous != '-' && depth > 0);
            text.extend((depth < limit).then_some(letter));
            depth += usize::from(letter == '<');
            text.extend((letter == '<' && depth == limit).then_some('…'));
            previous = letter;
        }
        text
    };
    let mut forms = [usize::MAX, 4, 3, 2].into_iter().map(down_to);
    forms.find(|form| form.len() <= MAX_LENGTH).unwrap_or_else(|| down_to(1))
}

#[derive(Default)]
struct FieldReader {
    key_errors: Vec<Problem>,
}

impl FieldReader {
    fn read(&mut self, field: Data, key: Key, max: u32) -> Option<u32> {
        let value = Some(field.u64()?.cast_signed()).filter(|&value| value != ABSENT)?;
        let fits = u32::try_from(value).ok().filter(|&value| value <= max);
        if fits.is_none() {
            self.key_errors.push(Problem::new(key, format!("`{key}` is {value}, but must be from 0 to {max}")));
        }
        fits
    }

    fn shape(&mut self, field: Data, key: Key) -> Option<[u32; 3]> {
        let [x, y, z] = [0, 8, 16].map(|offset| self.read(field.at(offset), key, u32::MAX));
        Some([x?, y?, z?])
    }
}
