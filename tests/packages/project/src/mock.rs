//! Stand-ins for NVIDIA's driver, to put on a child process's library path.

use crate::Outcome;
use std::path::{Path, PathBuf};
use std::{fs, process::Command};

/// What answers through a pointer on the way to an open device. The GPU is an Orin without memory pools.
const ANSWERS: [(&str, &str); 13] = [
    ("cuDeviceGetCount", "(int *count) { *count = 1;"),
    ("cuDeviceGet", "(int *device) { *device = 0;"),
    ("cuDeviceGetName", "(char *name) { strcpy(name, \"Mock\");"),
    ("cuDeviceGetAttribute", "(int *value, int key) { *value = key == 75 ? 8 : key == 76 ? 7 : key == 115 ? 0 : 1024;"),
    ("cuDeviceTotalMem_v2", "(long *bytes) { *bytes = 1 << 30;"),
    ("cuDevicePrimaryCtxRetain", "(long *context) { *context = 8;"),
    ("cuCtxGetCurrent", "(long *context) { *context = 8;"),
    ("cuCtxGetLimit", "(long *limit) { *limit = 1024;"),
    ("cuStreamCreate", "(void **stream) { *stream = malloc(1);"),
    ("cuEventCreate", "(void **event) { *event = malloc(1);"),
    ("cuMemAlloc_v2", "(void **memory, long bytes) { *memory = calloc(bytes, 1);"),
    ("cuMemHostAlloc", "(void **memory, long bytes) { *memory = calloc(bytes, 1);"),
    ("cuGetErrorName", "(int status, char **name) { *name = \"CUDA_ERROR_MOCK\";"),
];

/// The C source of a driver of that `version`, such as 13000, whose `functions` all succeed.
pub fn driver(version: u32, functions: &[&str]) -> String {
    let own = format!("(int *version) {{ *version = {version};");
    let answers = || ANSWERS.into_iter().chain([("cuDriverGetVersion", &*own), ("cuGetErrorString", ANSWERS[12].1)]);
    let define = |name: &&str| {
        let start = answers().find(|(answering, _)| answering == name).map_or("() {", |(_, start)| start);
        format!("int {name}{start} return 0; }}\n")
    };
    format!("#include <stdlib.h>\n#include <string.h>\n{}", String::from_iter(functions.iter().map(define)))
}

/// The C source of a toolkit's stub, whose `functions` all say that it is one.
pub fn stub(functions: &[&str]) -> String {
    functions.iter().map(|name| format!("int {name}() {{ return 34; }}\n")).collect()
}

/// Compiles `source` to the only library in `folder`, and returns the folder. Like a stub, it has the driver's soname.
pub fn library(folder: impl AsRef<Path>, file: &str, source: &str) -> PathBuf {
    let folder = folder.as_ref();
    let _ = fs::remove_dir_all(folder);
    fs::create_dir_all(folder).unwrap();
    fs::write(folder.join("mock.c"), source).unwrap();
    let flags = ["-shared", "-fPIC", "-Wl,-soname,libcuda.so.1", "mock.c", "-o", file];
    Outcome::of(Command::new("cc").args(flags).current_dir(folder)).success();
    folder.into()
}
