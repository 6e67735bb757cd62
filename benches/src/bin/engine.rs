//! The robots.txt engine beside `texting_robots` and `robotxt`, and beside the floors.

use std::hash::BuildHasher;
use std::hint::black_box;

use doorsign::Policy;
use doorsign_benches::engines::{Engine, Texting, print_row};
use doorsign_benches::{Job, Site, race, read_workload};

const ROUNDS: usize = 9;

fn count_allowed<E: Engine>(sites: &[&Site], parsed: &[E]) -> usize {
    let allowed =
        |(site, engine): (&&Site, &E)| site.urls.iter().filter(|url| engine.allows(url)).count();
    sites.iter().zip(parsed).map(allowed).sum()
}

fn url_count(sites: &[&Site]) -> usize {
    sites.iter().map(|site| site.urls.len()).sum()
}

fn checking<'a, E: Engine + 'a>(sites: &'a [&Site]) -> Job<'a> {
    let parsed: Vec<E> = sites.iter().map(|site| E::parse(site)).collect();
    Job::new(url_count(sites), move || count_allowed(sites, &parsed))
}

fn parsing<'a, E: Engine>(sites: &'a [&Site]) -> Job<'a> {
    Job::new(sites.len(), move || sites.iter().for_each(|site| drop(black_box(E::parse(site)))))
}

fn one_shot<'a, E: Engine>(sites: &'a [&Site]) -> Job<'a> {
    Job::new(sites.len(), move || {
        sites.iter().filter(|site| E::parse(site).allows(&site.urls[0])).count()
    })
}

fn race_checks(sites: &[&Site]) -> [f64; 4] {
    let hashing = Job::new(url_count(sites), || {
        let urls = sites.iter().flat_map(|site| &site.urls);
        urls.fold(0, |all, url| all ^ rustc_hash::FxBuildHasher.hash_one(url))
    });
    race(
        ROUNDS,
        [
            checking::<Policy>(sites),
            checking::<Texting>(sites),
            checking::<robotxt::Robots>(sites),
            hashing,
        ],
    )
}

fn main() {
    let workload = read_workload();
    let sites: Vec<&Site> = workload.iter().collect();
    let mut largest = sites.clone();
    largest.sort_by_key(|site| std::cmp::Reverse(site.body.len()));
    largest.truncate(sites.len().div_ceil(100));

    println!("{} files, {} URLs, median of {ROUNDS} rounds\n", sites.len(), url_count(&sites));
    println!(
        "| Figure | doorsign | texting_robots | robotxt | Floor | Lead over the better peer |"
    );
    println!("|---|--:|--:|--:|--:|--:|");
    print_row("Check one URL, ns", race_checks(&sites));
    print_row("The same, largest 1% of files, ns", race_checks(&largest));

    let finding_lines = Job::new(sites.len(), || {
        sites
            .iter()
            .map(|site| memchr::memchr2_iter(b'\n', b'\r', &site.body).count())
            .sum::<usize>()
    });
    let jobs = [
        parsing::<Policy>(&sites),
        parsing::<Texting>(&sites),
        parsing::<robotxt::Robots>(&sites),
        finding_lines,
    ];
    print_row("Parse and compile one file, ns", race(ROUNDS, jobs));

    let jobs = [
        one_shot::<Policy>(&sites),
        one_shot::<Texting>(&sites),
        one_shot::<robotxt::Robots>(&sites),
    ];
    let [ours, texting, robotxt] = race(ROUNDS, jobs);
    print_row("Parse, then one URL, ns", [ours, texting, robotxt, f64::NAN]);
}
