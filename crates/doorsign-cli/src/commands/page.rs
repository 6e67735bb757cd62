//! `doorsign page`: what may this robot do with this page?

use std::io::{self, Write};
use std::time::SystemTime;

use anyhow::{Context, Result, ensure};
use doorsign::{Agent, Dialect, Preference, Robots, Use, Verdict};
use doorsign_gate::{Answer, PageAnswer, Site, SiteTerms, as_typed};
use doorsign_page::{Links, MAX_PAGE_BYTES, Page, Permissions, TdmRep};
use serde::{Serialize, Serializer};

use crate::network::{Fetching, LivePage};
use crate::output::{self, Format, Stdout};
use crate::source::Source;
use crate::status::Status;
use crate::terminal::{self, BAD, FAINT, GOOD, MIXED, Styled, count, safe};
use crate::time;

/// Say whether a robot may index, follow, archive or train on a page
#[derive(clap::Args)]
pub struct Args {
    /// The page: a file, - for stdin, or a URL to fetch
    source: Source,
    /// A response header, such as 'X-Robots-Tag: noindex'; repeat it for several
    #[arg(long = "header", short = 'H', value_name = "K: V", value_parser = parse_header)]
    headers: Vec<(String, String)>,
    /// The robot's name or whole User-Agent header [default: a robot that the page does not name]
    #[arg(long, value_name = "NAME", value_parser = super::agent_parser)]
    agent: Option<String>,
    /// The page's own URL, against which its links are resolved
    #[arg(long)]
    url: Option<String>,
    /// The site's robots.txt, for one verdict on the whole [default: for a URL, its site's own]
    #[arg(long, value_name = "SOURCE")]
    robots: Option<Source>,
    /// Whose reading of robots.txt to follow
    #[arg(long, default_value = "standard", ignore_case = true, value_parser = super::dialect_parser())]
    dialect: Dialect,
    /// A file with the site's tdmrep.json [default: for a URL, its site's own]
    #[arg(long, value_name = "SOURCE")]
    tdmrep: Option<Source>,
    /// Answer for this moment, such as 2026-03-01T13:00:00Z [default: now]
    #[arg(long, value_name = "TIME", value_parser = time::parse)]
    at: Option<SystemTime>,
    /// List every link in text output; JSON always does
    #[arg(long)]
    links: bool,
    /// How to print the result
    #[arg(long, value_enum, ignore_case = true, default_value = "text")]
    format: Format,
    /// The site is yours, so fetch the page even if its robots.txt forbids that
    #[arg(long)]
    own_site: bool,
    #[command(flatten)]
    fetching: Fetching,
}

fn parse_header(text: &str) -> Result<(String, String), &'static str> {
    let (name, value) = text.split_once(':').ok_or("write it as 'Name: value'")?;
    Ok((name.to_owned(), value.to_owned()))
}

pub fn run(args: &Args) -> Result<Status> {
    let sources = [Some(&args.source), args.robots.as_ref(), args.tdmrep.as_ref()];
    ensure!(
        sources.iter().filter(|&&source| source == Some(&Source::Stdin)).count() <= 1,
        "only one input can come from stdin"
    );
    let agent = args.agent.as_deref().map_or_else(Agent::unnamed, Agent::new);
    let mut out = output::stdout();
    let (body, headers, url, mut terms) = match &args.source {
        Source::Url(url) => match args.fetching.fetch_page(
            url,
            args.agent.as_deref(),
            args.dialect,
            args.own_site,
        )? {
            Ok(LivePage { response, terms }) => {
                (response.body, response.headers, Some(response.url.into()), terms)
            }
            Err(refusal) => return report_refusal(&mut out, &refusal, args.format),
        },
        local => {
            (local.read(MAX_PAGE_BYTES, "page")?, Default::default(), None, SiteTerms::default())
        }
    };
    let url = args.url.as_ref().map(|url| as_typed(url).into_owned()).or(url);
    ensure!(
        url.is_some() || sources[1..] == [None, None],
        "--robots and --tdmrep need the page's URL; add --url"
    );
    if let Some(source) = &args.robots {
        let text = args.fetching.read_robots(source, args.agent.as_deref())?;
        let robots = Robots::parse_as(text.reachable_bytes()?, args.dialect);
        super::warn_of_notices(source, &robots, std::slice::from_ref(&agent));
        terms.site = Some(Site::local(robots.for_agent(&agent)));
    }
    if let Some(source) = &args.tdmrep {
        let file = source.read(doorsign::MAX_ROBOTS_BYTES, "tdmrep.json")?;
        terms.tdmrep = Some(Ok(TdmRep::parse(file).with_context(|| source.to_string())?));
    }

    let page = Page::new(&body).headers(&headers).headers(args.headers.iter().cloned());
    let answer = PageAnswer::new(
        page,
        url.as_deref(),
        &terms,
        &agent,
        args.at.unwrap_or_else(SystemTime::now),
    )?;
    let (links, permissions) = (answer.links(), answer.permissions);

    permissions.warnings.iter().for_each(terminal::warning);
    match args.format {
        Format::Json => {
            output::write_json(&mut out, &Report { fields: (&permissions).into(), links })?
        }
        Format::Text => write_text(&mut out, &permissions, links, args.links)?,
    }
    out.flush()?;
    let fetch = permissions.fetch.map_or(Status::Yes, |(verdict, _)| verdict.into());
    Ok(fetch.max(if permissions.index.allowed && permissions.follow.allowed {
        Status::Yes
    } else {
        Status::No
    }))
}

