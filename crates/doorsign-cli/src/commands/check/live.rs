//! `check` without `--robots`: each origin's own file is fetched.

use std::io;
use std::pin::pin;

use anyhow::Result;
use doorsign::Agent;
use doorsign_gate::as_typed;
use doorsign_net::{Answer, Gate};
use futures_util::{FutureExt, StreamExt, stream};
use tokio::sync::mpsc;

use super::report::Report;
use super::{Args, Asker};
use crate::status::Status;
use crate::terminal;
use crate::url_list::UrlList;

/// How many URLs are looked into ahead of the one whose answer is due, so that a slow site delays
/// the output but not the other fetches.
const LOOKAHEAD: usize = 128;

pub(super) async fn check(args: &Args) -> Result<Status> {
    let gate = args.fetching.builder_for(args.first_agent()).build()?;
    let askers = args.askers(|agent, dialect| gate.for_agent(agent, dialect));
    let agents: Vec<Agent> = askers.iter().map(|asker| asker.agent.clone()).collect();
    let mut report = Report::new(args, &agents);

    let mut lines = read_urls(args.urls.clone());
    let answered = stream::poll_fn(|context| lines.poll_recv(context)).map(|typed| async {
        let typed = typed?;
        let answers = ask(&askers, &typed, args).await;
        io::Result::Ok((typed, answers))
    });
    let mut answered = pin!(answered.buffered(LOOKAHEAD));
    let (mut warnings, mut hinted) = (crate::commands::SiteWarnings::default(), false);
    loop {
        let next = match answered.next().now_or_never() {
            Some(ready) => ready,
            None => {
                report.flush()?;
                answered.next().await
            }
        };
        let Some((typed, answers)) = next.transpose()? else { return report.finish() };
        if typed.starts_with(b"/") && !std::mem::replace(&mut hinted, true) {
            terminal::note("a path names no site; give a whole URL, or add --robots");
        }
        warnings.warn(&answers[0].0, &agents, args.dialect);
        for (asker, (answer, own)) in askers.iter().zip(&answers) {
            report.write(&typed, asker, answer, own.as_ref())?;
        }
    }
}

async fn ask(askers: &[Asker<Gate>], typed: &[u8], args: &Args) -> Vec<(Answer, Option<Answer>)> {
    // Bytes that are not UTF-8 are no URL, and the empty text is none either.
    let url = &as_typed(str::from_utf8(typed).unwrap_or_default());
    let mut answers = Vec::new();
    for Asker { asked, own, .. } in askers {
        let own = match own {
            Some(gate) => Some(gate.check_at(url, args.time()).await),
            None => None,
        };
        answers.push((asked.check_at(url, args.time()).await, own));
    }
    answers
}

/// The arguments, or else the lines of stdin as they come.
fn read_urls(arguments: Vec<String>) -> mpsc::Receiver<io::Result<Vec<u8>>> {
    let (sender, receiver) = mpsc::channel(LOOKAHEAD);
    std::thread::spawn(move || {
        let mut list = UrlList::of_stdin();
        let piped = std::iter::from_fn(|| {
            list.next(|| Ok(())).map(|line| line.map(<[u8]>::to_vec)).transpose()
        });
        let given = arguments.iter().map(|url| Ok(url.trim_matches(' ').as_bytes().to_vec()));
        let mut urls = given.chain(piped.take(if arguments.is_empty() { usize::MAX } else { 0 }));
        urls.try_for_each(|url| sender.blocking_send(url).ok())
    });
    receiver
}
