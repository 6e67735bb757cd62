//! Parquet, with each core decoding, judging and encoding a row group of its own.

mod damage;
mod schema;

use std::fs::File;
use std::path::Path;

use arrow_schema::Schema;
use parquet::arrow::arrow_reader::ParquetRecordBatchReaderBuilder;
use parquet::arrow::arrow_writer::compute_leaves;
use parquet::arrow::{ArrowWriter, ProjectionMask};
use parquet::basic::Compression;
use parquet::file::metadata::RowGroupMetaData;
use parquet::file::properties::WriterProperties;
use rayon::prelude::*;

use self::damage::damaged;
pub(super) use self::damage::guarded;
use super::arrow::{BatchFilter, each_text};
use super::{Job, Progress};
use crate::{Error, Filter, Summary};

/// Larger batches have more rows of each site, which are judged together.
fn batch_rows(group: &RowGroupMetaData) -> usize {
    const BYTES: i64 = 32 << 20;
    let row_bytes = group.total_byte_size() / group.num_rows().max(1);
    (BYTES / row_bytes.max(1)).clamp(1024, 131_072) as usize
}

pub(super) fn filter(
    job: &Job,
    filter: &Filter,
    input: &Path,
    output: &File,
    progress: Progress<'_>,
) -> Result<Summary, Error> {
    let file = File::open(input)?;
    let original = schema::Original::of(&file)?;
    let metadata = original.reader_metadata(&file)?;
    let batches = BatchFilter::new(job, filter, metadata.schema())?;
    let groups = metadata.metadata().row_groups();
    let compression = groups
        .first()
        .and_then(|group| group.columns().first())
        .map_or(Compression::SNAPPY, |column| column.compression());
    // URLs hardly repeat, so a dictionary for them would be built only to be given up.
    let properties = WriterProperties::builder()
        .set_compression(compression)
        .set_column_dictionary_enabled(job.column.as_str().into(), false);
    let added = Schema::new(&batches.schema.fields()[metadata.schema().fields().len()..]);
    let options = original.writer_options(&added, properties)?;
    let (mut writer, factory) =
        ArrowWriter::try_new_with_options(output, batches.schema.clone(), options)?
            .into_serialized_writer()?;

    let filter_group = |&(group, start): &(usize, u64)| {
        let mut rows_before = start;
        let reader = ParquetRecordBatchReaderBuilder::new_with_metadata(
            File::open(input)?,
            metadata.clone(),
        );
        let (mut summary, mut columns) =
            (Summary::default(), factory.create_column_writers(group)?);
        for batch in reader
            .with_row_groups(vec![group])
            .with_batch_size(batch_rows(&groups[group]))
            .build()?
        {
            let batch = batch?;
            let kept = batches.apply(&batch, rows_before, &mut summary)?;
            let mut writers = columns.iter_mut();
            for (field, column) in batches.schema.fields().iter().zip(kept.columns()) {
                compute_leaves(field, column)?
                    .iter()
                    .zip(&mut writers)
                    .try_for_each(|(leaf, writer)| writer.write(leaf))?;
            }
            rows_before += batch.num_rows() as u64;
            progress(batch.num_rows() as u64);
        }
        if rows_before - start != groups[group].num_rows() as u64 {
            return Err(damaged("a row group does not have as many rows as it says"));
        }
        Ok((
            columns.into_iter().map(|column| column.close()).collect::<Result<Vec<_>, _>>()?,
            summary,
        ))
    };

    let starts = groups.iter().scan(0, |before, group| {
        Some(std::mem::replace(before, *before + group.num_rows() as u64))
    });
    let mut summary = Summary::default();
    // A few groups at a time keep the order, and keep the memory flat.
    for wave in starts.enumerate().collect::<Vec<_>>().chunks(2 * rayon::current_num_threads()) {
        let filtered = wave.par_iter().map(|group| guarded(|| filter_group(group)));
        for (chunks, done) in filtered.collect::<Result<Vec<_>, Error>>()? {
            if done.kept > 0 {
                let mut group = writer.next_row_group()?;
                chunks.into_iter().try_for_each(|chunk| chunk.append_to_row_group(&mut group))?;
                group.close()?;
            }
            summary.merge(done);
        }
    }
    writer.close()?;
    Ok(summary)
}

pub(super) fn read_column(
    job: &Job,
    path: &Path,
    visit: &mut dyn FnMut(&[u8]),
) -> Result<(), Error> {
    let reader = ParquetRecordBatchReaderBuilder::try_new(File::open(path)?)?;
    let (column, _) = job.columns(
        &reader.schema().fields().iter().map(|field| field.name().clone()).collect::<Vec<_>>(),
    )?;
    let only = ProjectionMask::roots(reader.parquet_schema(), [column]);
    for batch in reader.with_projection(only).build()? {
        each_text(batch?.column(0), |texts| {
            texts.into_iter().for_each(|text| visit(text.unwrap_or_default()))
        })?;
    }
    Ok(())
}
