//! Lists the instances that a [`Tuner`](crate::Tuner) chooses among.

/// The [`Instances`](crate::Instances) of a generic kernel, for a [`Tuner`](crate::Tuner).
///
/// It declares some constants, and lists their values for each instance. The closure is compiled once for each, and
/// queues that instance's work on the queue that it is given.
///
/// ```
/// use warploom::{Tuner, instances, prelude::*};
///
/// #[kernel(block = THREADS, tuned = true)]
/// fn double<const THREADS: usize, const EACH: usize>(values: &[Slot<u32>]) {
///     let first = block::index().x * THREADS * EACH + thread::index().x;
///     for value in (0..EACH).filter_map(|k| values.get(first + k * THREADS)) {
///         value.update(|value| 2 * value);
///     }
/// }
///
/// static TUNER: Tuner = Tuner::new();
///
/// let gpu = Device::open()?;
/// let mut values = gpu.upload(&[1; 5000])?;
/// let len = values.len();
/// let all = instances!((THREADS: usize, EACH: usize) in [(128, 1), (256, 4), (512, 8)], |queue| {
///     double::launch::<THREADS, EACH>(queue, Grid::blocks(len.div_ceil(THREADS * EACH)), &mut values)
/// });
/// println!("the fastest is {}", TUNER.run(&gpu, len, all)?);
/// assert_eq!(values.to_vec()?, [2; 5000]);
/// # Ok::<(), warploom::Error>(())
/// ```
#[macro_export]
macro_rules! instances {
    ($constants:tt in [$($values:tt),+ $(,)?], |$queue:ident| $launch:expr $(,)?) => {
        $crate::Instances::new(&[$(::core::stringify!($values)),+], |index, queue| {
            let ($queue, mut indices) = (&queue, 0..);
            $(if indices.next() == ::core::option::Option::Some(index) {
                $crate::instances!(@constants $constants $values);
                return $launch;
            })+
            ::core::result::Result::Ok(())
        })
    };
    (@constants ($($name:ident: $ty:ty),+ $(,)?) ($($value:expr),+ $(,)?)) => {
        $(const $name: $ty = $value;)+
    };
    (@constants ($name:ident: $ty:ty) $value:expr) => {
        const $name: $ty = $value;
    };
}
