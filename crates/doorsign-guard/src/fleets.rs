//! Which robots come from the same machines, and how their operator says to recognise those.

use std::sync::LazyLock;

use crate::Error;

/// Robots of one operator that share their addresses.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Fleet {
    pub(crate) operator: String,
    /// Tokens, in which a final `*` stands for any ending.
    robots: Vec<String>,
    /// The URLs of its address lists.
    pub lists: Vec<String>,
    /// Whether an address outside the lists is surely not the operator's.
    pub(crate) is_complete: bool,
    /// The domains under which its machines have their names. A `?` goes before one that the
    /// operator also rents out, where a name proves nothing either way.
    pub(crate) domains: Vec<String>,
}

impl Fleet {
    /// The fleets that doorsign knows. An operator's first is that of its main crawler.
    pub fn known() -> &'static [Fleet] {
        static KNOWN: LazyLock<Vec<Fleet>> = LazyLock::new(|| {
            Fleet::parse(include_str!("../data/fleets.tsv"))
                .expect("the bundled table is well formed")
        });
        &KNOWN
    }

    /// Reads a table whose columns are `operator`, `robots`, `lists`, `complete` and `domains`.
    ///
    /// # Errors
    /// If a row has other cells, or there is none.
    pub fn parse(table: &str) -> Result<Vec<Self>, Error> {
        let items = |cell: &str| {
            let items = cell.split(',').map(str::trim).filter(|item| !matches!(*item, "" | "-"));
            items.map(str::to_owned).collect()
        };
        let mut fleets = Vec::new();
        for (number, row) in (1..).zip(table.trim_start_matches('\u{FEFF}').lines()) {
            match row.split('\t').map(str::trim).collect::<Vec<_>>()[..] {
                [""] | ["operator", ..] => {}
                [operator, robots, lists, complete @ ("yes" | "no"), domains] => {
                    fleets.push(Self {
                        operator: operator.to_owned(),
                        robots: items(robots),
                        lists: items(lists),
                        is_complete: complete == "yes",
                        domains: items(&domains.to_ascii_lowercase()),
                    })
                }
                _ => {
                    return Err(Error::new(format_args!(
                        "line {number} needs five cells, divided by tabs: operator, robots, lists, \
                         complete (yes or no) and domains"
                    )));
                }
            }
        }
        if fleets.is_empty() { Err(Error::new("the table has no rows")) } else { Ok(fleets) }
    }

    pub(crate) fn has(&self, name: &str) -> bool {
        self.robots.iter().any(|robot| match robot.strip_suffix('*') {
            Some(start) => {
                name.get(..start.len()).is_some_and(|own| own.eq_ignore_ascii_case(start))
            }
            None => name.eq_ignore_ascii_case(robot),
        })
    }

    /// Whether one of its lists is published under this name, such as `special-crawlers`.
    pub(crate) fn publishes(&self, stem: &str) -> bool {
        let ending = format!("/{}.json", stem.to_ascii_lowercase());
        self.lists.iter().any(|url| url.ends_with(&ending))
    }
}
