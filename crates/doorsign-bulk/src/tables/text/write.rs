//! Judged rows, as text again.

use std::collections::BTreeMap;
use std::io::Write;

use csv::ByteRecord;
use serde_json::value::RawValue;
use serde_json::{Value, json};

use crate::tables::{ANNOTATIONS, Format, Job};
use crate::{Error, Judgement, time};

fn annotations(judgement: &Judgement<'_>) -> [Value; ANNOTATIONS.len()] {
    let Judgement { verdict, agent, rule, captured } = judgement;
    [
        json!(verdict.as_str()),
        json!(agent),
        json!(rule.map(|rule| rule.to_string())),
        json!(rule.map(|rule| rule.line())),
        json!(captured.map(time::rfc3339)),
    ]
}

/// How rows are written.
pub(super) struct Shape {
    pub format: Format,
    pub delimiter: u8,
    /// The input is JSON Lines, whose rows are copied as they are.
    pub from_json: bool,
    /// How many cells a row has before its annotations.
    pub width: usize,
}

impl Shape {
    pub fn write(
        &self,
        job: &Job,
        rows: &[(&ByteRecord, Judgement<'_>)],
    ) -> Result<Vec<u8>, Error> {
        let quoting = if self.format == Format::Lines && self.width == 1 {
            csv::QuoteStyle::Never
        } else {
            csv::QuoteStyle::Necessary
        };
        let mut table = csv::WriterBuilder::new()
            .delimiter(self.delimiter)
            .quote_style(quoting)
            .flexible(true)
            .from_writer(Vec::new());
        let mut lines = Vec::new();
        for (record, judgement) in rows {
            let added = job.annotate.then(|| annotations(judgement)).into_iter().flatten();
            if !self.from_json && self.format != Format::JsonLines {
                let padding = std::iter::repeat_n(
                    Vec::new(),
                    if job.annotate { self.width.saturating_sub(record.len()) } else { 0 },
                );
                let added = added.map(|value| {
                    value
                        .as_str()
                        .map_or_else(
                            || value.as_u64().map(|line| line.to_string()).unwrap_or_default(),
                            str::to_owned,
                        )
                        .into_bytes()
                });
                // Cells past the header's go after the annotations, so that those stay in their columns.
                let (named, extra) =
                    (record.iter().take(self.width), record.iter().skip(self.width));
                table.write_record(
                    named
                        .map(<[u8]>::to_vec)
                        .chain(padding)
                        .chain(added)
                        .chain(extra.map(<[u8]>::to_vec)),
                )?;
                continue;
            }
            let is_object = || {
                serde_json::from_slice::<BTreeMap<String, &RawValue>>(&record[0])
                    .is_ok_and(|fields| !fields.is_empty())
            };
            let mut object = match () {
                () if self.from_json && (!job.annotate || is_object()) => record[0].trim_ascii().to_vec(),
                () => json!({(if self.from_json { "robots_unreadable" } else { &job.column }): String::from_utf8_lossy(&record[0])}).to_string().into_bytes(),
            };
            for (name, value) in ANNOTATIONS.iter().zip(added) {
                object.pop();
                write!(object, ",\"{name}\":{value}}}")?;
            }
            lines.extend([&object[..], b"\n"].concat());
        }
        lines.extend(table.into_inner().map_err(Error::new)?);
        Ok(lines)
    }
}
