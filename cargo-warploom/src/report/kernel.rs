//! The kernels of a build, each under a name of its own.

use gpu_abi::listing::{Identity, Listed};
use gpu_abi::manifest::{Image, Manifest};
use gpu_model::{Arch, Resources};
use serde::Serialize;

pub(super) struct Kernel {
    /// Its module and name. Kernels of the same name in one module are numbered: `app::step#2`.
    pub(super) path: String,
    pub(super) manifest: Manifest,
    pub(super) identity: Identity,
}

/// One kernel on one architecture.
#[derive(Clone, Copy)]
pub(super) struct Row<'a> {
    pub(super) kernel: &'a Kernel,
    pub(super) image: &'a Image,
    /// `None` if it was built without ptxas.
    pub(super) resources: Option<Resources>,
}

/// How much more a kernel can use before it loses a block or breaks its budget.
#[derive(Clone, Copy, Serialize)]
pub(super) struct Headroom {
    pub(super) registers: u32,
    pub(super) shared: u32,
}

/// Sorts and names the kernels. One that several targets hold, as a library and its tests do, appears once.
pub(super) fn collect(mut listed: Vec<Listed>) -> Vec<Kernel> {
    fn key(Listed { manifest, identity }: &Listed) -> impl Ord + use<> {
        let figures = |image: &Image| image.assembled.as_ref().map(|made| made.resources.to_string());
        let figures: Vec<_> = manifest.images.iter().map(|image| (image.arch, figures(image))).collect();
        let Manifest { module, name, at, .. } = manifest;
        (module.clone(), name.clone(), at.file.clone(), at.line, identity.instance.clone(), figures)
    }
    listed.sort_by_cached_key(key);
    listed.dedup_by_key(|listed| key(listed));

    let (mut previous, mut number) = (String::new(), 0);
    let name = |Listed { manifest, identity }| {
        let path = format!("{}::{}", manifest.module, manifest.name);
        number = if path == previous { number + 1 } else { 1 };
        previous.clone_from(&path);
        Kernel { path: if number == 1 { path } else { format!("{path}#{number}") }, manifest, identity }
    };
    listed.into_iter().map(name).collect()
}

pub(super) fn rows(kernels: &[Kernel]) -> impl Iterator<Item = Row<'_>> {
    kernels.iter().flat_map(Kernel::rows)
}

/// The kernels that `name` may mean. It may leave out the leading modules, and the generic arguments.
pub(super) fn named<'a>(kernels: &'a [Kernel], name: &str) -> Vec<&'a Kernel> {
    let plain = |text: &str| format!("::{}", text.replace(' ', "").replace("::<", "<"));
    let name = plain(name);
    let without_generics = |path: &str| path.split(['<', '#']).next().unwrap_or(path).ends_with(&name);
    let tests: [&dyn Fn(&str) -> bool; 3] = [&|path| path == name, &|path| path.ends_with(&name), &without_generics];
    let matching = |test: &dyn Fn(&str) -> bool| kernels.iter().filter(|kernel| test(&plain(&kernel.path))).collect();
    tests.into_iter().map(matching).find(|found: &Vec<_>| !found.is_empty()).unwrap_or_default()
}

impl Kernel {
    /// Its code for the newest architecture, leaving out those that an optimised build adds to the default ones.
    pub(crate) fn newest_image(&self) -> Option<&Image> {
        let images = &self.manifest.images;
        let required = || images.iter().filter(|image| !Arch::OPTIONAL.contains(&image.arch));
        if required().map(|image| image.arch).eq(Arch::DEFAULT) { required().next_back() } else { images.last() }
    }

    pub(super) fn rows(&self) -> impl Iterator<Item = Row<'_>> {
        let resources = |image: &Image| image.assembled.as_ref().map(|assembled| assembled.resources);
        self.manifest.images.iter().map(move |image| Row { kernel: self, image, resources: resources(image) })
    }

    /// `256`, or `32x8`.
    pub(super) fn shape(&self) -> String {
        match self.manifest.block {
            [x, 1, 1] => x.to_string(),
            [x, y, 1] => format!("{x}x{y}"),
            [x, y, z] => format!("{x}x{y}x{z}"),
        }
    }
}

impl Row<'_> {
    pub(super) fn shared(&self) -> u32 {
        self.resources.map_or(self.image.shared.total, |resources| resources.shared)
    }

    pub(super) fn constant(&self) -> u32 {
        self.image.constants.iter().map(|constant| constant.variable.bytes).sum()
    }

    pub(super) fn headroom(&self) -> Option<Headroom> {
        let (resources, budget) = (self.resources?, &self.kernel.manifest.budget);
        let blocks = resources.occupancy().blocks_per_sm.max(1);
        let left = |fitting: Option<u32>, declared: Option<u32>, used| {
            fitting.unwrap_or(0).min(declared.unwrap_or(u32::MAX)).saturating_sub(used)
        };
        Some(Headroom {
            registers: left(resources.most_registers_for(blocks), budget.max_registers, resources.registers),
            shared: left(resources.most_shared_for(blocks), budget.max_shared, resources.shared),
        })
    }
}
