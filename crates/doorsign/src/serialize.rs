//! serde for the types that keep their fields to themselves. Each is written as its methods show it.

use std::ops::Deref;

use serde::ser::{Serialize, SerializeStruct, Serializer};

use crate::{
    CleanParam, Decision, Effect, OwnedDecision, Pattern, Policy, Preferences, Rule, Schedule,
    Signal, Usage, Use, Window,
};

/// Serializes a type as a struct with these fields.
macro_rules! as_struct {
    ($name:ident $(<$lifetime:lifetime>)?, |$this:ident| { $($field:ident: $value:expr,)+ }) => {
        impl Serialize for $name $(<$lifetime>)? {
            fn serialize<S: Serializer>(&self, out: S) -> Result<S::Ok, S::Error> {
                let ($this, count) = (self, [$(stringify!($field)),+].len());
                let mut fields = out.serialize_struct(stringify!($name), count)?;
                $(fields.serialize_field(stringify!($field), &$value)?;)+
                fields.end()
            }
        }
    };
}

as_struct!(CleanParam, |rule| {
    parameters: rule.parameters(),
    path: rule.path(),
});

as_struct!(Decision<'_>, |decision| {
    verdict: decision.verdict(),
    cause: decision.cause(),
    rule: decision.rule(),
    interval: decision.interval(),
    opens_at: decision.opens_at(),
    reason: decision.reason(),
});

as_struct!(Effect, |effect| {
    agent: effect.agent.name(),
    dialect: effect.dialect,
    group_line: effect.group_line,
    access: effect.access,
    schedule: effect.schedule(),
    signals: effect.signals().collect::<Vec<_>>(),
});

as_struct!(Rule<'_>, |rule| {
    line: rule.line(),
    text: rule.to_string(),
});

as_struct!(Schedule, |schedule| {
    crawl_delay: schedule.crawl_delay(),
    request_rates: schedule.request_rates(),
    visit_times: schedule.visit_times(),
});

as_struct!(Signal, |signal| {
    rule: signal.rule(),
    path: signal.path(),
    preferences: signal.preferences,
});

as_struct!(Window, |window| {
    first_minute: window.first_minute(),
    last_minute: window.last_minute(),
});

impl<P: Deref<Target: AsRef<Policy>>> Serialize for OwnedDecision<P> {
    fn serialize<S: Serializer>(&self, out: S) -> Result<S::Ok, S::Error> {
        self.decision().serialize(out)
    }
}

impl Serialize for Preferences {
    fn serialize<S: Serializer>(&self, out: S) -> Result<S::Ok, S::Error> {
        out.collect_map(Use::ALL.iter().map(|&purpose| (purpose, self.get(purpose))))
    }
}

impl Serialize for Usage<'_> {
    fn serialize<S: Serializer>(&self, out: S) -> Result<S::Ok, S::Error> {
        out.collect_map(Use::ALL.iter().map(|&purpose| (purpose, self.get(purpose))))
    }
}

impl Serialize for Pattern {
    fn serialize<S: Serializer>(&self, out: S) -> Result<S::Ok, S::Error> {
        out.serialize_str(self.as_str())
    }
}

impl<'de> serde::Deserialize<'de> for Pattern {
    fn deserialize<D: serde::Deserializer<'de>>(input: D) -> Result<Self, D::Error> {
        String::deserialize(input).map(Self::new)
    }
}
