//! From drafts to findings: their places in the file as it was given, and their edits.

use std::collections::HashMap;
use std::ops::Range;

use doorsign::syntax::{Key, Line, Mend, Repair, Text};

use crate::context::Context;
use crate::document::{LinePatch, usual_line_end};
use crate::encoding::{encode_like, utf16_length};
use crate::report::Draft;
use crate::rules::UTF_16;
use crate::spot::Spot;
use crate::{Edit, Finding};

/// The most bytes of a line that a finding quotes.
const LONGEST_SOURCE: usize = 400;

/// What all findings at one spot share.
#[derive(Clone, Default)]
struct Location {
    source: Option<String>,
    span: Option<Range<usize>>,
    columns: Option<Range<u32>>,
    underline: Option<Range<usize>>,
    edit: Option<Edit>,
}

/// `drafts` are in the order of their lines, so the text is passed over once.
pub(crate) fn locate(drafts: Vec<Draft>, context: &Context<'_>) -> Vec<Finding> {
    let (mut locator, mut lines) = (Locator::new(context), Line::all(&context.outline.text.bytes));
    let (mut number, mut line) = (0, None);
    // One long line may have thousands of findings, but only a few spots.
    let mut on_this_line: HashMap<Spot, Location> = HashMap::new();
    let findings = drafts.into_iter().map(|draft| {
        if let Some(later) = draft.spot.line().filter(|&wanted| wanted > number) {
            (line, number) = (lines.nth((later - number - 1) as usize), later);
            on_this_line.clear();
        }
        let location = match &line {
            Some(line) => on_this_line
                .entry(draft.spot)
                .or_insert_with(|| locator.locate(draft.spot, line))
                .clone(),
            None if draft.rule.code == UTF_16 => {
                Location { edit: locator.conversion(), ..Location::default() }
            }
            None => Location::default(),
        };
        finding(draft, location)
    });
    findings.collect()
}

fn finding(draft: Draft, location: Location) -> Finding {
    let Draft { rule, severity, minor, spot, message, help, unlisted } = draft;
    let Location { source, span, columns, underline, edit } = location;
    Finding {
        code: rule.code,
        severity,
        minor,
        // Google reads a file that only claims to be UTF-16 as bytes, and so finds other lines.
        line: spot.line().filter(|_| source.is_some()),
        source,
        message: match &unlisted {
            Some(unlisted) => format!("{message} ({unlisted})"),
            None => message.to_string(),
        },
        help: help.to_string(),
        fix: rule.fix(),
        span,
        columns,
        underline,
        edit,
        message_phrase: message,
        help_phrase: help,
        unlisted_phrase: unlisted,
    }
}

struct Locator<'a> {
    context: &'a Context<'a>,
    text: &'a Text<'a>,
    usual_line_end: &'a [u8],
    /// In the order of their lines.
    mends: Vec<&'a Mend>,
    /// The start of the latest line: its offset in the text, and in the file.
    in_text: usize,
    in_file: usize,
}

impl<'a> Locator<'a> {
    fn new(context: &'a Context<'a>) -> Self {
        let text = &context.outline.text;
        let mut mends: Vec<&Mend> = context.meant.mends.iter().collect();
        mends.sort_by_key(|mend| mend.line);
        let in_file = encoding_rs::Encoding::for_bom(context.file).map_or(0, |(_, length)| length);
        let usual_line_end = usual_line_end(&text.bytes);
        Self { context, text, usual_line_end, mends, in_text: 0, in_file }
    }

    fn locate(&mut self, spot: Spot, line: &Line) -> Location {
        (self.in_file, self.in_text) = (self.file_offset(line.span.start), line.span.start);
        let written = &self.text.bytes[line.span.clone()];
        let span = spot.span_in(written, self.context.outline);
        let quoted = &written[..written.len().min(LONGEST_SOURCE)];
        let in_source = |at: usize| String::from_utf8_lossy(&quoted[..at.min(quoted.len())]).len();
        let column = |at: usize| 1 + utf16_length(&written[..at]) as u32;
        Location {
            source: Some(String::from_utf8_lossy(quoted).into_owned()),
            span: Some(self.file_span(line, &span)),
            columns: Some(column(span.start)..column(span.end)),
            underline: (span.start < quoted.len())
                .then(|| in_source(span.start)..in_source(span.end)),
            edit: match spot {
                Spot::Repair(number, repair) => self.edit(number, line, repair),
                _ => None,
            },
        }
    }

    /// `offset` is in the text, and not before the latest line.
    fn file_offset(&self, offset: usize) -> usize {
        let passed = &self.text.bytes[self.in_text..offset];
        if !self.text.is_utf16() {
            self.in_file + passed.len()
        } else if offset == self.text.bytes.len() && !self.text.truncated {
            // A file that is cut in mid-character does not end in a whole unit.
            self.context.file.len()
        } else {
            self.in_file + 2 * utf16_length(passed)
        }
    }

    fn file_span(&self, line: &Line, span: &Range<usize>) -> Range<usize> {
        self.file_offset(line.span.start + span.start)..self.file_offset(line.span.start + span.end)
    }

    /// A file past the limit is never changed, so it has no edits.
    fn edit(&self, number: u32, line: &Line, repair: Repair) -> Option<Edit> {
        if self.text.truncated
            || (repair == Repair::ScheduleOnlyGroup && self.group_ends_in(number))
        {
            return None;
        }
        let mut patch = LinePatch::default();
        let from_here = &self.mends[self.mends.partition_point(|mend| mend.line < number)..];
        let on_line = from_here.iter().take_while(|mend| mend.line == number);
        on_line.filter(|mend| mend.repairs.has(repair)).for_each(|mend| patch.add(mend));

        let old = &self.text.bytes[line.span.clone()];
        let new = patch.render(&self.text.bytes, line, self.usual_line_end)?;
        // After half a unit of UTF-16, inserted text would be read out of step.
        let is_cut = self.text.is_utf16() && self.context.file.len() % 2 == 1;
        let (start, end) = if is_cut { (0, 0) } else { common_ends(old, &new) };
        Some(Edit {
            span: self.file_span(line, &(start..old.len() - end)),
            replacement: encode_like(self.text, &new[start..new.len() - end]).into(),
        })
    }

    /// In `Crawl-delay: 1 User-agent: B`, a rule below the line would belong to the wrong group.
    fn group_ends_in(&self, line: u32) -> bool {
        let records = &self.context.meant.records;
        let from_here = &records[records.partition_point(|record| record.line < line)..];
        let keys =
            from_here.iter().take_while(|record| record.line == line).map(|record| record.key);
        keys.skip_while(|key| !key.binds_agents_above()).any(|key| key == Key::UserAgent)
    }

    /// The edit that makes the whole file UTF-8.
    fn conversion(&self) -> Option<Edit> {
        (!self.text.truncated).then(|| Edit {
            span: 0..self.context.file.len(),
            replacement: self.text.bytes[..].into(),
        })
    }
}

/// How many bytes of whole characters two texts share at their starts, and then at their ends.
fn common_ends(old: &[u8], new: &[u8]) -> (usize, usize) {
    let is_inside = |text: &[u8], at: usize| matches!(text.get(at), Some(0x80..0xC0));
    let same = |(left, right): &(&u8, &u8)| left == right;
    let mut start = old.iter().zip(new).take_while(same).count();
    while start > 0 && (is_inside(old, start) || is_inside(new, start)) {
        start -= 1;
    }
    let mut end = old[start..].iter().rev().zip(new[start..].iter().rev()).take_while(same).count();
    while end > 0 && is_inside(old, old.len() - end) {
        end -= 1;
    }
    (start, end)
}
