//! Filtering Arrow record batches.

use std::sync::Arc;

use arrow_array::cast::AsArray;
use arrow_array::types::TimestampSecondType;
use arrow_array::{
    ArrayRef, BooleanArray, Int64Array, RecordBatch, StringArray, TimestampMicrosecondArray,
};
use arrow_schema::{DataType, Field, Schema, SchemaRef, TimeUnit};
use rayon::prelude::*;

use super::{ANNOTATIONS, Job};
use crate::{Error, Filter, Judgement, RowVerdict, Summary, time};

/// The values of a column of text or bytes, in any of Arrow's layouts.
pub fn each_text<T>(
    column: &ArrayRef,
    then: impl FnOnce(Vec<Option<&[u8]>>) -> T,
) -> Result<T, Error> {
    if let Some(plain) = column.as_string_opt::<i32>() {
        return Ok(then(plain.iter().map(|text| text.map(str::as_bytes)).collect()));
    }
    let is_text = |kind: &DataType| kind.is_string() || kind.is_binary() || kind.is_null();
    match column.data_type() {
        DataType::Dictionary(_, kind) if is_text(kind) => {}
        kind if is_text(kind) => {}
        kind => return Err(Error::new(format!("the column holds {kind}, not text"))),
    }
    Ok(then(arrow_cast::cast(column, &DataType::LargeBinary)?.as_binary::<i64>().iter().collect()))
}

/// A column of timestamps, dates, numbers or text, as seconds since 1970.
pub fn times(column: &ArrayRef) -> Result<Vec<Option<i64>>, Error> {
    if let DataType::Timestamp(..) | DataType::Date32 | DataType::Date64 = column.data_type() {
        let seconds = arrow_cast::cast(column, &DataType::Timestamp(TimeUnit::Second, None))?;
        return Ok(seconds.as_primitive::<TimestampSecondType>().iter().collect());
    }
    each_text(&arrow_cast::cast(column, &DataType::Utf8)?, |texts| {
        texts.into_iter().map(|text| time::parse(text?)).collect()
    })
}

/// A job, set up for batches of one schema.
pub struct BatchFilter<'a> {
    job: &'a Job,
    filter: &'a Filter,
    columns: (usize, Option<usize>),
    /// The schema of the result.
    pub schema: SchemaRef,
}

impl<'a> BatchFilter<'a> {
    /// Fails if a column is missing.
    pub fn new(job: &'a Job, filter: &'a Filter, schema: &Schema) -> Result<Self, Error> {
        let names: Vec<String> = schema.fields().iter().map(|field| field.name().clone()).collect();
        let kinds = [
            DataType::Utf8,
            DataType::Utf8,
            DataType::Utf8,
            DataType::Int64,
            DataType::Timestamp(TimeUnit::Microsecond, Some("UTC".into())),
        ];
        let added = ANNOTATIONS
            .iter()
            .zip(kinds)
            .filter(|_| job.annotate)
            .map(|(name, kind)| Arc::new(Field::new(*name, kind, true)));
        let fields: Vec<_> = schema.fields().iter().cloned().chain(added).collect();
        Ok(Self {
            job,
            filter,
            columns: job.columns(&names)?,
            schema: Arc::new(Schema::new_with_metadata(fields, schema.metadata().clone())),
        })
    }

    /// Rows are judged site by site. Waiting for a site's rules to come from memory takes longer than
    /// matching them, and this way it happens once for each site in the batch.
    fn judge(&self, urls: &[Option<&[u8]>], times: Option<&[Option<i64>]>) -> Vec<Judgement<'a>> {
        let hasher = ahash::RandomState::with_seeds(1, 2, 3, 4);
        let site = |url: &[u8]| {
            hasher.hash_one(&url[..memchr::memchr_iter(b'/', url).nth(2).unwrap_or(0)])
        };
        let mut order: Vec<u64> =
            (0..).zip(urls).map(|(row, url)| url.map_or(0, site) << 32 | row).collect();
        order.par_sort_unstable();
        let mut judgements = vec![Judgement::bare(RowVerdict::Invalid); urls.len()];
        let shared = std::sync::Mutex::new(&mut judgements);
        order.par_chunks(256).for_each(|keys| {
            let rows = || keys.iter().map(|&key| key as u32 as usize);
            // Touching the scattered URLs in a tight loop lets their reads from memory overlap.
            let ends = rows().filter_map(|row| Some(urls[row]?.first()? ^ urls[row]?.last()?));
            std::hint::black_box(ends.fold(0, |all, end| all ^ end));
            let judged: Vec<_> = rows()
                .map(|row| {
                    self.job.judge(self.filter, urls[row], times.and_then(|times| times[row]))
                })
                .collect();
            let mut judgements = shared.lock().expect("storing never panics");
            rows().zip(judged).for_each(|(row, judgement)| judgements[row] = judgement);
        });
        judgements
    }

    /// The rows that stay. `rows_before` is for saying where an invalid one is.
    pub fn apply(
        &self,
        batch: &RecordBatch,
        rows_before: u64,
        summary: &mut Summary,
    ) -> Result<RecordBatch, Error> {
        let times = self.columns.1.map(|column| times(batch.column(column))).transpose()?;
        let judgements =
            each_text(batch.column(self.columns.0), |urls| self.judge(&urls, times.as_deref()))?;
        for (row, judgement) in (rows_before + 1..).zip(&judgements) {
            summary
                .add(judgement.verdict, self.job.keeps(judgement.verdict), || format!("row {row}"));
        }
        let each = || judgements.iter();
        if !self.job.annotate {
            let kept = BooleanArray::from(
                each().map(|row| self.job.keeps(row.verdict)).collect::<Vec<_>>(),
            );
            return Ok(arrow_select::filter::filter_record_batch(batch, &kept)?);
        }
        let added: [ArrayRef; ANNOTATIONS.len()] = [
            Arc::new(StringArray::from_iter_values(each().map(|row| row.verdict.as_str()))),
            Arc::new(each().map(|row| row.agent).collect::<StringArray>()),
            Arc::new(
                each().map(|row| row.rule.map(|rule| rule.to_string())).collect::<StringArray>(),
            ),
            Arc::new(
                each()
                    .map(|row| row.rule.map(|rule| i64::from(rule.line())))
                    .collect::<Int64Array>(),
            ),
            Arc::new(
                each()
                    .map(|row| row.captured?.checked_mul(1_000_000))
                    .collect::<TimestampMicrosecondArray>()
                    .with_timezone("UTC"),
            ),
        ];
        Ok(RecordBatch::try_new(
            self.schema.clone(),
            batch.columns().iter().cloned().chain(added).collect(),
        )?)
    }
}
