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

    /// The sixteen bytes at `at` and those one place further, or else the last such pairs of `text`,
    /// which must be longer than [`LANES`].
    #[inline(always)]
    pub fn load_pairs(text: &[u8], at: usize) -> (Self, Self) {
        let end = text.len().min(at + LANES + 1);
        let window: &[u8; LANES + 1] = text[..end].last_chunk().expect("the text is long enough");
        (Self::load(window, 0), Self::load(window, 1))
    }

    #[inline(always)]
    pub fn with_bits(self, bits: u8) -> Self {
        Self(self.0 | i8x16::splat(bits.cast_signed()))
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

    /// At least every byte that [`crate::canonical`] may change, but for `*`.
    #[inline(always)]
    pub fn odd(self) -> Self {
        // Setting three bits makes each of `<`, `>`, `\` and `^` a `~`.
        let brackets = self.with_bits(0x62).equal(b'~');
        self.outside(b'&', b'z') | brackets | self.equal(b'`')
    }

    /// Nine times each byte plus its fellow in `other`, wrapping.
    #[inline(always)]
    pub fn mix(self, other: Self) -> [u8; LANES] {
        let twice = self.0 + self.0;
        let four_times = twice + twice;
        (four_times + four_times + self.0 + other.0).to_array().map(i8::cast_unsigned)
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
    while let Some(chunk) = text[from..].first_chunk::<LANES>() {
        let bits = test(Lanes::load(chunk, 0)).bits();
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

/// The same where the place is most often a little way off: one step then spares a branch that
/// would be hard to predict.
#[inline(always)]
pub(crate) fn find_nearby(text: &[u8], from: usize, test: impl Fn(Lanes) -> Lanes) -> usize {
    let Some(near) = text[from..].first_chunk::<{ 3 * LANES }>() else {
        return find(text, from, test);
    };
    let bits = |at: usize| u64::from(test(Lanes::load(near, at)).bits()) << at;
    match bits(0) | bits(LANES) | bits(2 * LANES) {
        0 => find(text, from + near.len(), test),
        bits => from + bits.trailing_zeros() as usize,
    }
}
