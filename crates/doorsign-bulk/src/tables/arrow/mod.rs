//! Filtering Arrow record batches.

mod nested;

use std::sync::Arc;

use arrow_array::cast::AsArray;
use arrow_array::types::TimestampSecondType;
use arrow_array::{
    Array, ArrayRef, BooleanArray, Int64Array, RecordBatch, StringArray, TimestampMicrosecondArray,
};
use arrow_schema::{DataType, Field, Schema, SchemaRef, TimeUnit};

pub(super) use self::nested::ColumnPath;
use super::columns::Cell;
use super::{Job, Pass};
use crate::filter::{Judged, RowCause};
use crate::{Error, Filter, Summary, time};

/// The values of a column of text or bytes, in any of Arrow's layouts.
pub fn each_text<T>(
    column: &ArrayRef,
    then: impl FnOnce(Vec<Option<&[u8]>>) -> T,
) -> Result<T, Error> {
    if let Some(plain) = column.as_string_opt::<i32>() {
        return Ok(then(plain.iter().map(|text| text.map(str::as_bytes)).collect()));
    }
    if let Some(views) = column.as_string_view_opt() {
        return Ok(then(views.iter().map(|text| text.map(str::as_bytes)).collect()));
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
    Ok(row_times(column)?.into_iter().map(Result::ok).collect())
}

fn row_times(column: &ArrayRef) -> Result<Vec<Result<i64, RowCause>>, Error> {
    if let DataType::Timestamp(..) | DataType::Date32 | DataType::Date64 = column.data_type() {
        let seconds = arrow_cast::cast(column, &DataType::Timestamp(TimeUnit::Second, None))?;
        let seconds = seconds.as_primitive::<TimestampSecondType>();
        return Ok(seconds.iter().map(|time| time.ok_or(RowCause::InvalidTime)).collect());
    }
    each_text(&arrow_cast::cast(column, &DataType::Utf8)?, |texts| {
        texts.into_iter().map(time::of_row).collect()
    })
}

/// The values of the column at `path`, which may be nested.
pub fn column_at(batch: &RecordBatch, path: &str) -> Result<ArrayRef, Error> {
    ColumnPath::find(path, batch.schema().fields())?.of(batch)
}

/// A job, set up for batches of one schema.
pub struct BatchFilter<'a> {
    pass: Pass<'a>,
    url: ColumnPath,
    time: Option<ColumnPath>,
    /// The schema of the result.
    pub schema: SchemaRef,
}

impl<'a> BatchFilter<'a> {
    /// Fails if a column is missing.
    pub fn new(job: &'a Job, filter: &'a Filter, schema: &Schema) -> Result<Self, Error> {
        Self::of(Pass { job, filter, hosts: &filter.refused, progress: &|_| () }, schema)
    }

    pub(super) fn of(pass: Pass<'a>, schema: &Schema) -> Result<Self, Error> {
        let Pass { job, filter, .. } = pass;
        job.check_room(
            &schema.fields().iter().map(|field| field.name().clone()).collect::<Vec<_>>(),
        )?;
        let added = job.added().into_iter().enumerate().map(|(place, name)| {
            Arc::new(Field::new(name, added_column(&[], place, filter).data_type().clone(), true))
        });
        let fields: Vec<_> = schema.fields().iter().cloned().chain(added).collect();
        let find = |path: &String| ColumnPath::find(path, schema.fields());
        Ok(Self {
            pass,
            url: find(&job.column)?,
            time: job.time_column.as_ref().map(find).transpose()?,
            schema: Arc::new(Schema::new_with_metadata(fields, schema.metadata().clone())),
        })
    }

    /// The rows that stay. `rows_before` is for saying where an invalid one is.
    pub fn apply(
        &self,
        batch: &RecordBatch,
        rows_before: u64,
        summary: &mut Summary,
    ) -> Result<RecordBatch, Error> {
        let times = self.time.as_ref().map(|path| row_times(&path.of(batch)?)).transpose()?;
        let judged = each_text(&self.url.of(batch)?, |urls| {
            let question = |row: usize| {
                let url = urls[row].ok_or(RowCause::INVALID_URL)?;
                Ok((url, times.as_ref().map(|times| times[row]).transpose()?))
            };
            self.pass.judge((urls.len(), question), rows_before + 1, summary)
        })??;
        let Pass { job, filter, .. } = self.pass;
        let all = if job.annotate {
            let added = (0..self.schema.fields().len() - batch.num_columns())
                .map(|place| added_column(&judged, place, filter));
            let columns = batch.columns().iter().cloned().chain(added).collect();
            RecordBatch::try_new(self.schema.clone(), columns)?
        } else {
            batch.clone()
        };
        let kept: Vec<bool> = judged.iter().map(|row| job.keeps(row.cause.verdict())).collect();
        Ok(arrow_select::filter::filter_record_batch(&all, &BooleanArray::from(kept))?)
    }
}

fn added_column(judged: &[Judged], place: usize, filter: &Filter) -> ArrayRef {
    let cells = judged.iter().map(|row| row.cell(place, filter));
    let text = |cell| if let Cell::Text(text) = cell { text } else { None };
    let number =
        |cell| if let Cell::Number(number) | Cell::Time(number) = cell { number } else { None };
    match Judged::bare(RowCause::NoCapture).cell(place, filter) {
        Cell::Text(_) => Arc::new(cells.map(text).collect::<StringArray>()),
        Cell::Number(_) => Arc::new(cells.map(number).collect::<Int64Array>()),
        Cell::Time(_) => {
            let microseconds = cells.map(|cell| number(cell)?.checked_mul(1_000_000));
            Arc::new(microseconds.collect::<TimestampMicrosecondArray>().with_timezone("UTC"))
        }
    }
}
