//! A cached `Gate::check`, origin look-up included, beside `texting_robots`' bare match.

use doorsign_benches::engines::{Engine, Texting};
use doorsign_benches::{Job, gate_over, race, read_workload};

fn main() {
    let mut sites = read_workload();
    // The workload gives some files the same host, and the Gate keeps one file for each origin.
    for (number, site) in sites.iter_mut().enumerate() {
        site.urls
            .iter_mut()
            .for_each(|url| url.insert_str("https://".len(), &format!("{number}.")));
    }
    let gate = gate_over(sites.iter().map(|site| site.body.clone()).collect(), 1 << 30);
    let runtime = tokio::runtime::Builder::new_current_thread().build().unwrap();
    let through_gate = || {
        runtime.block_on(async {
            let mut allowed = 0;
            for url in sites.iter().flat_map(|site| &site.urls) {
                allowed += usize::from(gate.check(url).await.allowed());
            }
            allowed
        })
    };
    through_gate();
    let parsed: Vec<Texting> = sites.iter().map(Engine::parse).collect();
    let bare = || {
        sites
            .iter()
            .zip(&parsed)
            .map(|(site, robot)| site.urls.iter().filter(|url| robot.allows(url)).count())
            .sum::<usize>()
    };

    let urls = sites.iter().map(|site| site.urls.len()).sum();
    let [ours, theirs] = race(9, [Job::new(urls, through_gate), Job::new(urls, bare)]);
    println!("| Figure | Measured |\n|---|--:|");
    println!(
        "| A cached `Gate::check`, ns | {ours:.0} |\n| `texting_robots`' bare match, ns | {theirs:.0} |"
    );
    println!("| Lead | {:.1}× |", theirs / ours);
}
