//! Division by a number that the host knows, in three instructions. A small product's first copy waits for these.

#[derive(Clone, Copy)]
pub(super) struct Divisor {
    value: u32,
    /// `⌊2^(31 + shift) ÷ value⌋ + 1`, whose excess is too small to change the quotient of a number below 2³¹.
    multiplier: u32,
    shift: u32,
}

impl Divisor {
    /// `value` is from 1 to 2³¹.
    pub(super) fn new(value: u32) -> Divisor {
        let shift = value.next_power_of_two().ilog2();
        Divisor { value, multiplier: ((1u64 << (31 + shift)) / u64::from(value) + 1) as u32, shift }
    }

    #[inline(always)]
    pub(super) fn get(self) -> u32 {
        self.value
    }

    /// The quotient and the remainder of `number`, which is below 2³¹.
    #[inline(always)]
    pub(super) fn divide(self, number: u32) -> (u32, u32) {
        let high = (u64::from(2 * number) * u64::from(self.multiplier)) >> 32;
        let quotient = high as u32 >> (self.shift % 32);
        (quotient, number - quotient * self.value)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn it_agrees_with_division() {
        let mut random = fastrand::Rng::with_seed(1);
        let near_powers = (0..=31).flat_map(|power| [(1u32 << power) - 1, 1 << power, (1 << power) + 1]);
        let others = Vec::from_iter((0..1000).map(|_| random.u32(..) >> random.u32(1..32)));
        for value in near_powers.chain(others).filter(|value| (1..=1 << 31).contains(value)) {
            let last = i32::MAX as u32 / value * value;
            for number in [0, value - 1, last.saturating_sub(1), last, i32::MAX as u32, random.u32(..1 << 31)] {
                assert_eq!(Divisor::new(value).divide(number), (number / value, number % value), "{number} ÷ {value}");
            }
        }
    }
}
