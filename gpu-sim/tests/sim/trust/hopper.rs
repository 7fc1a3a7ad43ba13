//! The families of Hopper's tensor cores, copy engine and clusters.

use gpu_sim::{TensorElement, TensorMap};

use super::kernel::{Family, SCRATCH};

/// What one copy moves: 16 bytes for each thread.
const TILE_BYTES: u64 = 2048;

fn family(name: &'static str, prologue: &str) -> Family {
    let prologue = format!(
        ".shared .align 1024 .b8 tiles[35840]; .shared .align 8 .b64 barrier;
        .reg .b32 %tiles, %own, %block, %phase, %a<8>; .reg .b64 %left, %right, %map; .reg .pred %first;
        mov.u32 %block, %ctaid.x; mov.u32 %tiles, tiles; mov.u32 %phase, 1;
        mov.u32 %t0, %tid.x; setp.eq.u32 %first, %t0, 0; mad.lo.u32 %own, %t0, 16, %tiles;
        @%first mbarrier.init.shared.b64 [barrier], 1; fence.proxy.async; barrier.sync 0;
        {prologue}\n"
    );
    Family { is_specific: true, prologue, ..Family::new(name, 90) }
}

/// Gives each thread's 16 bytes at `address` as its result.
fn digest_of(load: &str, address: &str) -> String {
    format!("{load}.v2.b64 {{%d, %w}}, [{address}]; mad.lo.u64 %d, %w, 1000003, %d")
}

/// The first thread expects `bytes`, and runs `copy`. Then all wait.
fn loading(bytes: u64, copy: &str) -> String {
    format!(
        "@%first mbarrier.arrive.expect_tx.shared.b64 _, [barrier], {bytes}; {copy}; xor.b32 %phase, %phase, 1; \
         {{ AGAIN: mbarrier.try_wait.parity.shared.b64 %q, [barrier], %phase; @!%q bra AGAIN; }}"
    )
}

pub(super) fn products() -> Family {
    both_products().0
}

pub(super) fn byte_products() -> Family {
    both_products().1
}

