//! Answers for one robot: `cargo run -p doorsign --example check`

use std::time::SystemTime;

use doorsign::Policy;

const ROBOTS_TXT: &str = "\
User-agent: *
Disallow: /cart
Allow: /cart/help
Crawl-delay: 2
";

fn main() {
    let policy = Policy::parse(ROBOTS_TXT, "ExampleBot/1.0 (+https://example.org/bot)");
    for url in ["https://example.com/", "https://example.com/cart?id=7", "/cart/help"] {
        let decision = policy.check_at(url, SystemTime::now());
        println!("{:8} {url}: {}", decision.verdict(), decision.reason());
    }
    println!("Time between requests: {:?}", policy.schedule().interval_at(SystemTime::now()));
}
