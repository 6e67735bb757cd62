//! Where two policies disagree, exactly, over all paths.
//!
//! If they disagree on a path, a rule (or the default) wins in each, so the path matches both
//! patterns. The paths that two patterns share fall into finitely many shapes. With each `*` of a
//! shape filled by a byte that no rule holds, another rule matches only if it matches every path of
//! that shape. So the policies disagree somewhere exactly if they disagree on one of these.
//!
//! For `Disallow: /a` against `Allow: /*b`, with `_` for that byte, one shape is `/a_b_`. A third
//! rule `/a*b` matches it and may decide there. `/ax` does not, so it cannot hide the difference.

use std::collections::{HashMap, HashSet};

use doorsign::inspect::{Compiled, Inspector};
use doorsign::{Policy, Rule};

/// The work that a comparison may still do, in steps of about a byte compared.
pub(crate) struct Budget {
    steps: u64,
    /// Some question was left open, so finding no difference does not mean that there is none.
    pub undecided: bool,
}

impl Budget {
    pub fn for_diff() -> Self {
        Self { steps: 1_000_000_000, undecided: false }
    }

    pub fn for_lint() -> Self {
        Self { steps: 50_000_000, undecided: false }
    }

    pub fn spend(&mut self, steps: usize) -> bool {
        self.steps = self.steps.saturating_sub(steps as u64);
        self.undecided |= self.steps == 0;
        self.steps > 0
    }
}

/// A real path on which two policies disagree, and the rule that decides in each.
pub(crate) struct Difference<'a> {
    pub path: String,
    pub newly_allowed: bool,
    pub old: Option<Rule<'a>>,
    pub new: Option<Rule<'a>>,
}

/// One difference for each changed rule that makes any. Both policies have the same dialect.
pub(crate) fn compare<'a>(
    old: &'a Policy,
    new: &'a Policy,
    budget: &mut Budget,
) -> Vec<Difference<'a>> {
    let [old_rules, new_rules] = [old, new].map(|policy| Inspector(policy).rules());
    // Two rules that both files have rank alike in both, unless their order matters and changed.
    // So one of the two winners is a changed or a moved one.
    let ((mut removed, old_kept), (mut added, new_kept)) =
        (split(&old_rules, &new_rules), split(&new_rules, &old_rules));
    if Inspector(old).is_first_match() {
        let [moved_from, moved_to] = between_common_ends(&old_kept, &new_kept);
        removed.extend(moved_from);
        added.extend(moved_to);
    }
    let mut search =
        Search { policies: [old, new], budget, found: Vec::new(), seen: HashSet::new() };
    search.each_against(1, &added, &old_rules);
    search.each_against(0, &removed, &new_rules);
    search.found
}

/// The same for one set of rules that two dialects rank differently.
pub(crate) fn compare_readings<'a>(
    old: &'a Policy,
    new: &'a Policy,
    budget: &mut Budget,
) -> Vec<Difference<'a>> {
    let mut search =
        Search { policies: [old, new], budget, found: Vec::new(), seen: HashSet::new() };
    search.each_against(0, &Inspector(old).rules(), &Inspector(new).rules());
    search.found
}

fn ever_decides(policy: Inspector<'_>, rule: &Compiled<'_>, budget: &mut Budget) -> bool {
    budget.spend(policy.cost_of_deciding() + rule.pattern.len())
        && rule.witnesses().any(|path| policy.decide(&path).as_ref() == Some(rule))
}

fn meaning<'a>(rule: &Compiled<'a>) -> (&'a [u8], bool) {
    (rule.pattern, rule.allows)
}

/// Those of `these` that `those` lacks, and the rest.
fn split<'a>(
    these: &[Compiled<'a>],
    those: &[Compiled<'a>],
) -> (Vec<Compiled<'a>>, Vec<Compiled<'a>>) {
    let those: HashSet<_> = those.iter().map(meaning).collect();
    these.iter().partition(|rule| !those.contains(&meaning(rule)))
}

/// Each list without the rules that both start or end with.
fn between_common_ends<'a>(old: &[Compiled<'a>], new: &[Compiled<'a>]) -> [Vec<Compiled<'a>>; 2] {
    let same = |(left, right): &(&Compiled<'_>, &Compiled<'_>)| meaning(left) == meaning(right);
    let start = old.iter().zip(new).take_while(same).count();
    let end = old[start..].iter().rev().zip(new[start..].iter().rev()).take_while(same).count();
    [old, new].map(|rules| rules[start..rules.len() - end].to_vec())
}