fn report_refusal(out: &mut Stdout, answer: &Answer, format: Format) -> Result<Status> {
    let file = answer
        .robots_file()
        .and_then(|file| file.url())
        .map_or_else(String::new, |url| format!(", because of {url}"));
    terminal::note(format_args!(
        "the page, or where it redirects, was not fetched{file}; if the site is yours, add --own-site"
    ));
    match format {
        Format::Json => output::write_json(out, &doorsign_json::RefusedPage::from(answer))?,
        Format::Text => {
            writeln!(out, "{:19} {:8}  {}", "may fetch", Styled(BAD, "no"), safe(&answer.reason()))?
        }
    }
    out.flush()?;
    Ok(answer.into())
}

#[derive(Serialize)]
struct Report {
    #[serde(flatten)]
    fields: doorsign_json::Page,
    #[serde(serialize_with = "stream_links")]
    links: Links,
}

fn stream_links<S: Serializer>(links: &Links, serializer: S) -> Result<S::Ok, S::Error> {
    serializer.collect_seq(links.clone().map(doorsign_json::Link::from))
}

fn write_text(
    out: &mut Stdout,
    page: &Permissions,
    links: Links,
    list_links: bool,
) -> io::Result<()> {
    let mut row =
        |name: &str, answer: Styled<&str>, source: &Option<doorsign_page::Source>| match source {
            Some(source) => writeln!(out, "{name:19} {answer:8}  {}", safe(&source.to_string())),
            None => {
                writeln!(out, "{name:19} {answer:8}  {}", Styled(FAINT, "nothing says otherwise"))
            }
        };
    let yes_or_no = |allowed| if allowed { Styled(GOOD, "yes") } else { Styled(BAD, "no") };
    match &page.fetch {
        Some((Verdict::Wait, source)) => row("may fetch", Styled(MIXED, "later"), source)?,
        Some((verdict, source)) => row("may fetch", yes_or_no(*verdict == Verdict::Allow), source)?,
        None => {}
    }
    for (place, (name, ruling)) in doorsign_json::rulings(page).into_iter().enumerate() {
        if place < 3 || (!ruling.allowed && *ruling != page.train) {
            row(
                &format!("may {}", name.replace('_', " ")),
                yes_or_no(ruling.allowed),
                &ruling.source,
            )?;
        }
    }
    for (purpose, ruling) in Use::ALL.iter().map(|&purpose| (purpose, page.usage(purpose))) {
        if purpose != Use::TrainAi && ruling.source.is_some() {
            row(
                &format!("may use: {purpose}"),
                yes_or_no(ruling.preference == Preference::Allow),
                &ruling.source,
            )?;
        }
    }
    let details = [
        (
            "max-snippet",
            page.max_snippet.filter(|&limit| limit > 0).map(|limit| format!("{limit} characters")),
        ),
        ("max-image-preview", page.max_image_preview.map(|size| size.as_str().to_owned())),
        ("max-video-preview", page.max_video_preview.map(|limit| format!("{limit} s"))),
        ("unavailable after", page.unavailable_after.map(time::utc_and_local)),
        ("if embedded", page.index_if_embedded.then(|| "may be indexed".to_owned())),
        ("TDM policy", page.tdm_policy.clone()),
    ];
    let licenses = page.licenses.iter().map(|url| ("license", Some(url.clone())));
    for (name, value) in details.into_iter().chain(licenses) {
        value.map_or(Ok(()), |value| writeln!(out, "{name:19} {}", safe(&value)))?;
    }
    let (all, followed) = links
        .clone()
        .fold((0, 0), |(all, followed), link| (all + 1, followed + usize::from(link.follow)));
    writeln!(out, "{:19} {followed} of {} may be followed", "links", count(all, "link"))?;
    for link in links.filter(|_| list_links) {
        let mark = if link.follow { Styled(GOOD, "follow") } else { Styled(BAD, "nofollow") };
        writeln!(out, "  {mark:8}  {}", safe(&link.url))?;
    }
    Ok(())
}
