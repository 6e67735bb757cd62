//! Changes to one robot's groups. Each reads the file anew, and does nothing if it is already so.

use doorsign::inspect::{Inspector, Selection};
use doorsign::syntax::{AgentValue, Key, Line, Outline, Record};
use doorsign::{Access, Agent, Dialect, Pattern, Policy};

use crate::document::{Document, Patch};

pub(super) fn directive(key: Key, value: &[u8]) -> Vec<u8> {
    [key.name().as_bytes(), b": ", value].concat().trim_ascii_end().to_vec()
}

/// Whether a robot takes this record with it when it leaves a group.
pub(super) fn travels(record: &Record) -> bool {
    record.key.is_rule() || record.key.binds_agents_above()
}

pub(super) fn covers_everything(pattern: &[u8]) -> bool {
    Inspector::witnesses(&Pattern::new(pattern)).any(|path| path == [b'/', Inspector::FILLER])
}

fn shuts(key: Key, value: &[u8]) -> bool {
    key == Key::Disallow && covers_everything(value)
}

/// A rule that only ends a group. For Yandex an empty Disallow would lift a `Disallow: /`.
fn idle_rule(is_shut: bool) -> Vec<u8> {
    directive(if is_shut { Key::Allow } else { Key::Disallow }, b"")
}

impl Document {
    pub(super) fn policy(&self, agent: &Agent) -> Policy {
        Policy::parse(self.bytes(), agent)
    }

