//! Runs the legalise stage on IR as rustc writes it for aarch64, which needs no toolchain for that CPU.

use super::{legalise, with_kernel};
use crate::{config::Options, conventions::ENTRY};

/// The legal IR of a kernel with this `body`, or the error. `%at` points to memory that stays.
fn legalised(body: &str) -> Result<String, String> {
    let text = format!(
        r#"target triple = "aarch64-unknown-linux-gnu"
        define void @{ENTRY}() "branch-target-enforcement" "sign-return-address"="non-leaf"
                "target-cpu"="neoverse-v2" "target-features"="+v8a,+outline-atomics,+sve" {{
            %at = inttoptr i64 256 to ptr
            {body}
            ret void
        }}"#
    );
    let legal = with_kernel(&text, Options::default(), |kernel| legalise(kernel).map(|()| kernel.module.text()));
    legal.flatten().map_err(|problem| problem.message)
}

#[test]
fn nothing_of_arm_is_left() {
    let body = r#"call void @llvm.aarch64.isb(i32 15)
        %lanes = load <4 x float>, ptr %at
        %least = call float @llvm.aarch64.neon.fminnmv.f32.v4f32(<4 x float> %lanes)
        %half = call i16 asm "fcvt ${0:h}, ${1:s}", "=&w,w"(float %least)
        store i16 %half, ptr %at"#;
    let legal = legalised(body).unwrap();
    assert!(legal.contains("@llvm.minimumnum.f32") && legal.contains("fptrunc float"), "{legal}");
    for gone in ["aarch64", " asm ", "neoverse", "outline-atomics", "branch-target", "sign-return"] {
        assert!(!legal.contains(gone), "{gone}: {legal}");
    }
}

#[test]
fn what_a_gpu_lacks_is_refused_by_name() {
    let estimate = "%x = load float, ptr %at
        %y = call float @llvm.aarch64.neon.frecpe.f32(float %x)
        store float %y, ptr %at";
    let cases = [
        (estimate, "reaches Arm code (`neon.frecpe.f32`), which a GPU cannot run"),
        (r#"call void asm sideeffect "dmb ish", ""()"#, "reaches Arm assembly, which a GPU cannot run"),
        ("store <vscale x 4 x i32> zeroinitializer, ptr %at", "reaches Arm code (SVE), which a GPU cannot run"),
        ("atomicrmw add ptr %at, i128 1 monotonic", "uses an atomic of more than 64 bits"),
    ];
    for (body, expected) in cases {
        let message = legalised(body).unwrap_err();
        assert!(message.starts_with(&format!("kernel `test` {expected}")), "{message}");
    }
}