/// Of wider numbers, and of numbers of one byte.
fn both_products() -> (Family, Family) {
    // Each pool fills 8 KiB, and one more KiB is there for a tile that starts late.
    let pools = ["H", "G", "F", "B"];
    let fill = |part: usize| {
        let (pool, word) = (pools[part / 4 % 4], |i: usize| (part + i * (1 + part % 2)) % 6);
        let words = [0, 1, 2, 3].map(|i| format!("%{pool}{}", word(i))).join(", ");
        format!("st.shared.v4.b32 [%own+{}], {{{words}}};\n", 2048 * part)
    };
    let prologue = String::from_iter((0..17).map(fill)) + "fence.proxy.async; barrier.sync 0;";
    // With bit 6 clear, each byte is a finite float.
    let finite = "and.b32 %a0, %u0, 0xbfbfbfbf; and.b32 %a1, %u1, 0xbfbfbfbf; not.b32 %a2, %u1; not.b32 %a3, %u0; \
        and.b32 %a2, %a2, 0xf7f7f7f7; and.b32 %a3, %a3, 0xf7f7f7f7; xor.b32 %a4, %a0, %a1; xor.b32 %a5, %a2, %a3;";
    let refill = "barrier.sync 0; st.shared.v4.b32 [%own], {%a0, %a1, %a4, %a1}; \
        st.shared.v4.b32 [%own+2048], {%a1, %a4, %a0, %a0}; st.shared.v4.b32 [%own+4096], {%a4, %a0, %a1, %a4}; \
        st.shared.v4.b32 [%own+6144], {%a0, %a4, %a4, %a1}; fence.proxy.async; barrier.sync 0;";
    let (mut family, bytes) =
        (family("products", &prologue), family("byte_products", &format!("{prologue} {finite} {refill}")));

    let descriptor = |register: &str, start: u64, swizzle: u64, first_line: u64| {
        let (leading, stride): (u64, u64) = if swizzle == 1 { (2048, 1024) } else { (1024, 512) };
        let fields = (leading / 16) << 16 | (stride / 16) << 32 | first_line << 49 | swizzle << 62;
        format!(
            "add.u32 %t0, %tiles, {start}; bfe.u32 %t0, %t0, 4, 14; cvt.u64.u32 {register}, %t0; or.b64 {register}, {register}, {fields:#x};"
        )
    };
    let product = |descriptors: &str, shape: &str, a: &str, flags: &str| {
        let (count, addend) = if shape[3..].starts_with(".f16") { (4, "H") } else { (8, "F") };
        let sums = Vec::from_iter((0..count).map(|i| format!("%a{i}")));
        let start =
            String::from_iter(sums.iter().enumerate().map(|(i, sum)| format!("mov.b32 {sum}, %{addend}{}; ", i % 6)));
        let fold = String::from_iter(sums.iter().map(|sum| format!("; mad.lo.u32 %r, %r, 1000003, {sum}")));
        format!(
            "{descriptors} {start}wgmma.fence.sync.aligned; wgmma.mma_async.sync.aligned.m64n16{shape} {{{}}}, {a}, %right, {flags}; \
             wgmma.commit_group.sync.aligned; wgmma.wait_group.sync.aligned 0{fold}",
            sums.join(", ")
        )
    };
    let both = |tile: u64, offset: u64, swizzle, first_line| {
        descriptor("%left", 8192 * tile + offset, swizzle, first_line)
            + &descriptor("%right", 8192 * tile + 2048 + offset, swizzle, first_line)
    };
    for swizzle in 0..4 {
        family = family
            .exact(&product(&both(0, 0, swizzle, 0), "k16.f32.f16.f16", "%left", "1, 1, 1, (0|1), (0|1)"))
            .exact(&product(&both(2, 0, swizzle, 0), "k8.f32.tf32.tf32", "%left", "1, 1, 1"))
            .exact(&product(&both(0, 128, swizzle, 0), "k16.f32.f16.f16", "%left", "1, 1, 1, 0, (0|1)"));
    }
    let floats = "(e4m3|e5m2).(e4m3|e5m2)";
    let mma = |start: &str, types: &str, [a, b, c]: [&str; 3]| {
        format!(
            "{start} mma.sync.aligned.{types} {{%a4, %a5, %a6, %a7}}, {{{a}}}, {{{b}}}, {{{c}}}; \
             mad.lo.u32 %r, %a4, 1000003, %a5; mad.lo.u32 %r, %r, 1000003, %a6; mad.lo.u32 %r, %r, 1000003, %a7"
        )
    };
    let (sums, words) = ("%F0, %F1, %F2, %F3", "%i0, %i1, %i2, %i3");
    let bytes = bytes
        .exact(&product(&both(0, 0, 2, 0), &format!("k32.f32.{floats}"), "%left", "(0|1), 1, 1"))
        .exact(&product(&both(0, 0, 2, 0), "k32.f16.e4m3.e4m3", "%left", "(0|1), 1, 1"))
        .exact(&product(&both(1, 0, 1, 0), &format!("k32.f32.{floats}"), "%left", "1, (1|-1), 1"))
        .exact(&product(&both(0, 0, 2, 0), "k32.f32.e4m3.e4m3", "{%u0, %u1, %i2, %i3}", "1, 1, 1"))
        .exact(&product(&both(1, 0, 1, 0), "k32(|.satfinite).s32.(s8|u8).(s8|u8)", "%left", "(0|1)"))
        .exact(&product(&both(2, 0, 3, 0), "k32.s32.s8.s8", "{%u0, %u1, %i2, %i3}", "1"))
        .exact(&mma(finite, &format!("m16n8k32.row.col.f32.{floats}.f32"), ["%a0, %a1, %a4, %a0", "%a1, %a4", sums]))
        .exact(&mma(finite, "m16n8k32.row.col.f32.e4m3.e4m3.f32", ["%a0, %a2, %a3, %a5", "%a5, %a2", sums]))
        .exact(&mma(
            "",
            "m16n8k32.row.col(|.satfinite).s32.(s8|u8).(s8|u8).s32",
            ["%u0, %u1, %F0, %i5", "%H0, %u0", words],
        ))
        .exact(&mma("", "m16n8k16.row.col.s32.(s8|u8).s8.s32", ["%u0, %u1", "%H0", words]));
    let family = family
        .exact(&product(&both(1, 96, 1, 0), "k16.f32.bf16.bf16", "%left", "(0|1), (1|-1), (1|-1), 0, 0"))
        .exact(&product(&both(1, 384, 1, 3), "k16.f32.bf16.bf16", "%left", "1, 1, 1, 0, (0|1)"))
        .exact(&product(&both(1, 128, 2, 1), "k16.f32.bf16.bf16", "%left", "1, 1, 1, 0, 0"))
        .exact(&product(&both(3, 0, 1, 0), "k16.f32.(bf16.bf16|f16.f16)", "%left", "(0|1), 1, 1, 0, 0"))
        .exact(&product(&both(0, 0, 2, 0), "k16.f16.f16.f16", "%left", "(0|1), 1, 1, 0, 0"))
        .exact(&product(&both(0, 0, 1, 0), "k16.f32.f16.f16", "{%H0, %H1, %H2, %H3}", "1, (1|-1), 1, (0|1)"))
        .exact(&product(&both(2, 0, 1, 0), "k8.f32.tf32.tf32", "{%F0, %F1, %u0, %u1}", "1, 1, 1"))
        .exact(&format!(
            "bar.warp.sync -1; stmatrix.sync.aligned.m8n8(|.trans).shared.(x4.b16 [%shared], {{%i0, %i1, %i2, %i3}}|x2.b16 [%shared], {{%i4, %i5}}|x1.b16 [%shared], {{%F0}}); bar.warp.sync -1; {}",
            digest_of("ld.shared", "%shared")
        ));
    (family, bytes)
}

