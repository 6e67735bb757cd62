//! The robots that an owner means by a name or a purpose.

use doorsign::{Agent, Crawler, Purpose, Use};

use super::values::{SEPARATORS, one_value, refuse};
use crate::{Error, is_list_of_names};

/// What people add to a purpose, as in "SEO tools".
const KINDS: [&str; 7] =
    ["-tools", "-engines", "-crawlers", "-bots", "-robots", "-spiders", "-agents"];
const OTHER_WORDS: [(&str, Purpose); 7] = [
    ("ai-assistants", Purpose::AiUserFetch),
    ("ai-assistants,-for-a-user", Purpose::AiUserFetch),
    ("advertising", Purpose::Ads),
    ("archives", Purpose::Archive),
    ("link-previews", Purpose::Social),
    ("social-media", Purpose::Social),
    ("search-engine", Purpose::Search),
];
const EVERYONE: [&str; 9] =
    ["all", "any", "every", "everyone", "everybody", "everything", "every-robot", "bots", "robots"];
/// Products whose robots go by other names, and their operators.
const PRODUCTS: [(&str, &str); 9] = [
    ("bard", "Google"),
    ("bing", "Microsoft"),
    ("chatgpt", "OpenAI"),
    ("claude", "Anthropic"),
    ("copilot", "Microsoft"),
    ("facebook", "Meta"),
    ("gemini", "Google"),
    ("gpt", "OpenAI"),
    ("tiktok", "ByteDance"),
];

/// In lower case, with dashes, and without a word such as "bots" at its end.
fn plain(value: &str) -> String {
    let spelt = value.trim().to_ascii_lowercase().replace(['_', ' '], "-");
    KINDS.iter().find_map(|kind| spelt.strip_suffix(kind)).unwrap_or(&spelt).to_owned()
}

fn purpose(value: &str) -> Option<Purpose> {
    let spelt = plain(value);
    let known = OTHER_WORDS.iter().find(|(words, _)| *words == spelt).map(|&(_, purpose)| purpose);
    spelt.parse().ok().or(known).filter(|_| Crawler::find(value.trim()).is_none())
}

fn agent(value: &str) -> Result<Agent, Error> {
    let agent = Agent::new(one_value(value)?);
    let fits = |character: char| character.is_ascii_alphanumeric() || "-_. !".contains(character);
    let is_name = !agent.name().is_empty() && agent.name().chars().all(fits);
    if value.trim_start().starts_with('/') {
        return refuse(value, "is a path, not a robot; disallow or allow it instead");
    }
    if is_list(value) || (agent.name() != "*" && !is_name) {
        return refuse(value, "is not one robot's name; give each name by itself");
    }
    match choices(&agent) {
        Some(choices) => Err(Error::NoRobot { value: value.to_owned(), choices }),
        None => Ok(agent),
    }
}

/// Read as a User-Agent header, a list would mean only one of its names.
fn is_list(value: &str) -> bool {
    if value.contains('(') || Crawler::find(value.trim()).is_some() {
        return false;
    }
    let is_version = |part: &str| part.trim_start_matches('v').starts_with(char::is_numeric);
    let words = value.split([' ', '/']);
    is_list_of_names(value)
        || value.contains(SEPARATORS)
        || value.split('/').nth(1).is_some_and(|part| !is_version(part))
        || (value.contains('/') && words.filter_map(Crawler::find).count() > 1)
}

/// The known crawlers with this purpose, or else the one robot with this name.
pub(super) fn agents(value: &str) -> Result<Vec<Agent>, Error> {
    if let Some(purpose) = purpose(value) {
        return Ok(purpose.crawlers().map(|crawler| Agent::new(crawler.token)).collect());
    }
    let spelt = plain(value);
    let resembles = |purpose: &Purpose| {
        purpose.as_str().len() > 6 && strsim::osa_distance(&spelt, purpose.as_str()) <= 2
    };
    let is_use = spelt.parse::<Use>().is_ok();
    if spelt == "ai" || spelt.starts_with("ai-") || is_use || Purpose::ALL.iter().any(resembles) {
        let purposes: Vec<_> = Purpose::ALL.iter().map(|purpose| purpose.as_str()).collect();
        return refuse(value, format!("is no purpose; choose one of {}", purposes.join(", ")));
    }
    Ok(vec![agent(value)?])
}

/// [`agents`], and with the trainers the token that speaks to them all.
pub(super) fn agents_and_token(value: &str) -> Result<Vec<Agent>, Error> {
    let token = (purpose(value) == Some(Purpose::AiTraining)).then(super::training::token);
    Ok(agents(value)?.into_iter().chain(token).collect())
}

/// Whether a known crawler obeys a group with this name.
pub(super) fn is_known(agent: &Agent) -> bool {
    let is_its = |name: &&str| name.eq_ignore_ascii_case(agent.name());
    agent.name() == "*"
        || agent.crawler().is_some()
        || agent.names().count() > 1
        || Crawler::all().iter().any(|known| known.fallbacks.iter().any(is_its))
}

/// For a company, a product or a word such as "all", which no robot sends: the names to choose from.
fn choices(agent: &Agent) -> Option<String> {
    const SHOWN: usize = 8;

    let spelt = plain(agent.name());
    if is_known(agent) {
        return None;
    } else if EVERYONE.contains(&&*spelt) {
        return Some("*".to_owned());
    }
    let maker = PRODUCTS.iter().find(|(product, _)| *product == spelt).map(|(_, maker)| *maker);
    let is_theirs = |known: &&Crawler| {
        let is_named =
            known.operator.replace(' ', "").eq_ignore_ascii_case(&spelt.replace('-', ""));
        Some(known.operator) == maker || (is_named && !known.is_software() && spelt != "unknown")
    };
    let mut theirs: Vec<&Crawler> = Crawler::all().iter().filter(is_theirs).collect();
    // Whoever means Gemini and takes the first name must not leave Google Search.
    theirs.sort_by_key(|known| known.purpose != Purpose::AiTraining);
    let shown: Vec<&str> = theirs.iter().take(SHOWN).map(|known| known.token).collect();
    (!shown.is_empty()).then(|| shown.join(", "))
}
