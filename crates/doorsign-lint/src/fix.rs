//! Writes out the repairs that a dialect would make while reading.

use doorsign::Dialect;
use doorsign::syntax::{Mend, Outline, Repair, Repairs};

use crate::document::{Document, Patch};
use crate::rules::Check;
use crate::silenced::Silenced;
use crate::{Error, Rule};

pub(crate) fn apply(file: &[u8], repairs: Repairs, convert_utf16: bool) -> Result<Vec<u8>, Error> {
    let mut document = Document::new(file)?;
    let before = document.text.clone();
    // Lines are mended first, so that each directive has a line that others can go above or below.
    let of_groups = Repairs::NONE.with(Repair::RuleAboveGroups).with(Repair::ScheduleOnlyGroup);
    for stage in [repairs.without(of_groups), repairs] {
        let mut patch = Patch::default();
        let silenced = Silenced::read(&document.text);
        let is_wanted = |mend: &&Mend| {
            !Rule::all().any(|rule| {
                matches!(rule.check, Check::Repair(repair) if mend.repairs.has(repair))
                    && silenced.covers(Some(mend.line), rule.code)
            })
        };
        let bytes = document.finish()?;
        for mend in
            Outline::read_with(&bytes, Dialect::Rfc9309, stage).mends.iter().filter(is_wanted)
        {
            patch.at(mend.line).add(mend);
        }
        document.apply(patch);
    }
    let is_untouched = document.text == before && !(document.was_utf16 && convert_utf16);
    if is_untouched { Ok(file.to_vec()) } else { document.finish() }
}
