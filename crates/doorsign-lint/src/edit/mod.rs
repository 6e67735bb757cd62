//! Creating and changing a file by what it should do.

mod groups;
mod names;
mod notes;
mod training;
mod values;

use std::collections::HashSet;

use doorsign::syntax::{Key, Text};
use doorsign::{Access, Agent, Pattern, Robots, Use};

use crate::document::Document;
use crate::phrase::templates;
use crate::{Error, Phrase};
use groups::directive;

templates! {
    WAS_UTF_16 = "edit.was-utf-16": "the file is now UTF-8; most crawlers could not read it as UTF-16, and will now start to obey all its rules";
    MIXED_ENCODINGS = "edit.mixed-encodings": "the new rules are in UTF-8, but the rest of the file is not";
}

pub(crate) const NOTES: &[crate::Template] = notes::TEMPLATES;

/// A set of changes. Applying it twice gives the same file as applying it once.
///
/// ```
/// let editor = doorsign_lint::Editor::new().agent("Googlebot")?.disallow("/print/")?;
/// let edited = editor.apply("User-agent: *\nDisallow: /cart\n")?;
/// assert!(edited.file.ends_with(b"User-agent: Googlebot\nDisallow: /cart\nDisallow: /print/\n"));
/// # Ok::<(), doorsign_lint::Error>(())
/// ```
///
/// A method that takes a value fails if that could not be written as one directive.
#[derive(Debug, Clone, Default)]
#[must_use]
pub struct Editor {
    agents: Vec<Agent>,
    blocked: Vec<Agent>,
    admitted: Vec<Agent>,
    rules: Vec<(Key, String)>,
    removed: Vec<String>,
    schedule: Vec<(Key, String)>,
    uses: Vec<(Use, bool)>,
    sitemaps: Vec<String>,
    clean_params: Vec<String>,
    every_group: bool,
    content_usage: bool,
}

/// An edited file.
#[derive(Debug, Clone, PartialEq, Eq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize))]
#[non_exhaustive]
pub struct Edited {
    /// Its bytes.
    pub file: Vec<u8>,
    /// Where the edit does less than it may seem to, as sentences.
    pub notes: Vec<Phrase>,
}

impl Editor {
    /// No changes yet.
    pub fn new() -> Self {
        Self::default()
    }

    /// Makes the paths, schedule and signals apply to this robot instead of `*`. A robot that gets a
    /// group of its own keeps the rules that it had.
    pub fn agent(mut self, name: &str) -> Result<Self, Error> {
        self.agents.extend(names::agents(name)?);
        Ok(self)
    }

    /// Makes the paths, schedule and signals apply to `*` and to every other group, each where it
    /// stands. A named group that is shut out of the whole site stays as it is.
    pub fn every_group(self) -> Self {
        Self { every_group: true, ..self }
    }

    /// Shuts a robot, `*`, or the known crawlers with a purpose out of the whole site. Blocking
    /// `ai-training` also refuses it by the training token.
    pub fn block(mut self, purpose_or_name: &str) -> Result<Self, Error> {
        self.blocked.extend(names::agents_and_token(purpose_or_name)?);
        Ok(self)
    }

    /// Lets them in again, as far as `*` is. This wins over [`block`](Self::block).
    pub fn admit(mut self, purpose_or_name: &str) -> Result<Self, Error> {
        self.admitted.extend(names::agents_and_token(purpose_or_name)?);
        Ok(self)
    }

    /// Adds a Disallow rule, in place of an Allow for the same pattern.
    pub fn disallow(self, pattern: &str) -> Result<Self, Error> {
        self.rule(Key::Disallow, pattern)
    }

    /// Adds an Allow rule, in place of a Disallow for the same pattern.
    pub fn allow(self, pattern: &str) -> Result<Self, Error> {
        self.rule(Key::Allow, pattern)
    }

    fn rule(mut self, key: Key, pattern: &str) -> Result<Self, Error> {
        let written = values::new_pattern(pattern)?;
        if self.rules.iter().any(|(other, earlier)| *other != key && *earlier == written) {
            return Err(Error::Value {
                value: pattern.to_owned(),
                problem: "cannot be both allowed and disallowed".to_owned(),
            });
        }
        self.rules.push((key, written));
        Ok(self)
    }

    /// Removes the rules with this pattern.
    pub fn remove(mut self, pattern: &str) -> Result<Self, Error> {
        self.removed.push(values::pattern(pattern)?);
        Ok(self)
    }

    /// Sets the Crawl-delay, in seconds unless a unit follows.
    pub fn crawl_delay(self, delay: &str) -> Result<Self, Error> {
        self.scheduled(Key::CrawlDelay, delay, 0)
    }

    /// Adds a Request-rate such as `1/10s 09:00-17:59`, whose window is in a zone `offset_minutes`
    /// ahead of UTC. Those given replace the file's.
    pub fn request_rate(self, rate: &str, offset_minutes: i32) -> Result<Self, Error> {
        self.scheduled(Key::RequestRate, rate, offset_minutes)
    }

