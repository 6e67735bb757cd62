//! What Prometheus reads of the guard. No label holds a client's text.

use prometheus_client::metrics::counter::Counter;
use prometheus_client::metrics::family::Family;
use prometheus_client::registry::Registry;

type Counters = Family<[(&'static str, &'static str); 1], Counter>;

pub struct Metrics {
    registry: Registry,
    answers: Counters,
    faults: Counters,
    pub reloads: Counter,
}

impl Metrics {
    pub fn new() -> Self {
        let (answers, faults) = (Counters::default(), Counters::default());
        let mut registry = Registry::with_prefix("doorsign_guard");
        registry.register("answers", "Answers, by verdict", answers.clone());
        registry.register("faults", "What kept the guard from its work, by kind", faults.clone());
        let reloads = Counter::default();
        registry.register("reloads", "Changes of a robots.txt that took effect", reloads.clone());
        let lost = crate::STDERR.lost.clone();
        registry.register("lost_messages", "Messages that stderr did not take", lost);
        Self { registry, answers, faults, reloads }
    }

    pub fn answered(&self, verdict: &'static str) {
        self.answers.get_or_create(&[("verdict", verdict)]).inc();
    }

    pub fn faults(&self, kind: &'static str) -> Counter {
        self.faults.get_or_create(&[("kind", kind)]).clone()
    }

    pub fn text(&self) -> String {
        let mut text = String::new();
        prometheus_client::encoding::text::encode(&mut text, &self.registry)
            .expect("a string takes any text");
        text
    }
}