fn tensor(element: TensorElement, address: u64, size: &[u32], strides: &[u64], tile: &[u16], swizzle: u8) -> TensorMap {
    TensorMap { address, element, size: size.into(), strides: strides.into(), tile: tile.into(), swizzle }
}

/// Tensors of the operands, each with its coordinates: `%t1` and `%t2` run from before it to past it.
fn sources() -> [(TensorMap, &'static str); 7] {
    use TensorElement::*;
    const FLOATS: u64 = 600 << 10;
    [
        (tensor(U16, FLOATS, &[101, 30], &[2, 416], &[64, 16], 128), "%t1, %t2"),
        (tensor(U32, FLOATS, &[150, 40], &[4, 1024], &[16, 32], 64), "%t1, %t2"),
        (tensor(U8, FLOATS, &[99, 20, 3], &[1, 112, 4096], &[32, 32, 2], 32), "%t1, %t2, 2"),
        (tensor(U64, FLOATS, &[130, 9, 5, 4], &[8, 8192, 1056, 160], &[8, 4, 4, 2], 0), "%t1, 6, %t2, -1"),
        (tensor(U32, FLOATS, &[64, 33, 2, 2, 3], &[4, 256, 16, 32, 9600], &[32, 4, 1, 2, 2], 128), "%t1, %t2, 1, 0, 1"),
        (tensor(U64, FLOATS, &[301], &[8], &[256], 0), "%t1"),
        (tensor(U16, FLOATS, &[200, 64], &[2, 400], &[8, 128], 0), "%t1, %t2"),
    ]
}

fn tensor_load(index: usize, coordinates: &str, to: &str, multicast: Option<u16>) -> String {
    let (rank, modifier) = (coordinates.split(',').count(), multicast.map_or("", |_| ".multicast::cluster"));
    let mask = multicast.map(|mask| format!(", {mask}")).unwrap_or_default();
    format!(
        "mad.lo.s32 %t1, %block, 16, -48; mad.lo.s32 %t2, %block, 3, -7; add.u64 %map, %maps, {}; \
         @%first cp.async.bulk.tensor.{rank}d.shared::cluster.global.mbarrier::complete_tx::bytes{modifier} [{to}], [%map, {{{coordinates}}}], [barrier]{mask}",
        128 * index
    )
}

pub(super) fn copies() -> Family {
    use TensorElement::*;
    let mut family = family("copies", "");
    for (index, (map, coordinates)) in sources().into_iter().enumerate() {
        family.tensors.push(map);
        // A swizzle follows the address, not the tile.
        for offset in [0, 384] {
            let load = loading(TILE_BYTES, &tensor_load(index, coordinates, &format!("%tiles+{offset}"), None));
            family =
                family.exact(&format!("barrier.sync 0; {load} {}", digest_of("ld.shared", &format!("%own+{offset}"))));
        }
    }

    // Each block stores to the 16 rows of 128 bytes that its threads have at `%global`.
    let storing = |pool: &str, copy: &str| {
        let (count, bits) = if matches!(pool, "x" | "g") { (2, 64) } else { (4, 32) };
        let [old, new] =
            [0, 2].map(|first| Vec::from_iter((first..first + count).map(|i| format!("%{pool}{i}"))).join(", "));
        format!(
            "barrier.sync 0; st.global.v{count}.b{bits} [%global], {{{old}}}; st.shared.v{count}.b{bits} [%own], {{{new}}}; \
             fence.proxy.async; barrier.sync 0; mul.lo.u32 %t2, %block, 16; {copy}; \
             cp.async.bulk.commit_group; cp.async.bulk.wait_group 0; barrier.sync 0; {}",
            digest_of("ld.global.cg", "%global")
        )
    };
    let stores = [
        (U16, 2, 128, "i", "async.bulk.tensor.2d.global.shared::cta", 0),
        (U32, 4, 64, "i", "async.bulk.tensor.2d.global.shared::cta", 20),
        (U8, 1, 32, "i", "async.bulk.tensor.2d.global.shared::cta", 64),
        (F32, 4, 128, "f", "reduce.async.bulk.tensor.2d.global.shared::cta.add", 0),
        (Bf16, 2, 128, "B", "reduce.async.bulk.tensor.2d.global.shared::cta.(add|min|max)", 0),
        (F16, 2, 128, "E", "reduce.async.bulk.tensor.2d.global.shared::cta.(add|min|max)", 0),
        (I32, 4, 128, "i", "reduce.async.bulk.tensor.2d.global.shared::cta.(add|min|max)", 0),
    ];
    for (element, bytes, swizzle, pool, instruction, column) in stores {
        let (size, tile) = ([112 / bytes, 250], [u16::from(swizzle) / bytes as u16, 16]);
        let copy = format!(
            "add.u64 %map, %maps, {}; @%first cp.{instruction}.bulk_group [%map, {{{column}, %t2}}], [%tiles]",
            128 * family.tensors.len()
        );
        family.tensors.push(tensor(element, SCRATCH as u64, &size, &[bytes.into(), 128], &tile, swizzle));
        family = family.exact(&storing(pool, &copy));
    }
    let reduce = |operation: &str| {
        format!("@%first cp.reduce.async.bulk.global.shared::cta.bulk_group.{operation} [%global], [%tiles], 2032")
    };
    let load =
        "@%first cp.async.bulk.shared::cluster.global.mbarrier::complete_tx::bytes [%tiles], [%input], 2048, [barrier]";
    family
        .exact(&storing("i", "@%first cp.async.bulk.global.shared::cta.bulk_group [%global], [%tiles], 2032"))
        .exact(&storing("i", &reduce("(add.u32|min.s32|max.u32|inc.u32|dec.u32|and.b32|or.b32|xor.b32)")))
        .exact(&storing("x", &reduce("(add.u64|min.s64|max.u64)")))
        .exact(&storing("f", &reduce("add.f32")))
        .exact(&storing("g", &reduce("add.f64")))
        .exact(&storing("E", &reduce("(add.noftz|min|max).f16")))
        .exact(&storing("B", &reduce("(add.noftz|min|max).bf16")))
        .exact(&format!("fence.proxy.async; barrier.sync 0; {} {}", loading(TILE_BYTES, load), digest_of("ld.shared", "%own")))
        .exact(
            "mbarrier.init.shared.b64 [%shared], 9; mbarrier.arrive.noComplete.shared.b64 %w, [%shared], 3; mbarrier.arrive.noComplete.shared.b64 %w, [%shared], 2; mbarrier.pending_count.b64 %r, %w; mbarrier.inval.shared.b64 [%shared]
            mbarrier.init.shared.b64 [%shared], 2; mbarrier.arrive.shared.b64 %w, [%shared]; @%c0 mbarrier.(arrive|arrive_drop).shared.b64 _, [%shared]; mbarrier.test_wait.shared.b64 %p, [%shared], %w; mbarrier.arrive.shared.b64 _, [%shared]; mbarrier.test_wait.parity.shared.b64 %q, [%shared], 1; mbarrier.inval.shared.b64 [%shared]
            mbarrier.init.shared.b64 [%shared], 1; mbarrier.expect_tx.relaxed.cta.shared.b64 [%shared], 48; mbarrier.arrive.expect_tx.shared.b64 _, [%shared], 16; selp.b32 %t0, 64, 16, %c0; mbarrier.complete_tx.relaxed.cta.shared.b64 [%shared], %t0; mbarrier.test_wait.parity.shared.b64 %p, [%shared], 0; mbarrier.inval.shared.b64 [%shared]",
        )
}

pub(super) fn clusters() -> Family {
    const SYNC: &str = "barrier.cluster.arrive; barrier.cluster.wait";
    let prologue = ".reg .b32 %rank, %next, %there; mov.u32 %rank, %cluster_ctarank; add.u32 %next, %rank, 1; and.b32 %next, %next, 3;
        mapa.shared::cluster.u32 %there, %shared, %next; .reg .pred %leads; setp.eq.u32 %leads, %rank, 1;";
    let [(map, coordinates), ..] = sources();
    let multicast =
        tensor_load(0, coordinates, "%tiles", Some(0b1111)).replace("@%first", "and.pred %p, %first, %leads; @%p");
    let pass_on = "mapa.shared::cluster.u32 %t0, %tiles, %next; mapa.shared::cluster.u32 %t1, barrier, %next; \
        @%first cp.async.bulk.shared::cluster.shared::cta.mbarrier::complete_tx::bytes [%t0], [%shared], 2048, [%t1]";
    let written = format!("st.shared.v4.b32 [%shared], {{%i0, %i1, %i2, %i3}}; fence.proxy.async; {SYNC}");
    let tile = digest_of("ld.shared", "%own");
    Family { cluster: Some(4), tensors: vec![map], ..family("clusters", prologue) }.exact(&format!(
        "mov.u32 %r, %(cluster_ctarank|cluster_nctarank|clusterid.x|nclusterid.x|cluster_ctaid.x|cluster_nctaid.x)
        getctarank.shared::cluster.u32 %r, (%there|%shared)
        {written}; ld.shared::cluster.b64 %d, [%there+8]; {SYNC}
        {written}; atom.shared::cluster.add.u32 %t0, [%there], %i4; {SYNC}; ld.shared.b32 %r, [%shared]; {SYNC}
        {written}; cvt.u64.u32 %w, %shared; cvta.shared.u64 %w, %w; mapa.u64 %w, %w, (%next|%rank); isspacep.shared %p, %w; isspacep.shared::cluster %q, %w; ld.b32 %r, [%w+4]; {SYNC}
        {} {tile}; {SYNC}
        {written}; {} {tile}; {SYNC}",
        loading(TILE_BYTES, &multicast),
        loading(TILE_BYTES, pass_on),
    ))
}
