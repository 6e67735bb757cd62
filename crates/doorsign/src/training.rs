//! The AI-training opt-out that is written like a robot's group, and binds every robot.
//!
//! It follows draft-kelley-aipref-training-preference-signal-01, but for one point: a path that no
//! rule matches has no preference, where the draft could be read as consent.

use std::sync::Arc;

use crate::matcher::Path;
use crate::syntax::Outline;
use crate::{Dialect, Policy, Preference, Rule, Signal};

/// The `User-agent` value under which Disallow refuses AI training and Allow consents to it. It
/// names no robot, does not fall back to `*`, and has no effect on fetching.
///
/// ```
/// use doorsign::{Policy, Preference, TRAINING_TOKEN, Use};
///
/// let policy = Policy::parse(format!("User-agent: {TRAINING_TOKEN}\nDisallow: /\n"), "ExampleBot");
/// assert!(policy.allows("/news"));
/// assert_eq!(policy.usage("/news").get(Use::TrainAi), Preference::Disallow);
/// ```
pub const TRAINING_TOKEN: &str = "__usage_ai-training";

/// The rules of the token's groups.
#[derive(Debug, PartialEq, Eq, Hash)]
pub(crate) struct Training {
    rules: Policy,
    pub signals: Vec<Signal>,
}

impl Training {
    /// Compiled once for a file, however many robots ask.
    pub fn of(outline: &Outline<'_>) -> Option<Arc<Self>> {
        outline.training.as_ref()?.get_or_init(|| Self::compile(outline)).clone()
    }

    fn compile(outline: &Outline<'_>) -> Option<Arc<Self>> {
        let selection = outline.select_training_token();
        let signal = |rule| Signal::of_training_rule(outline, rule);
        let signals: Vec<Signal> = outline.rules(&selection).filter_map(signal).collect();
        let runs = outline.rule_runs(&selection);
        let rules = Policy::of_runs(outline, runs, Dialect::Standard, Dialect::Standard);
        (!signals.is_empty()).then(|| Arc::new(Self { rules, signals }))
    }

    /// What the token says of a canonical path, and the rule that says so.
    pub fn decide(&self, path: &[u8]) -> Option<(Preference, Rule<'_>)> {
        let entry = self.rules.matcher.decide(Path::whole(path))?;
        let preference = if entry.allows() { Preference::Allow } else { Preference::Disallow };
        Some((preference, self.rules.matcher.rule(entry)))
    }

    pub fn memory_bytes(&self) -> usize {
        self.rules.memory_bytes() + self.signals.iter().map(Signal::heap_bytes).sum::<usize>()
    }
}
