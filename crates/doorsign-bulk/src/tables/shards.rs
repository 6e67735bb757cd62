//! Which files a job reads, and what each is called in the output folder.

use std::collections::HashSet;
use std::path::{Path, PathBuf};

use super::{Format, Job, text};
use crate::Error;

/// Files that stand beside a dataset's tables, by their names without an extension.
const NOTES: [&str; 8] =
    ["readme", "license", "licence", "copying", "notice", "changelog", "citation", "requirements"];

pub(super) struct Shard {
    pub path: PathBuf,
    /// Relative to the output folder.
    pub name: PathBuf,
}

fn is_table(file: &Path) -> bool {
    // Hadoop and Spark write `part-00001` and `part-00001.gz`, with no ending for the format.
    let is_part =
        file.file_stem().and_then(|stem| stem.to_str()?.strip_prefix("part-")).is_some_and(
            |number| number.trim_start_matches(['m', 'r', '-']).parse::<u32>().is_ok(),
        ) && file.extension().is_none_or(|end| end == "gz" || end == "zst");
    is_part
        || Format::of(file).is_some()
        || super::is_packed_otherwise(file)
        || super::is_parquet(file)
}

/// The tables in or below a folder, and its other files.
pub(super) fn tables_below(
    job: &Job,
    folder: &Path,
) -> Result<(Vec<PathBuf>, Vec<PathBuf>), Error> {
    let is_note = |file: &Path| {
        file.file_stem()
            .is_some_and(|stem| NOTES.iter().any(|note| stem.eq_ignore_ascii_case(note)))
    };
    // Spark and Hive pass over what starts with `_`, which may be a half-written copy.
    let is_aside = |file: &PathBuf| {
        let mut parts = file.strip_prefix(folder).unwrap_or(file).iter();
        parts.any(|part| part.as_encoded_bytes().starts_with(b"_"))
    };
    let (named, mut others): (Vec<_>, Vec<_>) = doorsign_io::files_below(folder, b".")?
        .into_iter()
        .filter(|file| {
            !is_aside(file) || Format::of(file).is_some() || file.parent() != Some(folder)
        })
        .partition(|file| !is_aside(file) && !is_note(file) && is_table(file));
    // These two endings are also those of cards, such as dataset_info.json.
    let is_card = |file: &PathBuf| {
        file.extension()
            .is_some_and(|end| end.eq_ignore_ascii_case("json") || end.eq_ignore_ascii_case("txt"))
            && text::has_no_url(job, file)
    };
    let (mut cards, mut tables): (Vec<_>, Vec<_>) = named.into_iter().partition(is_card);
    if tables.is_empty() {
        tables.append(&mut cards);
    }
    if tables.is_empty() {
        return Err(
            Error::new("the folder has no files whose names are those of tables").at(folder)
        );
    }
    others.append(&mut cards);
    Ok((tables, others))
}

/// The shards of files and folders, and the files that are no tables.
pub(super) fn find(job: &Job, inputs: &[&Path]) -> Result<(Vec<Shard>, Vec<PathBuf>), Error> {
    let whole =
        |input: &&Path| std::path::absolute(input).map_err(|error| Error::new(error).at(input));
    let roots: Vec<PathBuf> = inputs.iter().map(whole).collect::<Result<_, _>>()?;
    let (mut shards, mut others) = (Vec::new(), Vec::new());
    for (input, mut name) in inputs.iter().zip(names(&roots)?) {
        if !input.is_dir() {
            shards.push(Shard { path: input.into(), name });
            continue;
        }
        if inputs.len() == 1 {
            name.clear();
        }
        let (tables, rest) = tables_below(job, input)?;
        others.extend(rest);
        let shard = |path: PathBuf| Shard {
            name: name.join(path.strip_prefix(input).unwrap_or(&path)),
            path,
        };
        shards.extend(tables.into_iter().map(shard));
    }
    Ok((shards, others))
}

/// The last parts of each path: as few as tell them all apart.
fn names(paths: &[PathBuf]) -> Result<Vec<PathBuf>, Error> {
    let ending = |path: &PathBuf, length: usize| {
        let is_name =
            |part: &std::path::Component<'_>| matches!(part, std::path::Component::Normal(_));
        let parts: Vec<_> = path.components().filter(is_name).collect();
        parts[parts.len().saturating_sub(length)..].iter().collect::<PathBuf>()
    };
    let deepest = paths.iter().map(|path| path.components().count()).max().unwrap_or(1);
    (1..=deepest)
        .map(|length| paths.iter().map(|path| ending(path, length)).collect::<Vec<_>>())
        .find(|names| names.iter().collect::<HashSet<_>>().len() == names.len())
        .ok_or_else(|| Error::new("an input is given twice"))
}
