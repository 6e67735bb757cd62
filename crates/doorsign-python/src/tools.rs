//! Pages, lint, diff, sitemaps and the command.

use std::ffi::OsString;

use doorsign::Robots;
use doorsign_gate::{PageAnswer, SiteTerms};
use doorsign_json::{Change, Finding, Link};
use doorsign_lint::{Differ, Fixes, Linter};
use doorsign_page::{Page, TdmRep};
use doorsign_sitemap::{SitemapItem, SitemapReader};
use pyo3::prelude::*;
use pyo3::types::PyString;
use serde_json::{Value, json};

use crate::convert::{self, Object, bytes, text, texts, value_error};
use crate::gate::Terms;
use crate::robots::Policy;

#[pyfunction]
#[pyo3(signature = (body, agent, headers, url, policy, tdmrep, at, links, terms = None))]
#[expect(clippy::too_many_arguments, reason = "they are `doorsign.page`'s")]
pub fn page<'py>(
    body: &Object<'py>,
    agent: &Object<'py>,
    headers: Vec<(Object<'py>, Object<'py>)>,
    url: Option<&Object<'py>>,
    policy: Option<&Policy>,
    tdmrep: Option<&Object<'py>>,
    at: Option<&Object<'py>>,
    links: bool,
    terms: Option<&Terms>,
) -> PyResult<Object<'py>> {
    let (py, agent, time) = (body.py(), convert::agent(agent, None)?, convert::time(at)?);
    let tdmrep = tdmrep
        .map(|file| TdmRep::parse(bytes(file, "tdmrep")?).map_err(value_error))
        .transpose()?;
    let content = bytes(body, "body")?;
    let decoded = body.is_instance_of::<PyString>().then(|| String::from_utf8_lossy(content));
    let mut page = decoded.as_deref().map_or_else(|| Page::new(content), Page::from_text);
    for (name, value) in &headers {
        page = page.header(text(name, "a header's name")?, bytes(value, "a header's value")?);
    }
    let url = url.map(|url| text(url, "url")).transpose()?;
    let given =
        SiteTerms { site: policy.map(|policy| policy.site.clone()), tdmrep: tdmrep.map(Ok) };
    let terms = terms.map_or(&given, |terms| &terms.0);
    let report = py.detach(|| {
        let answer = PageAnswer::new(page, url.as_deref(), terms, &agent, time)?;
        let (found, permissions) =
            (links.then(|| answer.links().into_list()).transpose()?, &answer.permissions);
        let mut report = json!(doorsign_json::Page::from(permissions));
        report["links"] =
            found.into_iter().flatten().map(|link| json!(Link::from(link))).collect::<Value>();
        Ok::<_, doorsign_page::Error>(report)
    });
    convert::result(py, "Page", &report.map_err(value_error)?)
}

fn linter(ignore: Option<&Object<'_>>) -> PyResult<Linter> {
    let codes = ignore.map(|codes| texts(codes, "ignore")).transpose()?.unwrap_or_default();
    codes.iter().try_fold(Linter::new(), |linter, code| linter.ignore(code)).map_err(value_error)
}

fn robots_txt<'a>(body: &'a Object<'_>, name: &str) -> PyResult<&'a [u8]> {
    Some(bytes(body, name)?)
        .filter(|file| file.len() <= doorsign::MAX_ROBOTS_BYTES)
        .ok_or_else(|| value_error(doorsign_lint::Error::TooLarge))
}

/// The mistakes in a robots.txt, but for the rules whose codes are in `ignore`.
#[pyfunction]
#[pyo3(signature = (body, *, ignore = None))]
pub fn lint<'py>(body: &Object<'py>, ignore: Option<&Object<'py>>) -> PyResult<Vec<Object<'py>>> {
    let (py, linter, file) = (body.py(), linter(ignore)?, robots_txt(body, "body")?);
    py.detach(|| linter.lint(file))
        .iter()
        .map(|finding| convert::result(py, "Finding", &Finding::from(finding)))
        .collect()
}

