//! doorsign and its Rust peers behind one interface.

use doorsign::Policy;

use crate::Site;

/// A robots.txt parser under test.
pub trait Engine: Sized {
    /// Parses and compiles the site's file for its agent.
    fn parse(site: &Site) -> Self;
    /// A whole URL in, the verdict out.
    fn allows(&self, url: &str) -> bool;
}

impl Engine for Policy {
    fn parse(site: &Site) -> Self {
        Policy::parse(&site.body, &site.agent)
    }

    fn allows(&self, url: &str) -> bool {
        Policy::allows(self, url)
    }
}

/// It refuses some files, which then allow everything.
impl Engine for Option<texting_robots::Robot> {
    fn parse(site: &Site) -> Self {
        texting_robots::Robot::new(&site.agent, &site.body).ok()
    }

    fn allows(&self, url: &str) -> bool {
        self.as_ref().is_none_or(|robot| robot.allowed(url))
    }
}

impl Engine for robotxt::Robots {
    fn parse(site: &Site) -> Self {
        robotxt::Robots::parse(&site.body, site.agent.as_str())
    }

    fn allows(&self, url: &str) -> bool {
        url::Url::parse(url).is_ok_and(|url| self.is_url_allowed(&url))
    }
}

/// `texting_robots`.
pub type Texting = Option<texting_robots::Robot>;

/// Prints one figure of each engine, and its floor unless that is NaN.
pub fn print_row(figure: &str, [ours, texting, robotxt, floor]: [f64; 4]) {
    let floor = if floor.is_nan() { String::new() } else { format!("{floor:.0}") };
    let lead = texting.min(robotxt) / ours;
    println!("| {figure} | {ours:.0} | {texting:.0} | {robotxt:.0} | {floor} | {lead:.1}× |");
}
