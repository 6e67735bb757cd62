//! Memory for each parsed site. It runs apart from the timings, which counting would distort.

use std::alloc::System;
use std::hint::black_box;

use doorsign::Policy;
use doorsign_benches::engines::{Engine, Texting, print_row};
use doorsign_benches::{Site, read_workload};
use stats_alloc::{INSTRUMENTED_SYSTEM, Region, StatsAlloc};

#[global_allocator]
static ALLOCATOR: &StatsAlloc<System> = &INSTRUMENTED_SYSTEM;

/// Bytes that stay allocated for each parsed site, the value itself included, before any check.
fn heap<E: Engine>(sites: &[Site]) -> f64 {
    let region = Region::new(ALLOCATOR);
    let parsed: Vec<E> = sites.iter().map(E::parse).collect();
    let change = region.change();
    drop(black_box(parsed));
    (change.bytes_allocated - change.bytes_deallocated) as f64 / sites.len() as f64
}

fn main() {
    let sites = read_workload();
    let heaps = [
        heap::<Policy>(&sites),
        heap::<Texting>(&sites),
        heap::<robotxt::Robots>(&sites),
        f64::NAN,
    ];
    print_row("Heap for one site, bytes", heaps);
}