/// The file with the certain fixes made, and with `fix_all` the likely ones too.
#[pyfunction]
#[pyo3(signature = (body, *, fix_all = false, ignore = None))]
pub fn fix(body: &Object<'_>, fix_all: bool, ignore: Option<&Object<'_>>) -> PyResult<Vec<u8>> {
    let (linter, file) = (linter(ignore)?, bytes(body, "body")?);
    body.py()
        .detach(|| linter.fix(file, if fix_all { Fixes::All } else { Fixes::Certain }))
        .map_err(value_error)
}

/// What changes between two files, with one item for each robot and change.
#[pyfunction]
#[pyo3(signature = (old, new, *, agents = None, dialect = "auto", urls = None))]
pub fn diff<'py>(
    old: &Object<'py>,
    new: &Object<'py>,
    agents: Option<&Object<'py>>,
    dialect: &str,
    urls: Option<&Object<'py>>,
) -> PyResult<Vec<Object<'py>>> {
    let list = |object: Option<&Object<'_>>, name| {
        object.map(|object| texts(object, name)).transpose().map(Option::unwrap_or_default)
    };
    let agents = list(agents, "agents")?;
    let differ =
        Differ::new().dialect(convert::dialect(dialect)?).agents(&agents).urls(list(urls, "urls")?);
    let (py, old, new) = (old.py(), robots_txt(old, "old")?, robots_txt(new, "new")?);
    let files = py.detach(|| [old, new].map(Robots::parse));
    convert::warn_of_names(py, &agents, &files.each_ref())?;
    for (_, name) in files.into_iter().zip(["old", "new"]).filter(|(file, _)| file.is_html()) {
        convert::warn(py, &format!("{name} is an HTML page, in which robots find no rules"))?;
    }
    Change::all(&py.detach(|| differ.diff(old, new)))
        .map(|change| convert::result(py, "Change", &change))
        .collect()
}

/// An entry, or else a warning is issued.
pub fn sitemap_entry(py: Python<'_>, item: SitemapItem) -> PyResult<Option<Object<'_>>> {
    let (entry, is_sitemap) = match item {
        SitemapItem::Page(entry) => (entry, false),
        SitemapItem::Sitemap(entry) => (entry, true),
        SitemapItem::Warning(problem) | SitemapItem::Failure(problem) => {
            return convert::warn(py, &problem.to_string()).map(|()| None);
        }
        _ => return Ok(None),
    };
    convert::result(
        py,
        "SitemapEntry",
        &json!({"url": entry.url, "lastmod": entry.lastmod, "is_sitemap": is_sitemap}),
    )
    .map(Some)
}

/// The entries of one sitemap or feed. A damaged one gives its good entries and a warning.
#[pyfunction]
#[pyo3(signature = (body, url = None))]
pub fn read_sitemap<'py>(
    body: &Object<'py>,
    url: Option<&Object<'py>>,
) -> PyResult<Vec<Object<'py>>> {
    let (py, file, url) =
        (body.py(), bytes(body, "body")?, url.map(|url| text(url, "url")).transpose()?);
    let mark: &[u8] = if body.is_instance_of::<PyString>() && !file.starts_with(b"\xEF\xBB\xBF") {
        b"\xEF\xBB\xBF"
    } else {
        b""
    };
    let items: Vec<_> = py
        .detach(|| SitemapReader::new(std::io::Read::chain(mark, file), url.as_deref()).collect());
    let entries = items.into_iter().map(|item| match item {
        SitemapItem::Failure(reason) => {
            Err(value_error(format!("cannot read the sitemap: {reason}")))
        }
        item => sitemap_entry(py, item),
    });
    entries.filter_map(Result::transpose).collect()
}

#[pyfunction]
pub fn main(py: Python<'_>, arguments: Vec<OsString>) -> u8 {
    py.detach(|| doorsign_cli::run(arguments))
}
