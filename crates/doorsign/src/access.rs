//! How much of a site a policy leaves open.

use crate::Policy;
use crate::named::named_enum;

named_enum! {
    /// How much of a site a robot may fetch, `/robots.txt` aside.
    Access as "access" {
        /// Every path.
        Open = "open",
        /// Some paths.
        Partial = "partial",
        /// No path.
        Closed = "closed",
    }
}

/// Stands for any text in a path. Canonical patterns are ASCII, so only a `*` matches it.
pub const FILLER: u8 = 0xFF;

/// The most general paths that a canonical pattern matches. Another pattern matches one of them
/// only if it matches every path of that shape, so they show whether a rule ever decides.
pub fn witnesses(pattern: &[u8]) -> impl Iterator<Item = Vec<u8>> {
    let fill = |pattern: &[u8]| {
        let (body, tail) =
            pattern.strip_suffix(b"$").map_or((pattern, Some(FILLER)), |body| (body, None));
        body.iter()
            .map(|&byte| if byte == b'*' { FILLER } else { byte })
            .chain(tail)
            .collect::<Vec<u8>>()
    };
    // A leading star covers the path's first slash, or nothing if a slash follows it.
    let stars = pattern.iter().take_while(|&&byte| byte == b'*').count();
    let covering = (stars > 0).then(|| [b"/", &fill(pattern)[..]].concat());
    let bare = pattern[stars..].starts_with(b"/").then(|| fill(&pattern[stars..]));
    covering.into_iter().chain(bare)
}

impl Policy {
    /// Whether the path rules leave the robot all of the site, part of it or none. This is exact:
    /// a rule that others always outrank does not count.
    ///
    /// ```
    /// use doorsign::{Access, Policy};
    ///
    /// let policy = Policy::parse("User-agent: *\nDisallow: /*\nAllow: /\n", "ExampleBot");
    /// assert_eq!(policy.access(), Access::Closed);
    /// ```
    pub fn access(&self) -> Access {
        let allows = |path: &[u8]| self.matcher.decide(path).is_none_or(|entry| entry.allows());
        let usual = allows(&[b'/', FILLER]);
        let exceptions = self.matcher.entries().iter().filter(|entry| entry.allows() != usual);
        let mut paths = exceptions.flat_map(|entry| witnesses(self.matcher.pattern(entry)));
        match (paths.any(|path| path != b"/robots.txt" && allows(&path) != usual), usual) {
            (true, _) => Access::Partial,
            (false, true) => Access::Open,
            (false, false) => Access::Closed,
        }
    }
}
