//! Tests of the Gate and what is built on it, against loopback servers and a fake web.

mod adapter;
mod cache;
mod crawl;
mod crawl_state;
mod fake_web;
mod pacing;
mod proxy;
mod real_web;
mod signing;
mod simulation;
mod sitemaps;
mod status_table;
mod store;

use std::time::Duration;

use doorsign_net::{Gate, GateBuilder};

const USER_AGENT: &str = "ExampleBot/1.0 (+https://example.org/bot)";
const BLOCK_X: &str = "User-agent: *\nDisallow: /x\n";

fn builder() -> GateBuilder {
    Gate::builder(USER_AGENT).delay(Duration::ZERO)
}

fn gate() -> Gate {
    builder().build().unwrap()
}

/// The one loopback address that [`gate_with_a_public_address`] takes for a public one.
const PUBLIC: &str = "127.0.0.2";

fn gate_with_a_public_address() -> Gate {
    builder().public_addresses(|address| address.to_string() == PUBLIC).build().unwrap()
}
