use warploom::{Mbarrier, cp_async, pipeline::*, prelude::*, wgmma};

#[kernel(arch = ["sm_75", "sm_80"])]
fn copies_before_ampere() {
    cp_async::commit();
}

#[kernel(arch = "sm_80")]
fn waits_before_hopper() {
    #[shared]
    let barrier: Mbarrier;

    barrier.wait(0);
}

#[kernel(block = 128, arch = "sm_90")]
unsafe fn forgets_the_a() {
    unsafe { wgmma::commit() };
}

#[kernel(block = 256, arch = "sm_90")]
fn nests_pipelines() {
    type Words = Pipeline<Ring<[u32; 4], 2>>;
    Words::run(|_| Words::run(|_| (), |_, _| ()), |_, _| ())
}

fn main() {}
