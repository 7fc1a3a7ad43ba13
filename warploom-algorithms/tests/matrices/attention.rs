use crate::{Layout, Tensor, device};
use fastrand::Rng;
use warploom::{Device, ErrorKind, Result, bf16};
use warploom_algorithms::attention;

const BY_HEAD: Layout<4> = Layout::aligned([0, 1, 2, 3]);
const BY_POSITION: Layout<4> = Layout::aligned([0, 2, 1, 3]);

#[derive(Clone, Copy, Debug)]
struct Case {
    /// Of the queries.
    shape: [usize; 4],
    key_heads: usize,
    keys: usize,
    is_causal: bool,
    scale: Option<f32>,
    layout: Layout<4>,
    is_portable: bool,
}

const PLAIN: Case = Case {
    shape: [1, 1, 140, 64],
    key_heads: 1,
    keys: 300,
    is_causal: false,
    scale: None,
    layout: BY_HEAD,
    is_portable: false,
};

fn uniform(rng: &mut Rng) -> bf16 {
    bf16::from_f32(2.0 * rng.f32() - 1.0)
}

fn check(gpu: &Device, case: Case) -> Result<()> {
    let Case { shape: shape @ [batches, heads, len, size], key_heads, layout, .. } = case;
    let key_shape = [batches, key_heads, case.keys, size];
    let (queries, mut out) = (Tensor::new(gpu, shape, layout, uniform)?, Tensor::new(gpu, shape, layout, uniform)?);
    let (keys, values) =
        (Tensor::new(gpu, key_shape, layout, uniform)?, Tensor::new(gpu, key_shape, BY_HEAD, uniform)?);
    let call = attention(queries.view()?, keys.view()?, values.view()?);
    let call = case.scale.map_or(call, |scale| call.scale(scale));
    let call = if case.is_causal { call.causal() } else { call };
    if case.is_portable { call.portable() } else { call }.collect_into(gpu, out.view_mut()?)?;

    let scale = case.scale.map_or((size as f64).sqrt().recip(), f64::from);
    let last = std::cell::RefCell::new(([usize::MAX; 3], Vec::new()));
    // The weights and the result are each rounded to eight bits, and no value is beyond 1.
    out.assert_is(1.0 / 200.0, &format!("{case:?}"), |[batch, head, position, element]| {
        let (key_head, (row, weights)) = (head / (heads / key_heads), &mut *last.borrow_mut());
        if std::mem::replace(row, [batch, head, position]) != [batch, head, position] {
            let product = |key, d| queries.at([batch, head, position, d]) * keys.at([batch, key_head, key, d]);
            let seen = if case.is_causal { case.keys - len + position + 1 } else { case.keys };
            *weights =
                Vec::from_iter((0..seen).map(|key| (scale * (0..size).map(|d| product(key, d)).sum::<f64>()).exp()));
        }
        let weighted =
            weights.iter().enumerate().map(|(key, weight)| weight * values.at([batch, key_head, key, element]));
        weighted.sum::<f64>() / weights.iter().sum::<f64>()
    })
}

fn check_both(case: Case) -> Result<()> {
    [false, true].into_iter().try_for_each(|is_portable| check(&device()?, Case { is_portable, ..case }))
}

#[test]
fn lengths_and_head_sizes_need_not_be_whole_tiles() -> Result<()> {
    for ([len, keys], size) in [([140, 300], 128), ([200, 129], 64), ([1, 1], 8), ([3, 70], 80), ([0, 0], 64)] {
        check_both(Case { shape: [1, 1, len, size], keys, ..PLAIN })?;
    }
    Ok(())
}

#[test]
fn causal_queries_are_the_last_positions() -> Result<()> {
    for ([len, keys], size) in [([270, 270], 128), ([400, 400], 40), ([130, 301], 64), ([1, 260], 128)] {
        check_both(Case { shape: [1, 1, len, size], keys, is_causal: true, ..PLAIN })?;
    }
    Ok(())
}

#[test]
fn grouped_heads_in_batches_may_lie_by_position() -> Result<()> {
    let case = Case { key_heads: 2, is_causal: true, layout: BY_POSITION, ..PLAIN };
    check_both(Case { shape: [3, 6, 20, 32], keys: 40, ..case })?;
    if !device()?.is_simulator() {
        // Several tasks for each block, in more than one section.
        check_both(Case { shape: [41, 4, 500, 128], keys: 600, ..case })?;
        check_both(Case { shape: [9, 8, 700, 64], keys: 900, is_causal: false, ..case })?;
    }
    Ok(())
}

/// The scores spread over ±100, so a row's maximum keeps outgrowing its shift.
#[test]
fn large_scores_do_not_overflow() -> Result<()> {
    check_both(Case { shape: [1, 1, 70, 64], keys: 600, scale: Some(10.0), ..PLAIN })
}

/// All scores are equal, and so large that scaling one rounds it by hundreds.
#[test]
fn huge_scores_give_the_mean_of_the_values() -> Result<()> {
    let gpu = device()?;
    let (huge, shape) = (gpu.upload(&[bf16::from_f32(24576.0); 256 * 128])?, [1, 1, 256, 128]);
    let values = gpu.upload(&[[bf16::ONE; 128 * 128], [bf16::ZERO; 128 * 128]].concat())?;
    let call = attention(huge.view(shape)?.slice(2, ..1)?, huge.view(shape)?, values.view(shape)?);
    for call in [call, call.portable()] {
        assert_eq!(call.collect()?.to_vec()?, [bf16::from_f32(0.5); 128]);
    }
    Ok(())
}

#[test]
fn a_refusal_states_the_rule() -> Result<()> {
    let gpu = device()?;
    let zeros = gpu.zeros::<bf16>(4096)?;
    let view = |shape: [usize; 4]| zeros[..shape.iter().product::<usize>()].view(shape);
    let call = |queries, keys| warploom::Result::Ok(attention(view(queries)?, view(keys)?, view(keys)?));
    let unaligned = zeros[1..][..32].view([1, 1, 4, 8])?;
    let by_columns = view([1, 1, 8, 4])?.permute([0, 1, 3, 2])?;
    for (call, told) in [
        (call([1, 1, 4, 12], [1, 1, 4, 12])?, "a multiple of 8 elements, up to 128"),
        (call([1, 1, 4, 256], [1, 1, 4, 256])?, "a multiple of 8 elements, up to 128"),
        (call([2, 1, 4, 8], [1, 1, 4, 8])?, "as many batches"),
        (call([1, 3, 4, 8], [1, 2, 4, 8])?, "the keys' heads must divide"),
        (call([1, 1, 4, 8], [1, 1, 0, 8])?, "would see no key"),
        (call([1, 1, 4, 8], [1, 1, 3, 8])?.causal(), "would see no key"),
        (call([1, 1, 4, 8], [1, 1, 4, 8])?.scale(-1.0), "must be positive"),
        (
            attention(view([1, 1, 4, 8])?, view([1, 1, 4, 8])?, view([1, 1, 5, 8])?),
            "the values must have the keys' shape",
        ),
        (attention(view([1, 1, 4, 8])?, unaligned, view([1, 1, 4, 8])?), "`keys` must start at a multiple"),
        (attention(view([1, 1, 4, 8])?, by_columns, view([1, 1, 4, 8])?), "`keys` has the strides"),
    ] {
        let error = call.collect().unwrap_err();
        assert!(error.kind() == ErrorKind::InvalidInput && error.to_string().contains(told), "{error}");
    }
    Ok(())
}
