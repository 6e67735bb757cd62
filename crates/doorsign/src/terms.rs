//! What a file asks of a robot beyond its path rules.

use std::sync::Arc;

use crate::bytes::lossy;
use crate::selection::Selection;
use crate::syntax::{Key, Outline, Record};
use crate::training::Training;
use crate::{Schedule, Signal};

#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub(crate) struct Terms {
    pub schedule: Schedule,
    pub signals: Vec<Signal>,
    pub training: Option<Arc<Training>>,
    pub licenses: Vec<String>,
}

pub(crate) static NO_TERMS: Terms = Terms::NONE;

impl Terms {
    const NONE: Self = Self {
        schedule: Schedule::EMPTY,
        signals: Vec::new(),
        training: None,
        licenses: Vec::new(),
    };

    /// The lines that stand directly below the selected robot's name, and those of the training
    /// token. Most sites have none.
    pub fn of(outline: &Outline<'_>, selection: &Selection) -> Option<Box<Self>> {
        let mut terms = Self { training: Training::of(outline), ..Self::NONE };
        let license = |record: &Record| {
            (record.key == Key::License && record.value_len() > 0)
                .then(|| lossy(outline.value(record)))
        };
        let own = selection.runs.iter().map(|&run| outline.runs[run as usize].records.clone());
        for record in own.flat_map(|places| outline.terms_in(places)) {
            if record.key.is_schedule() && outline.dialect.choices().schedule {
                terms.schedule.read(record.key, outline.value(record), record.line);
            } else if record.key.is_signal() {
                terms.signals.extend(Signal::parse(record.key, outline.value(record), record.line));
            } else {
                terms.licenses.extend(license(record));
            }
        }
        // RSL lets a group's own License lines replace those above the groups.
        if terms.licenses.is_empty() {
            terms
                .licenses
                .extend(outline.terms_in(0..outline.preamble().len() as u32).filter_map(license));
        }
        (terms != NO_TERMS).then(|| Box::new(terms))
    }

    pub fn all_signals(&self) -> impl Iterator<Item = &Signal> + Clone {
        self.signals.iter().chain(self.training.iter().flat_map(|training| &training.signals))
    }

    pub fn memory_bytes(&self) -> usize {
        let signals: usize = self.signals.iter().map(Signal::heap_bytes).sum();
        let licenses: usize = self.licenses.iter().map(|url| size_of::<String>() + url.len()).sum();
        let training = self.training.as_deref().map_or(0, Training::memory_bytes);
        size_of::<Self>() + self.schedule.heap_bytes() + signals + training + licenses
    }
}
