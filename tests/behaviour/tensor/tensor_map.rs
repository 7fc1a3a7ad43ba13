//! The rules of a tensor map, which are the same on every device.

use crate::device;
use warploom::{ErrorKind, Result, TensorMap, TensorMapMut, Tile};

#[test]
fn a_bad_tensor_is_an_error_that_states_the_rule() -> Result<()> {
    let values = device().zeros::<f32>(1024)?;
    let map =
        |start: usize, size, strides| TensorMap::<Tile<f32, 8, 32>>::with_strides(&values[start..], size, strides);
    map(0, [32, 32], [32, 1])?;
    map(4, [32, 28], [32, 1])?;
    for (error, told) in [
        (map(0, [0, 32], [32, 1]), "each axis must have 1 to 2147483648 elements"),
        (map(0, [usize::MAX, 4], [4, 1]), "each axis must have 1 to 2147483648 elements"),
        (map(0, [8, 8], [32, 2]), "the last must be 1"),
        (map(0, [8, 30], [30, 1]), "a multiple of 4 (16 bytes)"),
        (map(0, [1, 8], [usize::MAX, 1]), "under 2^40 bytes"),
        (map(4, [32, 29], [32, 1]), "it reaches 1021 elements, and the span has 1020"),
        (map(1, [8, 32], [32, 1]), "is 4 past one"),
        (TensorMap::new(&values, [1 << 31; 2]), "the span has 1024"),
    ] {
        let error = error.unwrap_err();
        assert!(error.kind() == ErrorKind::InvalidInput && error.message().contains(told), "{error}");
    }
    Ok(())
}

/// The hardware would write zeros up to the next 16 bytes, which here are another span's.
#[test]
fn a_destinations_rows_must_be_whole_chunks() -> Result<()> {
    let mut values = device().zeros::<f32>(64)?;
    TensorMapMut::<Tile<f32, 8, 32>>::with_strides(&mut values, [2, 28], [32, 1])?;
    let error = TensorMapMut::<Tile<f32, 8, 32>>::with_strides(&mut values[..61], [2, 29], [32, 1]).unwrap_err();
    assert!(error.message().contains("rows must be a multiple of 4 long"), "{error}");
    Ok(())
}
