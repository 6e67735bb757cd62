//! Folds every statement about a page into its [`Permissions`].

use std::time::SystemTime;

use doorsign::{Agent, Policy, Preference, Preferences, Rule, Use, Verdict};

use crate::directive::{self, Directive, Item};
use crate::links::header_links;
use crate::scan::{Attribute, Element, Tag};
use crate::tdm::Reservation;
use crate::{Permissions, Place, Source};

const MOST_LISTED: usize = 100;
const RSL_TYPE: &str = "application/rsl+xml";

pub(crate) struct Reading<'a> {
    pub agent: &'a Agent,
    pub time: SystemTime,
    pub is_image: bool,
    pub permissions: Permissions,
    pub reservation: Reservation,
}

fn push_capped<T: PartialEq>(list: &mut Vec<T>, item: T) {
    if list.len() < MOST_LISTED && !list.contains(&item) {
        list.push(item);
    }
}

fn tighten<T: Ord>(limit: &mut Option<T>, other: Option<T>) {
    *limit = limit.take().into_iter().chain(other).min();
}

impl Reading<'_> {
    fn is_addressed(&self, name: &str) -> bool {
        !name.is_empty()
            && self.agent.names().chain(["robots", "*"]).any(|ours| ours.eq_ignore_ascii_case(name))
    }

    /// Whether a label looks meant for this robot: `robot`, `“robots”`, `googlebot, bingbot`.
    fn nearly_addresses(&self, label: &str) -> bool {
        let names = ["robot", "robots", "x-robots-tag", "x-robot-tag", "x-robots"];
        let mut words = label.split([',', ' ', '“', '”', '‘', '’']);
        words.any(|word| {
            !word.is_empty()
                && self.agent.names().chain(names).any(|name| name.eq_ignore_ascii_case(word))
        })
    }

    fn warn(&mut self, source: &Source, problem: &str) {
        push_capped(&mut self.permissions.warnings, format!("{problem}, in {source}"));
    }

    pub fn read_robots_txt(&mut self, policy: &Policy, url: &str) {
        let source =
            |rule: Rule<'_>| Source::new(Place::RobotsTxt, Some(rule.line()), &rule.to_string());
        let (decision, usage) = (policy.check_at(url, self.time), policy.usage(url));
        self.permissions.fetch = Some((decision.verdict(), decision.rule().map(source)));
        for &purpose in Use::ALL {
            if let Some(rule) = usage.rule(purpose) {
                self.permissions.usage[purpose as usize].state(usage.get(purpose), &source(rule));
            }
        }
        self.permissions.licenses = policy.licenses().iter().take(MOST_LISTED).cloned().collect();
    }

    pub fn read_header(&mut self, name: &str, value: &str) {
        let source = || Source::new(Place::Header, None, &format!("{name}: {value}"));
        match name.to_ascii_lowercase().as_str() {
            "x-robots-tag" => self.read_list(value, &source()),
            "content-usage" => {
                self.read_preferences(Preferences::from_content_usage(value), &source())
            }
            "content-signal" => {
                self.read_preferences(Preferences::from_content_signal(value), &source())
            }
            "link" => header_links(value, &["license", RSL_TYPE])
                .for_each(|url| push_capped(&mut self.permissions.licenses, url.to_owned())),
            other if self.nearly_addresses(other) => {
                self.warn(&source(), "robots read only X-Robots-Tag")
            }
            other => self.read_tdm(other, value, source),
        }
    }

    /// `line` is asked only for tags that matter, since counting lines takes time.
    pub fn read_tag(&mut self, element: Element, tag: &Tag, line: impl FnOnce() -> u32) {
        let text = |attribute| String::from_utf8_lossy(tag.get(attribute).unwrap_or_default());
        if element == Element::Link
            && tag.lists(Attribute::Rel, &["license"])
            && tag.lists(Attribute::Type, &[RSL_TYPE])
        {
            push_capped(&mut self.permissions.licenses, text(Attribute::Href).into_owned());
        }
        let name = text(Attribute::Name);
        if element != Element::Meta {
            return;
        }
        let content = text(Attribute::Content);
        let labels = [
            ("name", Attribute::Name),
            ("http-equiv", Attribute::HttpEquiv),
            ("property", Attribute::Property),
        ];
        if let Some((label, attribute)) =
            labels.into_iter().find(|&(_, attribute)| self.nearly_addresses(&text(attribute)))
            && !self.is_addressed(&name)
        {
            let source = Source::new(
                Place::Tag,
                Some(line()),
                &format!("<meta {label}=\"{}\" content=\"{content}\">", text(attribute)),
            );
            return self.warn(&source, "robots read only name=\"robots\" or one robot's name");
        }
        let source = || {
            Source::new(
                Place::Tag,
                Some(line()),
                &format!("<meta name=\"{name}\" content=\"{content}\">"),
            )
        };
        if !self.is_addressed(&name) {
            self.read_tdm(&name, &content, source);
        } else if tag.get(Attribute::Content).is_none() {
            self.warn(&source(), "the content attribute is missing");
        } else {
            self.read_list(&content, &source());
        }
    }

    fn read_tdm(&mut self, name: &str, value: &str, source: impl FnOnce() -> Source) {
        if name.eq_ignore_ascii_case("tdm-policy") {
            self.reservation.policy = Some(value.to_owned());
        } else if name.eq_ignore_ascii_case("tdm-reservation") {
            let source = source();
            if !self.reservation.state(value, source.clone()) {
                self.warn(&source, "the value must be 1 or 0");
            }
        }
    }

    fn read_preferences(&mut self, preferences: Option<Preferences>, source: &Source) {
        let Some(preferences) = preferences.filter(|&stated| stated != Preferences::default())
        else {
            return self.warn(source, "no preference can be read");
        };
        for &purpose in Use::ALL {
            self.permissions.usage[purpose as usize].state(preferences.get(purpose), source);
        }
    }

    fn read_list(&mut self, list: &str, source: &Source) {
        let is_header = source.place == Place::Header;
        let (mut addressed, mut ever_addressed) = (true, !is_header);
        let agent = self.agent;
        let is_own = |name: &str| agent.names().any(|own| own.eq_ignore_ascii_case(name));
        directive::parse(list, is_header.then_some(&is_own), |item| match item {
            Item::Robot(name) => addressed = self.is_addressed(name),
            Item::Directive(directive) if addressed => {
                ever_addressed = true;
                self.apply(directive, source);
            }
            Item::Problem(problem)
                if addressed && self.permissions.warnings.len() < MOST_LISTED =>
            {
                self.warn(source, &problem)
            }
            _ => {}
        });
        if ever_addressed && self.permissions.statements.len() < MOST_LISTED {
            self.permissions.statements.push(source.clone());
        }
    }

    fn apply(&mut self, directive: Directive, source: &Source) {
        let page = &mut self.permissions;
        match directive {
            Directive::All | Directive::None => {
                page.index.state(directive == Directive::All, source);
                page.follow.state(directive == Directive::All, source);
            }
            Directive::Index | Directive::NoIndex => {
                page.index.state(directive == Directive::Index, source)
            }
            Directive::Follow | Directive::NoFollow => {
                page.follow.state(directive == Directive::Follow, source)
            }
            Directive::NoArchive => page.archive.state(false, source),
            Directive::NoSnippet | Directive::MaxSnippet(Some(0)) => {
                page.snippet.state(false, source);
                page.max_snippet = Some(0);
            }
            Directive::NoTranslate => page.translate.state(false, source),
            Directive::NoImageIndex => page.index_images.state(false, source),
            Directive::IndexIfEmbedded => page.index_if_embedded = true,
            Directive::NoImageAi if !self.is_image => page.train_on_images.state(false, source),
            Directive::NoAi | Directive::NoImageAi => {
                page.usage[Use::TrainAi as usize].state(Preference::Disallow, source)
            }
            Directive::Use(purpose, preference) => {
                page.usage[purpose as usize].state(preference, source)
            }
            Directive::MaxSnippet(limit) => tighten(&mut page.max_snippet, limit),
            Directive::MaxVideoPreview(limit) => tighten(&mut page.max_video_preview, limit),
            Directive::MaxImagePreview(size) => tighten(&mut page.max_image_preview, Some(size)),
            Directive::UnavailableAfter(end) => {
                tighten(&mut page.unavailable_after, Some(end));
                if self.time > end {
                    page.index.state(false, source);
                }
            }
            Directive::Harmless => {}
        }
    }

    pub fn finish(self) -> Permissions {
        let Self { permissions: mut page, reservation, agent, time, .. } = self;
        let train_ai = &mut page.usage[Use::TrainAi as usize];
        reservation.reserved_by.inspect(|source| train_ai.state(Preference::Disallow, source));
        page.tdm_policy = reservation.policy;
        train_ai
            .source
            .as_ref()
            .inspect(|source| page.train.state(train_ai.preference == Preference::Allow, source));
        if let Some((Verdict::Disallow, Some(rule))) = &page.fetch {
            page.train.state(false, rule);
        }
        page.train
            .source
            .as_ref()
            .inspect(|source| page.train_on_images.state(page.train.allowed, source));

        if page.follow.source.is_none()
            && agent.crawler().is_some_and(|crawler| !crawler.follows_by_default)
        {
            let habit = format!("{} follows links only where a page says follow", agent.name());
            page.follow.state(false, &Source::new(Place::Crawler, None, &habit));
        }
        page.index_if_embedded &=
            !page.index.allowed && page.unavailable_after.is_none_or(|end| time <= end);
        if page.hides_noindex() {
            let warning = "robots.txt blocks this page, so no obedient robot will see its noindex and the URL can \
                still be listed; to keep it out of results, allow it to be fetched";
            page.warnings.truncate(MOST_LISTED - 1);
            page.warnings.insert(0, warning.to_owned());
        }
        page
    }
}
