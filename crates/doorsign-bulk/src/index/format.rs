//! How values are laid out in the rows of an index.

use serde_json::{Value, json};

use super::IndexSummary;
use crate::Skipped;
use doorsign_archive::{Capture, State};

/// "DSIX"
pub(super) const APPLICATION_ID: i32 = 0x4453_4958;
pub(super) const VERSION: i32 = 1;

pub(super) fn checksum(columns: &[&[u8]]) -> u32 {
    let mut crc = flate2::Crc::new();
    for column in columns {
        crc.update(&(column.len() as u32).to_le_bytes());
        crc.update(column);
    }
    crc.sum()
}

/// For each capture, little-endian: its time (8 bytes, the least if none), its text's number (4),
/// its status (2, zero if none), its state (1), and whether it failed (1).
pub(super) fn encode_history(history: &[Capture]) -> Vec<u8> {
    let mut bytes = Vec::with_capacity(16 * history.len());
    for capture in history {
        let (state, text) = match capture.state {
            State::Rules(text) => (0, text),
            State::Absent => (1, 0),
            State::Locked => (2, 0),
            State::Unreachable => (3, 0),
            State::Unknown => (4, 0),
        };
        bytes.extend(capture.time.unwrap_or(i64::MIN).to_le_bytes());
        bytes.extend(text.to_le_bytes());
        bytes.extend(capture.status.unwrap_or(0).to_le_bytes());
        bytes.extend([state, u8::from(capture.has_failed)]);
    }
    bytes
}

pub(super) fn decode_history(bytes: &[u8]) -> Option<Box<[Capture]>> {
    let captures = bytes.as_chunks::<16>().0.iter().map(|&bytes| {
        let [time @ .., a, b, c, d, low, high, state, has_failed] = bytes;
        let text = State::Rules(u32::from_le_bytes([a, b, c, d]));
        let states = [text, State::Absent, State::Locked, State::Unreachable, State::Unknown];
        Some(Capture {
            time: Some(i64::from_le_bytes(time)).filter(|&time| time != i64::MIN),
            state: *states.get(usize::from(state))?,
            status: Some(u16::from_le_bytes([low, high])).filter(|&status| status != 0),
            has_failed: has_failed != 0,
            repeats: 0,
        })
    });
    captures.collect()
}

pub(super) fn encode_about(about: &IndexSummary) -> String {
    let IndexSummary { origins, captures, texts, damaged, fingerprint } = about;
    json!({
        "origins": origins, "captures": captures, "texts": texts, "fingerprint": fingerprint,
        "damaged_records": damaged.count, "first_damaged": damaged.first,
    })
    .to_string()
}

pub(super) fn decode_about(text: &str) -> Option<IndexSummary> {
    let about: Value = serde_json::from_str(text).ok()?;
    let number = |name| about[name].as_u64();
    let first = about["first_damaged"].as_str().map(str::to_owned);
    Some(IndexSummary {
        origins: number("origins")?,
        captures: number("captures")?,
        texts: number("texts")?,
        damaged: Skipped { count: number("damaged_records")?, first },
        fingerprint: number("fingerprint")?,
    })
}
