//! Changes to the group of the training token, whose rules state a use and admit nobody.

use doorsign::syntax::Key;
use doorsign::{Access, Agent, TRAINING_TOKEN};

use super::groups::{covers_everything, travels};
use crate::document::Document;

pub(super) fn token() -> Agent {
    Agent::named(TRAINING_TOKEN)
}

pub(super) fn is_token(agent: &Agent) -> bool {
    agent.name().eq_ignore_ascii_case(TRAINING_TOKEN)
}

impl Document {
    /// Consents or refuses for the whole site. Exceptions for parts of it stay.
    pub(super) fn state_training(&mut self, allowed: bool) {
        let (key, opposite) =
            if allowed { (Key::Allow, Key::Disallow) } else { (Key::Disallow, Key::Allow) };
        self.drop_site_wide(opposite);
        self.set_rule(&token(), key, b"/");
    }

    /// Takes back a refusal of the whole site, and consents to nothing.
    pub(super) fn withdraw_training_refusal(&mut self) {
        let has_rules = |document: &Self, key| {
            document.values(&token(), key).iter().any(|value| !value.is_empty())
        };
        if self.drop_site_wide(Key::Disallow)
            && !has_rules(self, Key::Allow)
            && !has_rules(self, Key::Disallow)
        {
            self.change(|outline, patch| {
                let selection = outline.select(&token());
                let records = outline.own_records(&selection);
                for record in
                    records.filter(|record| record.key == Key::UserAgent || travels(record))
                {
                    patch.at(record.line).instead = Some(Vec::new());
                }
            });
        }
    }

    /// Takes the token out of robots' groups, where a new Allow would read as consent.
    pub(super) fn set_token_apart(&mut self) {
        if self.is_named(&token()) && self.policy(&token()).access() != Access::Closed {
            self.make_own_group(&token());
        }
    }

    /// Whether there was such a rule.
    fn drop_site_wide(&mut self, key: Key) -> bool {
        let found = self.values(&token(), key).iter().any(|value| covers_everything(value));
        if found {
            self.make_own_group(&token());
            self.remove(&token(), |other, value| other == key && covers_everything(value));
        }
        found
    }
}
