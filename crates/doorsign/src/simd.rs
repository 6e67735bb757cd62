//! Sixteen bytes at a time, on any processor.

use wide::i8x16;

pub(crate) const LANES: usize = 16;

/// Sixteen bytes, or the outcome of a test on each.
#[derive(Clone, Copy)]
pub(crate) struct Lanes(i8x16);

impl Lanes {
    /// The sixteen bytes at `at`, which must exist.
    #[inline(always)]
    pub fn load(text: &[u8], at: usize) -> Self {
        let chunk: [u8; LANES] = text[at..at + LANES].try_into().expect("the length is LANES");
        Self(i8x16::from_array(chunk.map(u8::cast_signed)))
    }

    #[inline(always)]
    pub fn equal(self, byte: u8) -> Self {
        Self(self.0.simd_eq(i8x16::splat(byte.cast_signed())))
    }

    /// Bytes outside `low..=high`, which must be a range of printable ASCII.
    #[inline(always)]
    pub fn outside(self, low: u8, high: u8) -> Self {
        // Adding moves `high` to the top of the signed range, so one comparison tests both ends.
        let shift = 127 - high;
        let shifted = self.0 + i8x16::splat(shift.cast_signed());
        Self(shifted.simd_lt(i8x16::splat((low + shift).cast_signed())))
    }

    /// Bytes that equal `byte` or `byte - 2`, where `byte` has that bit set.
    #[inline(always)]
    fn equal_pair(self, byte: u8) -> Self {
        Self(self.0 | i8x16::splat(2)).equal(byte)
    }

    /// At least every byte that [`crate::canonical`] may change, but for `*`.
    #[inline(always)]
    pub fn odd(self) -> Self {
        self.outside(b'&', b'z') | self.equal_pair(b'>') | self.equal_pair(b'^') | self.equal(b'`')
    }

    /// One bit for each lane that passed.
    #[inline(always)]
    pub fn bits(self) -> u32 {
        self.0.to_bitmask()
    }
}

impl std::ops::BitOr for Lanes {
    type Output = Self;

    #[inline(always)]
    fn bitor(self, other: Self) -> Self {
        Self(self.0 | other.0)
    }
}

impl std::ops::BitAnd for Lanes {
    type Output = Self;

    #[inline(always)]
    fn bitand(self, other: Self) -> Self {
        Self(self.0 & other.0)
    }
}

/// The first place at or after `from` whose byte passes `test`, else the length of `text`.
#[inline(always)]
pub(crate) fn find(text: &[u8], mut from: usize, test: impl Fn(Lanes) -> Lanes) -> usize {
    while from + LANES <= text.len() {
        let bits = test(Lanes::load(text, from)).bits();
        if bits != 0 {
            return from + bits.trailing_zeros() as usize;
        }
        from += LANES;
    }
    let left = text.len() - from;
    let bits = if text.len() >= LANES {
        test(Lanes::load(text, text.len() - LANES)).bits() >> (LANES - left)
    } else {
        let mut padded = [0; LANES];
        padded[..left].copy_from_slice(&text[from..]);
        test(Lanes::load(&padded, 0)).bits()
    };
    from + (bits | 1 << left).trailing_zeros() as usize
}