    /// Applies the patch that `plan` makes from the file as it stands.
    pub(super) fn change<T>(&mut self, plan: impl FnOnce(&Outline<'_>, &mut Patch) -> T) -> T {
        let (bytes, mut patch) = (self.bytes(), Patch::default());
        let result = plan(&Outline::read(&bytes, Dialect::Standard), &mut patch);
        self.apply(patch);
        result
    }

    /// Adds a record that belongs to no group, in one paragraph with any others of its kind.
    pub(super) fn append_record(&mut self, key: Key, value: &str) {
        let last = self.text.trim_ascii_end().rsplit(|byte| b"\r\n".contains(byte)).next();
        let last_key = last.and_then(|line| Key::exact(line.split(|&byte| byte == b':').next()?));
        self.append(&[directive(key, value.as_bytes())], last_key != Some(key));
    }

    /// Adds a group below the others.
    pub(super) fn add_group(&mut self, agents: &[&str], mut body: Vec<Vec<u8>>) {
        // Without a rule, a group would run into the next: the last one into this, or this one later.
        self.end_last_group();
        if !body.iter().any(|line| line.starts_with(b"Allow:") || line.starts_with(b"Disallow:")) {
            body.push(directive(Key::Disallow, b""));
        }
        let heads = agents.iter().map(|name| directive(Key::UserAgent, name.as_bytes()));
        self.append(&heads.chain(body).collect::<Vec<_>>(), true);
    }

    /// Gives the last group a rule that does nothing, if any dialect sees none in it.
    fn end_last_group(&mut self) {
        let (bytes, mut patch) = (self.bytes(), Patch::default());
        let (mut end, mut is_open, mut is_shut) = (0, false, false);
        for dialect in [Dialect::Standard, Dialect::Google, Dialect::Yandex] {
            let outline = Outline::read(&bytes, dialect);
            let Some(last) = outline.runs.last() else { continue };
            let runs = (0..outline.runs.len() as u32)
                .filter(|&run| outline.runs[run as usize].rules_in == last.rules_in);
            let records: Vec<_> = runs.flat_map(|run| outline.records_of(run)).collect();
            let own =
                records.iter().filter(|record| record.key == Key::UserAgent || travels(record));
            end = own.fold(end, |end, record| end.max(record.line));
            is_open |= !records.iter().any(|record| record.key.is_rule());
            if is_open && dialect == Dialect::Yandex {
                let mut names = records.iter().filter(|record| record.key == Key::UserAgent);
                is_shut = names.any(|record| {
                    let agent = Agent::named(&String::from_utf8_lossy(outline.value(record)));
                    outline
                        .rules(&outline.select(&agent))
                        .any(|rule| shuts(rule.key, outline.value(rule)))
                });
            }
        }
        if is_open {
            patch.at(end).below.push(idle_rule(is_shut));
        }
        self.apply(patch);
    }

    /// Takes `agent` out of the groups that it shares, and gives the lines that bound it there. If no
    /// group names it, those are the lines of the groups that it falls back to. `None` if no
    /// lines are left without a group.
    pub(super) fn leave_shared_groups(&mut self, agent: &Agent) -> Option<Vec<Vec<u8>>> {
        self.change(|outline, patch| {
            let is_ours = |record: &Record| {
                record.key == Key::UserAgent
                    && AgentValue(outline.value(record)).names(agent.name())
            };
            let is_theirs = |record: &Record| record.key == Key::UserAgent && !is_ours(record);
            let lines_of = |selection: &Selection| -> Vec<Vec<u8>> {
                let terms =
                    outline.own_records(selection).filter(|record| record.key.binds_agents_above());
                let records = outline.rules(selection).chain(terms);
                records.map(|record| copy_of(outline, record)).collect()
            };
            let mut selection = outline.select(agent);
            if outline.records.iter().any(is_ours) {
                let group_of = |run: u32| outline.runs[run as usize].rules_in;
                let shared: Vec<u32> = (0..outline.runs.len() as u32)
                    .filter(|&run| outline.records_of(run).iter().any(is_theirs))
                    .map(group_of)
                    .collect();
                let own: Vec<u32>;
                (selection.runs, own) = selection
                    .runs
                    .iter()
                    .partition(|&&run| shared.binary_search(&group_of(run)).is_ok());
                for records in selection.runs.iter().map(|&run| outline.records_of(run)) {
                    // Left behind, its own schedule would bind the robots above it.
                    let is_alone = !records.iter().any(is_theirs);
                    for record in records.iter().filter(|record| {
                        is_ours(record) || (is_alone && record.key.binds_agents_above())
                    }) {
                        patch.at(record.line).instead = Some(Vec::new());
                    }
                }
                // Lines go to the top of its next group, since for some robots their order matters.
                for next in own {
                    let mut earlier = selection.clone();
                    earlier.runs = selection.runs.extract_if(.., |run| *run < next).collect();
                    if let Some(head) =
                        outline.records_of(next).iter().rfind(|record| is_ours(record))
                    {
                        patch.at(head.line).below.extend(lines_of(&earlier));
                    }
                }
                if selection.runs.is_empty() {
                    return None;
                }
            }
            Some(lines_of(&selection))
        })
    }

    /// Gives `agent` groups that it shares with nobody, with the same effect as before.
    pub(super) fn make_own_group(&mut self, agent: &Agent) {
        if !(self.keeps_groups && self.is_named(agent))
            && let Some(body) = self.leave_shared_groups(agent)
        {
            self.add_group(&[agent.name()], body);
        }
    }

    /// Replaces each record of the agent's own groups for which `rewrite` gives lines.
    fn rewrite(&mut self, agent: &Agent, rewrite: impl Fn(Key, &[u8]) -> Option<Vec<Vec<u8>>>) {
        self.change(|outline, patch| {
            let selection = outline.select(agent);
            let mut rules = outline.rules(&selection).map(|rule| (rule.key, outline.value(rule)));
            let stays_shut =
                rules.any(|(key, value)| shuts(key, value) && rewrite(key, value).is_none());
            for records in selection.runs.iter().map(|&run| outline.records_of(run)) {
                let mut rules_left = records.iter().filter(|record| record.key.is_rule()).count();
                for record in records.iter().filter(|record| travels(record)) {
                    let Some(mut lines) = rewrite(record.key, outline.value(record)) else {
                        continue;
                    };
                    rules_left -= usize::from(record.key.is_rule() && lines.is_empty());
                    if record.key.is_rule() && rules_left == 0 {
                        lines.push(idle_rule(stays_shut));
                    }
                    patch.at(record.line).instead = Some(lines);
                }
            }
        });
    }

    pub(super) fn remove(&mut self, agent: &Agent, is_unwanted: impl Fn(Key, &[u8]) -> bool) {
        self.rewrite(agent, |key, value| is_unwanted(key, value).then(Vec::new));
    }

    /// Adds a line at the end of the agent's last group. It must have a group of its own.
    pub(super) fn add_line(&mut self, agent: &Agent, line: Vec<u8>) {
        self.change(|outline, patch| {
            let selection = outline.select(agent);
            let last = outline
                .own_records(&selection)
                .filter(|record| record.key == Key::UserAgent || travels(record))
                .last();
            last.inspect(|last| patch.at(last.line).below.push(line));
        });
    }

    /// The values of the agent's records with this key.
    pub(super) fn values(&self, agent: &Agent, key: Key) -> Vec<Vec<u8>> {
        let bytes = self.bytes();
        let outline = Outline::read(&bytes, Dialect::Standard);
        let selection = outline.select(agent);
        let records: Vec<&Record> = if key.is_rule() {
            outline.rules(&selection).collect()
        } else {
            outline.own_records(&selection).collect()
        };
        records
            .into_iter()
            .filter(|record| record.key == key)
            .map(|record| outline.value(record).to_vec())
            .collect()
    }

    pub(super) fn has_rule(&self, agent: &Agent, key: Key, pattern: &[u8]) -> bool {
        self.values(agent, key).iter().any(|value| Pattern::new(value) == Pattern::new(pattern))
    }

    pub(super) fn set_rule(&mut self, agent: &Agent, key: Key, pattern: &[u8]) {
        let opposite = if key == Key::Allow { Key::Disallow } else { Key::Allow };
        if !self.has_rule(agent, key, pattern) || self.has_rule(agent, opposite, pattern) {
            self.add_rule(agent, key, opposite, pattern);
        }
        if shuts(key, pattern) && self.values(agent, key).iter().any(Vec::is_empty) {
            self.make_own_group(agent);
            self.remove(agent, |other, value| other == key && value.is_empty());
        }
    }

    fn add_rule(&mut self, agent: &Agent, key: Key, opposite: Key, pattern: &[u8]) {
        self.make_own_group(agent);
        let canonical = Pattern::new(pattern);
        self.remove(agent, |other, value| other == opposite && Pattern::new(value) == canonical);
        if self.has_rule(agent, key, pattern) {
            return;
        }
        let line = directive(key, pattern);
        self.change(|outline, patch| {
            let selection = outline.select(agent);
            let rules: Vec<&Record> = outline.rules(&selection).collect();
            // Above any rule that it outranks, so that first-match robots agree with the rest.
            let outranked = rules.iter().find(|rule| {
                rule.key == opposite && (1..pattern.len()).contains(&outline.value(rule).len())
            });
            match (
                outranked,
                rules.last().copied(),
                outline
                    .own_records(&selection)
                    .filter(|record| record.key == Key::UserAgent)
                    .last(),
            ) {
                (Some(rule), ..) => patch.at(rule.line).above.push(line),
                (_, Some(last), _)
                    if outline.value(last).is_empty() && !has_comment(outline, last) =>
                {
                    patch.at(last.line).instead = Some(vec![line])
                }
                (_, Some(last), _) | (_, _, Some(last)) => patch.at(last.line).below.push(line),
                _ => {}
            }
        });
    }

    pub(super) fn block(&mut self, agents: &[Agent]) {
        let mut newly_named = Vec::new();
        // Whoever is shut out now only through `*` or a fall-back stays so without a line of its own.
        for agent in agents.iter().filter(|agent| !self.is_closed_to(agent)).collect::<Vec<_>>() {
            let moved = self.leave_shared_groups(agent).is_some();
            if moved && !self.is_named(agent) {
                newly_named.push(agent.name());
            } else {
                self.remove(agent, |key, _| key == Key::Allow);
                self.set_rule(agent, Key::Disallow, b"/");
            }
        }
        if !newly_named.is_empty() {
            self.add_group(&newly_named, vec![directive(Key::Disallow, b"/")]);
        }
    }

    fn is_closed_to(&self, agent: &Agent) -> bool {
        let is_for_yandex =
            agent.name() == "*" || Dialect::Auto.for_agent(agent) == Dialect::Yandex;
        self.policy(agent).access() == Access::Closed
            && !(is_for_yandex && self.values(agent, Key::Disallow).iter().any(Vec::is_empty))
    }

    /// Lets a robot in that was shut out, as far as other robots are let in.
    pub(super) fn admit(&mut self, agent: &Agent) {
        if self.policy(agent).allows("/zq") && self.policy(agent).allows("/") {
            return;
        }
        self.make_own_group(agent);
        self.remove(agent, shuts);
        let star = Agent::unnamed();
        if self.policy(agent).access() == Access::Open && self.policy(&star).allows("/zq") {
            let carried = [Key::Allow, Key::Disallow].map(|key| {
                self.values(&star, key)
                    .into_iter()
                    .filter(|value| !value.is_empty())
                    .map(move |value| directive(key, &value))
            });
            let lines: Vec<Vec<u8>> = carried.into_iter().flatten().collect();
            if !lines.is_empty() {
                self.add_line(agent, lines.join(&b'\n'));
                self.remove(agent, |key, value| key.is_rule() && value.is_empty());
            }
        }
    }

    pub(super) fn is_named(&self, agent: &Agent) -> bool {
        Outline::read(&self.bytes(), Dialect::Standard)
            .values(Key::UserAgent)
            .any(|value| AgentValue(value).names(agent.name()))
    }

    /// Makes `wanted` the agent's only lines with this key for which `is_rival` holds.
    pub(super) fn set_lines(
        &mut self,
        agent: &Agent,
        key: Key,
        wanted: &[Vec<u8>],
        is_rival: impl Fn(&[u8]) -> bool,
    ) {
        if !self.values(agent, key).iter().filter(|value| is_rival(value)).eq(wanted) {
            self.make_own_group(agent);
            self.remove(agent, |other, value| other == key && is_rival(value));
            wanted.iter().for_each(|value| self.add_line(agent, directive(key, value)));
        }
    }
}

/// A repaired line stays as it was written, since some robots do not make the repair.
fn copy_of(outline: &Outline<'_>, record: &Record) -> Vec<u8> {
    match outline.mends.binary_search_by_key(&record.line, |mend| mend.line) {
        Ok(_) => line_of(outline, record).to_vec(),
        Err(_) => directive(record.key, outline.value(record)),
    }
}

fn has_comment(outline: &Outline<'_>, record: &Record) -> bool {
    line_of(outline, record).contains(&b'#')
}

fn line_of<'a>(outline: &'a Outline<'_>, record: &Record) -> &'a [u8] {
    let text = &outline.text.bytes;
    Line::all(text).nth(record.line as usize - 1).map_or(&[], |line| &text[line.span])
}