    /// Adds a Visit-time such as `01:00-05:59`, likewise.
    pub fn visit_time(self, window: &str, offset_minutes: i32) -> Result<Self, Error> {
        self.scheduled(Key::VisitTime, window, offset_minutes)
    }

    fn scheduled(mut self, key: Key, value: &str, offset_minutes: i32) -> Result<Self, Error> {
        self.schedule.push((key, values::schedule(key, value, offset_minutes)?));
        Ok(self)
    }

    /// Consents to a use of the whole site, or refuses it, as a Content-Signal. Training is also
    /// set by the training token, unless the edit is only for named robots.
    pub fn usage(mut self, purpose: Use, allowed: bool) -> Self {
        self.uses.retain(|&(other, _)| other != purpose);
        self.uses.push((purpose, allowed));
        self
    }

    /// Whether to write the uses as Content-Usage too. Lighthouse fails a file for that key, so
    /// otherwise only a line that is there is kept up to date.
    pub fn content_usage(self, content_usage: bool) -> Self {
        Self { content_usage, ..self }
    }

    /// Adds a Sitemap.
    pub fn sitemap(mut self, url: &str) -> Result<Self, Error> {
        self.sitemaps.push(values::url(url)?);
        Ok(self)
    }

    /// Adds a Clean-param such as `ref&sid /forum/`.
    pub fn clean_param(mut self, value: &str) -> Result<Self, Error> {
        self.clean_params.push(values::clean_param(value)?);
        Ok(self)
    }

    /// A new file that does this, and otherwise allows everything.
    pub fn create(&self) -> Edited {
        self.apply("User-agent: *\nDisallow:\n").expect("the start is a small robots.txt")
    }

    /// `file` with these changes, and every other line kept. If it changes, UTF-16 becomes UTF-8.
    ///
    /// # Errors
    /// If the file is past the limit, is an HTML page, or has too many groups to edit them all.
    pub fn apply(&self, file: impl AsRef<[u8]>) -> Result<Edited, Error> {
        let mut document = Document::new(file.as_ref())?;
        if Text::new(file.as_ref()).is_html() {
            return Err(Error::Html);
        }
        let (before, was_utf_16) = (document.text.clone(), Text::new(file.as_ref()).is_utf16());
        let agents = if self.agents.is_empty() && !self.every_group {
            vec![Agent::unnamed()]
        } else {
            self.agents.clone()
        };
        // The `*` rules come first, since robots that are admitted next take them along.
        let (star, named): (Vec<&Agent>, Vec<&Agent>) =
            agents.iter().partition(|agent| agent.name() == "*");
        star.iter().for_each(|agent| self.edit_group(&mut document, agent));
        let is_robot = |agent: &&Agent| !training::is_token(agent);
        let admitted = || self.admitted.iter().filter(is_robot);
        let blocked =
            self.blocked.iter().filter(is_robot).filter(|agent| !self.admitted.contains(agent));
        let (star_blocked, blocked): (Vec<Agent>, Vec<Agent>) =
            blocked.cloned().partition(|agent| agent.name() == "*");
        for agent in admitted() {
            // Admitted while `*` is being shut out, it keeps what `*` had.
            if !star_blocked.is_empty() {
                document.make_own_group(agent);
            }
            document.admit(agent);
        }
        document.block(&blocked);
        document.block(&star_blocked);
        // Creating a group for a fall-back name may just have shut one of them out again.
        admitted().for_each(|agent| document.admit(agent));
        self.edit_training(&mut document, !star.is_empty() || self.every_group);
        named.iter().for_each(|agent| self.edit_group(&mut document, agent));
        // A blocked robot keeps the exceptions that were asked for with the block.
        if !(self.blocked.is_empty() && self.admitted.is_empty() && named.is_empty()) {
            star.iter().for_each(|agent| self.edit_group(&mut document, agent));
        }

        if self.every_group {
            self.edit_every_group(&mut document)?;
        }
        for value in &self.clean_params {
            let line = directive(Key::CleanParam, value.as_bytes());
            let known = Robots::parse(document.bytes());
            if !Robots::parse(&line)
                .clean_params()
                .iter()
                .all(|new| known.clean_params().contains(new))
            {
                document.append_record(Key::CleanParam, value);
            }
        }
        for url in &self.sitemaps {
            if !Robots::parse(document.bytes()).sitemaps().contains(url) {
                document.append_record(Key::Sitemap, url);
            }
        }
        let file =
            if document.text == before { file.as_ref().to_vec() } else { document.finish()? };
        let mut notes = self.notes(&before, &file, &agents);
        if was_utf_16 && !Text::new(&file).is_utf16() {
            notes.push(WAS_UTF_16.into());
        }
        if str::from_utf8(&before).is_err()
            && self.rules.iter().any(|(_, pattern)| !pattern.is_ascii())
        {
            notes.push(MIXED_ENCODINGS.into());
        }
        Ok(Edited { notes, file })
    }

