//! What became of the rows, and what could not be read.

use crate::RowVerdict;

/// Damaged or invalid input that was counted and passed over.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Skipped {
    /// How many.
    pub count: u64,
    /// Where the first one is.
    pub first: Option<String>,
}

impl Skipped {
    pub(crate) fn add(&mut self, place: impl FnOnce() -> String) {
        self.count += 1;
        self.first.get_or_insert_with(place);
    }

    pub(crate) fn merge(&mut self, later: Self) {
        self.count += later.count;
        self.first = self.first.take().or(later.first);
    }
}

/// What became of a job's rows. Every row is either kept or dropped.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Summary {
    /// Rows that were written.
    pub kept: u64,
    /// Rows that were left out.
    pub dropped: u64,
    /// The rows whose URL or time could not be read.
    pub invalid: Skipped,
    verdicts: [u64; RowVerdict::ALL.len()],
}

impl Summary {
    /// How many rows had this verdict.
    pub fn count(&self, verdict: RowVerdict) -> u64 {
        self.verdicts[verdict as usize]
    }

    pub(crate) fn add(&mut self, verdict: RowVerdict, kept: bool, place: impl FnOnce() -> String) {
        self.verdicts[verdict as usize] += 1;
        *(if kept { &mut self.kept } else { &mut self.dropped }) += 1;
        if verdict == RowVerdict::Invalid {
            self.invalid.add(place);
        }
    }

    pub(crate) fn merge(&mut self, later: Self) {
        (self.kept, self.dropped) = (self.kept + later.kept, self.dropped + later.dropped);
        self.verdicts =
            std::array::from_fn(|verdict| self.verdicts[verdict] + later.verdicts[verdict]);
        self.invalid.merge(later.invalid);
    }
}
