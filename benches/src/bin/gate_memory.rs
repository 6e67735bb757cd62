//! A million origins through a cache with a byte budget.

use std::alloc::System;

use doorsign_benches::{gate_over, read_workload};
use stats_alloc::{INSTRUMENTED_SYSTEM, StatsAlloc};

#[global_allocator]
static ALLOCATOR: &StatsAlloc<System> = &INSTRUMENTED_SYSTEM;

const BUDGET: usize = 64 << 20;

#[tokio::main(flavor = "current_thread")]
async fn main() {
    let gate = gate_over(read_workload().into_iter().map(|site| site.body).collect(), BUDGET);
    let before = ALLOCATOR.stats();
    let mut peak = 0;
    for origin in 0..1_000_000 {
        gate.check(&format!("https://{origin}.example/a")).await;
        let change = ALLOCATOR.stats() - before;
        peak = peak.max(change.bytes_allocated.saturating_sub(change.bytes_deallocated));
    }
    let mebibytes = peak as f64 / f64::from(1 << 20);
    println!(
        "| Most heap held while a million origins pass a {} MiB cache, MiB | {mebibytes:.0} |",
        BUDGET >> 20
    );
}
