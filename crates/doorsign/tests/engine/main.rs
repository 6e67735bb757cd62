//! Tests of the engine through its public API.

mod agents;
mod generate;
mod google;
mod limits;
mod naive;
mod notices;
mod records;
mod repairs;
mod schedule;
#[cfg(feature = "serde")]
mod serialized;
mod training;
mod urls;
mod yandex;