struct Search<'a, 'b> {
    policies: [&'a Policy; 2],
    budget: &'b mut Budget,
    found: Vec<Difference<'a>>,
    /// The pairs of deciding lines that were reported.
    seen: HashSet<[Option<u32>; 2]>,
}

impl<'a> Search<'a, '_> {
    /// Looks for a path on which each of `rules`, of the policy at `side`, decides against the other.
    fn each_against(&mut self, side: usize, rules: &[Compiled<'a>], others: &[Compiled<'a>]) {
        if rules.is_empty() {
            return;
        }
        let inspector = Inspector(self.policies[side]);
        let own_ranks: HashMap<_, _> =
            inspector.rules().iter().map(|rule| (meaning(rule), rule.rank)).collect();
        // The shapes that the other policy allows or disallows, each with its rule's rank in this one.
        let opposed = [true, false].map(|allows| {
            let rivals = others.iter().filter(|rule| rule.allows == allows);
            let rivals = rivals.filter(|rule| {
                !rule.pattern.contains(&b'*')
                    || ever_decides(Inspector(self.policies[1 - side]), rule, self.budget)
            });
            let shapes = rivals.flat_map(|rule| {
                rule.rooted().zip(std::iter::repeat(own_ranks.get(&meaning(rule)).copied()))
            });
            allows.then(|| (b"/*".to_vec(), None)).into_iter().chain(shapes).collect::<Vec<_>>()
        });
        let cost_of_a_check =
            self.policies.iter().map(|policy| Inspector(policy).cost_of_deciding()).sum::<usize>();
        'rules: for rule in rules {
            if !ever_decides(inspector, rule, self.budget) {
                continue;
            }
            for own in rule.rooted() {
                if !self.budget.spend(opposed[usize::from(rule.allows)].len() / 4) {
                    return;
                }
                // Where a rival outranks the rule in its own policy too, the rule decides nothing.
                for (other, _) in opposed[usize::from(rule.allows)]
                    .iter()
                    .filter(|(_, rival)| *rival < Some(rule.rank))
                {
                    let mut shapes = Intersection::new(&own, other);
                    while let Some(path) = shapes.next(self.budget) {
                        self.budget.spend(cost_of_a_check + path.len());
                        if self.shows_difference(path, side, rule) {
                            continue 'rules;
                        }
                    }
                    if !self.budget.spend(4) {
                        return;
                    }
                }
            }
        }
    }

    fn shows_difference(&mut self, general: &[u8], side: usize, rule: &Compiled<'a>) -> bool {
        let inspectors = self.policies.map(Inspector);
        let other_allows = inspectors[1 - side].decide(general).is_none_or(|winner| winner.allows);
        if other_allows == rule.allows || inspectors[side].decide(general).as_ref() != Some(rule) {
            return false;
        }
        let confirmed = examples(general).find_map(|path| {
            let [old, new] =
                self.policies.map(|policy| policy.check(format!("https://example.com{path}")));
            let decided =
                [old, new][side].line() == Some(rule.rule.line()) && old.allowed() != new.allowed();
            (decided && inspectors[side].keeps(path.as_bytes())).then(|| Difference {
                path,
                newly_allowed: new.allowed(),
                old: old.rule(),
                new: new.rule(),
            })
        });
        let Some(difference) = confirmed else {
            // No URL has a path such as `/../a`, and `/robots.txt` is exempt. Anything else is a
            // difference for which no example was found.
            let is_real =
                |path: String| path != "/robots.txt" && inspectors[side].keeps(path.as_bytes());
            self.budget.undecided |= general.len() > doorsign::MAX_URL_BYTES / 4
                || examples(general).skip(1).any(is_real);
            return false;
        };
        if self
            .seen
            .insert([difference.old, difference.new].map(|rule| rule.map(|rule| rule.line())))
        {
            self.found.push(difference);
        }
        true
    }
}

/// Real paths of the same shape as `general`, the plainest first.
fn examples(general: &[u8]) -> impl Iterator<Item = String> {
    const FILLS: [&str; 10] = ["x", "z", "Q", "_", "~", "!", "@", "zq9Zq", "%7F", "?x"];
    let fill = |shape: &[u8], fill: &str| {
        shape
            .split(|&byte| byte == Inspector::FILLER)
            .map(String::from_utf8_lossy)
            .collect::<Vec<_>>()
            .join(fill)
    };
    let shortest = fill(general.strip_suffix(&[Inspector::FILLER]).unwrap_or(general), "x");
    std::iter::once(shortest).chain(FILLS.iter().map(move |text| fill(general, text)))
}

/// The most general paths that two whole-path patterns both match.
struct Intersection<'a> {
    patterns: [&'a [u8]; 2],
    path: Vec<u8>,
    /// Ways not yet tried: a place in each pattern, and the length of the path there.
    choices: Vec<(usize, usize, usize)>,
}

impl<'a> Intersection<'a> {
    fn new(left: &'a [u8], right: &'a [u8]) -> Self {
        let literal = left.iter().zip(right).find(|(left, right)| left != right || **left == b'*');
        let conflict = literal.is_some_and(|(&left, &right)| left != b'*' && right != b'*');
        Self {
            patterns: [left, right],
            path: Vec::new(),
            choices: if conflict { Vec::new() } else { vec![(0, 0, 0)] },
        }
    }

    fn next(&mut self, budget: &mut Budget) -> Option<&[u8]> {
        let [left, right] = self.patterns;
        loop {
            let (mut at_left, mut at_right, length) = self.choices.pop()?;
            self.path.truncate(length);
            loop {
                if !budget.spend(2) {
                    return None;
                }
                match (left.get(at_left), right.get(at_right)) {
                    (None, None) => return Some(&self.path),
                    // Both match anything here. Then one of the two stars ends first.
                    (Some(b'*'), Some(b'*')) => {
                        self.path.push(Inspector::FILLER);
                        if (at_left + 1, at_right + 1) != (left.len(), right.len()) {
                            self.choices.push((at_left, at_right + 1, self.path.len()));
                        }
                        at_left += 1;
                    }
                    // The star either ends here, or takes the other pattern's next byte.
                    (Some(b'*'), other) => {
                        self.choices.push((at_left + 1, at_right, self.path.len()));
                        let Some(&byte) = other else { break };
                        self.path.push(byte);
                        at_right += 1;
                    }
                    (other, Some(b'*')) => {
                        self.choices.push((at_left, at_right + 1, self.path.len()));
                        let Some(&byte) = other else { break };
                        self.path.push(byte);
                        at_left += 1;
                    }
                    (Some(&byte), other) if other == Some(&byte) => {
                        self.path.push(byte);
                        (at_left, at_right) = (at_left + 1, at_right + 1);
                    }
                    _ => break,
                }
            }
        }
    }
}
