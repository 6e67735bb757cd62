//! Where a rule says what it found.

use crate::phrase::templates;
use crate::spot::Spot;
use crate::{Phrase, Rule, Severity};

templates! {
    UNLISTED = "unlisted": "{count} more like it are not listed";
    GAVE_UP = "gave-up": "there are too many rules for this check, so it stopped here and may have missed mistakes";
    GAVE_UP_HELP = "gave-up.help": "shorten the file";
}

/// Or else a file of nothing but mistakes would take a hundred times its size in memory.
const MOST_OF_A_RULE: usize = 10_000;

/// A finding as its rule reports it, before it is located and worded.
pub(crate) struct Draft {
    pub rule: &'static Rule,
    pub severity: Severity,
    pub minor: bool,
    pub spot: Spot,
    pub message: Phrase,
    pub help: Phrase,
    pub unlisted: Option<Phrase>,
}

impl Draft {
    /// Makes it a minor note where the mistake does no harm.
    pub fn harmless_if(&mut self, harmless: bool) {
        if harmless {
            (self.severity, self.minor) = (Severity::Note, true);
        }
    }

    /// Makes it a note that is shown, where it may well be meant but deserves a look.
    pub fn worth_a_look_if(&mut self, is_so: bool) -> &mut Self {
        if is_so {
            (self.severity, self.minor) = (Severity::Note, false);
        }
        self
    }
}

/// Collects one rule's findings.
pub(crate) struct Report<'a> {
    pub rule: &'static Rule,
    drafts: &'a mut Vec<Draft>,
    count: usize,
}

impl<'a> Report<'a> {
    pub fn new(rule: &'static Rule, drafts: &'a mut Vec<Draft>) -> Self {
        Self { rule, drafts, count: 0 }
    }

    pub fn add(
        &mut self,
        spot: Spot,
        message: impl Into<Phrase>,
        help: impl Into<Phrase>,
    ) -> &mut Draft {
        self.count += 1;
        if self.count > MOST_OF_A_RULE {
            self.drafts.pop();
        }
        self.drafts.push_mut(Draft {
            rule: self.rule,
            severity: self.rule.severity,
            minor: self.rule.severity == Severity::Note,
            spot,
            message: message.into(),
            help: help.into(),
            unlisted: None,
        })
    }

    /// Says that the rule has reached its limit of work.
    pub fn give_up(&mut self, spot: Spot) {
        self.add(spot, GAVE_UP, GAVE_UP_HELP).worth_a_look_if(true);
    }

    pub fn finish(self) {
        if let Some(last) = self.drafts.last_mut().filter(|_| self.count > MOST_OF_A_RULE) {
            last.unlisted = Some(UNLISTED.with("count", self.count - MOST_OF_A_RULE));
        }
    }
}
