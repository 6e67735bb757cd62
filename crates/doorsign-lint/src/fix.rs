//! Writes out the repairs that a dialect would make while reading.

use doorsign::syntax::{Mend, Outline, Repair, Repairs};
use doorsign::{Agent, Dialect, Policy};

use crate::document::{Document, Patch};
use crate::phrase::templates;
use crate::rules::Check;
use crate::silenced::Silenced;
use crate::{Error, Finding, Phrase, Rule};

templates! {
    WITHHELD = "repair.withheld": "the fix would block Googlebot from the site, so it is left to you; if you mean that, write {text}";
    WITHHELD_CHANGE = "repair.withheld-change": "the fix would block Googlebot from the site, so it is left to you";
}

/// Each try reads the whole file. Past this many, a fix that is in doubt is not made.
const MOST_TRIES: usize = 48;
const MOST_PASSES: usize = 5;

/// Whether Googlebot may fetch an ordinary page.
fn is_open(file: &[u8]) -> bool {
    let policy = Policy::parse_as(file, Agent::new("Googlebot"), Dialect::Google);
    // They share only the slash, so one rule bars both only if it bars everything.
    ["/q7", "/Z9"].iter().any(|path| policy.allows(path))
}

/// Takes the fix from each finding whose edit would shut Googlebot out.
pub(crate) fn withhold(findings: &mut [Finding], file: &[u8], mends: &[Mend]) {
    let may_shut = |mut document: Document| {
        document.apply(patch_of(&Vec::from_iter(mends)));
        !is_open(&document.bytes())
    };
    if mends.is_empty() || !is_open(file) || !Document::new(file).is_ok_and(may_shut) {
        return;
    }
    for (tries, finding) in findings.iter_mut().filter(|found| found.edit.is_some()).enumerate() {
        let Some(edit) = finding.edit.take().filter(|_| tries < MOST_TRIES) else { continue };
        if edit.apply(file).is_none_or(|fixed| is_open(&fixed)) {
            finding.edit = Some(edit);
            continue;
        }
        let values = finding.help_phrase.values.iter().map(|(_, value)| value.as_str());
        let phrase = match values.collect::<Vec<_>>().join(", ") {
            text if text.is_empty() => Phrase::from(WITHHELD_CHANGE),
            text => WITHHELD.with("text", text),
        };
        (finding.fix, finding.help, finding.help_phrase) = (None, phrase.to_string(), phrase);
    }
}

fn patch_of(mends: &[&Mend]) -> Patch {
    let mut patch = Patch::default();
    mends.iter().for_each(|mend| patch.at(mend.line).add(mend));
    patch
}

/// The mends that together leave the file open to Googlebot, found by halving.
fn harmless<'a>(document: &Document, mends: &[&'a Mend]) -> Vec<&'a Mend> {
    let (mut kept, mut parts) = (Vec::new(), vec![mends]);
    for _ in 0..MOST_TRIES {
        let Some(part) = parts.pop() else { break };
        let (mut tried, more) = (document.clone(), [&kept[..], part].concat());
        tried.apply(patch_of(&more));
        if is_open(&tried.bytes()) {
            kept = more;
        } else if part.len() > 1 {
            let (first, second) = part.split_at(part.len() / 2);
            parts.extend([second, first]);
        }
    }
    kept
}

pub(crate) fn apply(file: &[u8], repairs: Repairs, convert_utf16: bool) -> Result<Vec<u8>, Error> {
    let original = Document::new(file)?;
    let mut document = mended(original.clone(), repairs, false)?;
    if document.text != original.text && !is_open(&document.bytes()) && is_open(file) {
        document = mended(original.clone(), repairs, true)?;
    }
    let is_untouched = document.text == original.text && !(document.was_utf16 && convert_utf16);
    if is_untouched { Ok(file.to_vec()) } else { document.finish() }
}

/// If `is_guarded`, only by mends that leave it open to Googlebot.
fn mended(mut document: Document, repairs: Repairs, is_guarded: bool) -> Result<Document, Error> {
    // Lines are mended first, so that each directive has a line that others can go above or below.
    let of_groups = Repairs::NONE.with(Repair::RuleAboveGroups).with(Repair::ScheduleOnlyGroup);
    let mut stages = vec![repairs, repairs.without(of_groups)];
    for _ in 0..MOST_PASSES {
        let Some(stage) = stages.pop() else { break };
        let silenced = Silenced::read(&document.text);
        let is_wanted = |mend: &&Mend| {
            !Rule::all().any(|rule| {
                matches!(rule.check, Check::Repair(repair) if mend.repairs.has(repair))
                    && silenced.covers(Some(mend.line), rule.code)
            })
        };
        let bytes = document.finish()?;
        let outline = Outline::read_with(&bytes, Dialect::Rfc9309, stage);
        let wanted: Vec<_> = outline.mends.iter().filter(is_wanted).collect();
        let mends = if is_guarded { harmless(&document, &wanted) } else { wanted.clone() };
        // Groups are not mended around a line that was left, but other mends may have made it safe.
        if mends.len() < wanted.len() {
            if mends.is_empty() {
                break;
            }
            stages.push(stage);
        }
        document.apply(patch_of(&mends));
    }
    Ok(document)
}
