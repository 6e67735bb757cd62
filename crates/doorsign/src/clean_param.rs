//! Clean-param: query parameters that do not change a page.

use std::borrow::Cow;

use crate::bytes::{lossy, words};
use crate::canonical;
use crate::matcher::glob;
use crate::url::{self, PathForm};

/// A `Clean-param` line: `ref&sid /forum/`.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct CleanParam {
    parameters: Vec<String>,
    pattern: Vec<u8>,
}

impl CleanParam {
    pub(crate) fn parse(value: &[u8]) -> Option<Self> {
        let mut words = words(value);
        let names = words.next()?.split(|&byte| byte == b'&');
        let mut parameters: Vec<String> =
            names.filter(|name| !name.is_empty()).map(lossy).collect();
        parameters.sort_unstable();
        let pattern = canonical::pattern(words.next().unwrap_or(b"/"));
        (!parameters.is_empty() && words.next().is_none()).then_some(Self { parameters, pattern })
    }

    /// The parameters' names, sorted.
    pub fn parameters(&self) -> &[String] {
        &self.parameters
    }

    /// The pattern of the paths that it covers, `/` for the whole site.
    pub fn path(&self) -> Cow<'_, str> {
        String::from_utf8_lossy(&self.pattern)
    }
}

/// `url` without the parameters that `rules` list for its path.
pub fn clean_url<'a>(rules: &[CleanParam], url: &'a str) -> Cow<'a, str> {
    let (request, fragment) = url.split_at(url.find('#').unwrap_or(url.len()));
    let Some((page, query)) = request.split_once('?') else { return url.into() };
    let Ok(path) = url::path(page.as_bytes(), PathForm::Canonical) else { return url.into() };
    let covering: Vec<_> =
        rules.iter().filter(|rule| glob::matches(&rule.pattern, &path)).collect();
    let is_listed = |pair: &str| {
        let name = pair.split('=').next().unwrap_or(pair);
        covering.iter().any(|rule| {
            rule.parameters.binary_search_by(|listed| listed.as_str().cmp(name)).is_ok()
        })
    };
    let (dropped, kept): (Vec<&str>, Vec<&str>) =
        query.split('&').partition(|pair| is_listed(pair));
    match (dropped.is_empty(), kept.is_empty()) {
        (true, _) => url.into(),
        (false, true) => format!("{page}{fragment}").into(),
        (false, false) => format!("{page}?{}{fragment}", kept.join("&")).into(),
    }
}
