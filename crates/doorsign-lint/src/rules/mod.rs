//! The rules. Each carries its own documentation, from which docs/lint-rules.md is made.

mod blocked_assets;
mod blocked_sitemap;
mod dead_key;
mod dead_rule;
mod development_sitemap;
mod dropped_star_rules;
mod extreme_schedule;
mod file_name;
mod first_match_order;
mod hash_in_pattern;
mod html_body;
mod ignored_schedule;
pub(crate) mod malformed_clean_param;
mod malformed_sitemap;
mod missing_training_token;
mod misspelt_agent;
mod misspelt_training_token;
mod modern_syntax;
mod name_google_cannot_match;
mod not_at_root;
mod not_utf_8;
mod only_named_robots;
mod overlapping_schedule;
mod regular_expression;
mod relative_sitemap;
mod repairs;
mod retired_agent;
mod search_engine_blocked;
mod secret_path;
mod senseless_value;
mod stranded_rule;
mod template_variable;
mod too_large_for_baidu;
mod too_large_for_google;
mod unknown_ignore;
mod unknown_key;
mod unmatchable_pattern;
mod unreadable_line;
mod utf_16;
mod whole_site_blocked;
mod wide_character;

use std::time::{Duration, SystemTime, UNIX_EPOCH};

pub use misspelt_agent::{crawler_meant_by, is_list_of_names};
pub(crate) use repairs::report_repair;

use doorsign::syntax::{Key, Repair, Repairs};

use crate::context::Context;
use crate::report::Report;
use crate::{Fixes, Severity, Template};

pub(crate) const HTML_BODY: &str = "html-body";
pub(crate) const UTF_16: &str = "utf-16";

static OWN_RULES: &[&Rule] = &[
    &html_body::RULE,
    &utf_16::RULE,
    &not_utf_8::RULE,
    &file_name::RULE,
    &not_at_root::RULE,
    &too_large_for_google::RULE,
    &too_large_for_baidu::RULE,
    &unreadable_line::RULE,
    &unknown_key::RULE,
    &dead_key::RULE,
    &relative_sitemap::RULE,
    &unmatchable_pattern::RULE,
    &hash_in_pattern::RULE,
    &dropped_star_rules::RULE,
    &dead_rule::RULE,
    &first_match_order::RULE,
    &modern_syntax::RULE,
    &name_google_cannot_match::RULE,
    &misspelt_agent::RULE,
    &whole_site_blocked::RULE,
    &only_named_robots::RULE,
    &senseless_value::RULE,
    &overlapping_schedule::RULE,
    &extreme_schedule::RULE,
    &ignored_schedule::RULE,
    &search_engine_blocked::RULE,
    &blocked_assets::RULE,
    &blocked_sitemap::RULE,
    &malformed_sitemap::RULE,
    &development_sitemap::RULE,
    &template_variable::RULE,
    &regular_expression::RULE,
    &wide_character::RULE,
    &malformed_clean_param::RULE,
    &stranded_rule::RULE,
    &retired_agent::RULE,
    &misspelt_training_token::RULE,
    &missing_training_token::RULE,
    &unknown_ignore::RULE,
    &secret_path::RULE,
];

/// A lint rule and its documentation.
#[derive(Debug)]
#[non_exhaustive]
pub struct Rule {
    /// Its stable code.
    pub code: &'static str,
    /// The highest severity of its findings.
    pub severity: Severity,
    /// What it finds.
    pub what: &'static str,
    /// Why that matters.
    pub why: &'static str,
    /// A file that it finds. A first line in brackets says how the file is stored.
    pub bad: &'static str,
    /// The file as it should be.
    pub good: &'static str,
    /// The messages and the help that only this rule gives.
    pub(crate) templates: &'static [Template],
    pub(crate) check: Check,
}

#[derive(Debug, Clone, Copy)]
pub(crate) enum Check {
    Repair(Repair),
    Own(fn(&Context<'_>, &mut Report<'_>)),
}

impl Rule {
    /// Every rule.
    pub fn all() -> impl Iterator<Item = &'static Rule> {
        repairs::RULES.iter().chain(OWN_RULES.iter().copied())
    }

    /// The rule with this code, in any letter case.
    pub fn find(code: &str) -> Option<&'static Rule> {
        Self::all().find(|rule| rule.code.eq_ignore_ascii_case(code.trim()))
    }

    /// The least set of fixes that corrects what it finds, if one does.
    pub fn fix(&self) -> Option<Fixes> {
        match self.check {
            Check::Repair(repair) if Repairs::CERTAIN.has(repair) => Some(Fixes::Certain),
            Check::Repair(_) => Some(Fixes::All),
            Check::Own(_) => (self.code == UTF_16).then_some(Fixes::Certain),
        }
    }
}

pub(crate) fn all_templates() -> impl Iterator<Item = Template> {
    let of_rules = Rule::all().flat_map(|rule| {
        let fault = match rule.check {
            Check::Repair(repair) => Some(repairs::fault(rule, repair)),
            Check::Own(_) => None,
        };
        fault.into_iter().chain(rule.templates.iter().copied())
    });
    of_rules.chain(repairs::TEMPLATES.iter().copied())
}

/// The key of an unknown record.
fn key_of(record: &[u8]) -> &[u8] {
    record.split(|&byte| byte == b':').next().unwrap_or(record).trim_ascii()
}

/// A moment in this minute of the day.
pub(crate) fn minute(of_day: u16) -> SystemTime {
    UNIX_EPOCH + Duration::from_secs(u64::from(of_day) * 60)
}

/// A value that makes sense for a schedule or signal key.
pub(crate) fn example_value(key: Key) -> &'static str {
    match key {
        Key::CrawlDelay => "5",
        Key::RequestRate => "1/10s 0100-0759",
        Key::VisitTime => "0100-0759",
        Key::ContentUsage => "train-ai=n, search=y",
        _ => "ai-train=no, search=yes",
    }
}