    fn edit_training(&self, document: &mut Document, is_for_all: bool) {
        let stated = self.uses.iter().find(|&&(purpose, _)| purpose == Use::TrainAi && is_for_all);
        if let Some(&(_, allowed)) = stated {
            document.state_training(allowed);
        } else if self.admitted.iter().any(training::is_token) {
            document.withdraw_training_refusal();
        } else if self.blocked.iter().any(training::is_token) {
            document.block(&[training::token()]);
        }
    }

    fn edit_every_group(&self, document: &mut Document) -> Result<(), Error> {
        /// Each group's edit reads the file anew. This is the most of groups times bytes.
        const MOST_WORK: usize = 256 << 20;

        if !(self.rules.is_empty() && self.removed.is_empty()) {
            document.set_token_apart();
        }
        let (robots, mut seen) = (Robots::parse(document.bytes()), HashSet::new());
        let mut agents: Vec<Agent> =
            std::iter::once(Agent::unnamed()).chain(robots.agents()).collect();
        agents.retain(|agent| seen.insert(robots.groups_of(agent)));
        if agents.len() * document.text.len() > MOST_WORK {
            return Err(Error::TooManyGroups);
        }
        document.keeps_groups = true;
        let is_open = |agent: &Agent| robots.for_agent(agent).access() != Access::Closed;
        // On a closed site, an Allow or a removal can only be meant for `*`.
        let opens =
            !self.removed.is_empty() || self.rules.iter().any(|(key, _)| *key == Key::Allow);
        let is_for_star = opens || !agents.iter().any(is_open);
        for agent in
            agents.iter().filter(|agent| is_open(agent) || (is_for_star && agent.name() == "*"))
        {
            self.edit_group(document, agent);
        }
        Ok(())
    }

    fn edit_group(&self, document: &mut Document, agent: &Agent) {
        for pattern in self
            .removed
            .iter()
            .filter(|pattern| !self.rules.iter().any(|(_, added)| added == *pattern))
        {
            if [Key::Allow, Key::Disallow]
                .iter()
                .any(|&key| document.has_rule(agent, key, pattern.as_bytes()))
            {
                document.make_own_group(agent);
                document.remove(agent, |key, value| {
                    key.is_rule() && Pattern::new(value) == Pattern::new(pattern)
                });
            }
        }
        for (key, pattern) in &self.rules {
            document.set_rule(agent, *key, pattern.as_bytes());
        }
        for key in [Key::CrawlDelay, Key::RequestRate, Key::VisitTime] {
            let wanted: Vec<Vec<u8>> = self
                .schedule
                .iter()
                .filter(|(other, _)| *other == key)
                .map(|(_, value)| value.clone().into())
                .collect();
            if !wanted.is_empty() {
                document.set_lines(agent, key, &wanted, |_| true);
            }
        }
        for key in [Key::ContentSignal, Key::ContentUsage] {
            self.edit_signal(document, agent, key);
        }
    }

    /// Sets our uses in the line for the whole site, and keeps what else that says.
    fn edit_signal(&self, document: &mut Document, agent: &Agent, key: Key) {
        let ours = self.uses.iter().map(|&(purpose, allowed)| match (key, purpose) {
            (Key::ContentUsage, Use::AiInput) => ("ai-use", if allowed { "y" } else { "n" }),
            (Key::ContentUsage, _) => (purpose.as_str(), if allowed { "y" } else { "n" }),
            (_, Use::TrainAi) => ("ai-train", if allowed { "yes" } else { "no" }),
            _ => (purpose.as_str(), if allowed { "yes" } else { "no" }),
        });
        let is_site_wide = |value: &[u8]| !value.starts_with(b"/");
        let written: Vec<Vec<u8>> =
            document.values(agent, key).into_iter().filter(|value| is_site_wide(value)).collect();
        if key == Key::ContentUsage && written.is_empty() && !self.content_usage {
            return;
        }
        let written = String::from_utf8_lossy(&written.join(&b',')).into_owned();
        let mut items: Vec<String> = written
            .split(',')
            .map(|item| item.trim().to_owned())
            .filter(|item| !item.is_empty())
            .collect();
        let mut changed = false;
        for (label, answer) in ours {
            let (item, is_rival) = (format!("{label}={answer}"), |item: &String| {
                item.split('=').next().is_some_and(|other| other.trim().eq_ignore_ascii_case(label))
            });
            if !items.iter().filter(|other| is_rival(other)).eq([&item]) {
                items.retain(|other| !is_rival(other));
                items.push(item);
                changed = true;
            }
        }
        if changed {
            document.set_lines(agent, key, &[items.join(", ").into()], is_site_wide);
        }
    }
}
