//! How values are laid out in the rows of an index.

use serde_json::{Value, json};

use super::IndexSummary;
use crate::Skipped;
use doorsign_archive::{Capture, Redirected, State};

/// "DSIX"
pub(super) const APPLICATION_ID: i32 = 0x4453_4958;
pub(super) const VERSION: i32 = 2;

const HAS_FAILED: u8 = 1;
const HAS_ID: u8 = 2;
const HAS_TARGET: u8 = 4;

pub(super) fn checksum(columns: &[&[u8]]) -> u32 {
    let mut crc = flate2::Crc::new();
    for column in columns {
        crc.update(&(column.len() as u32).to_le_bytes());
        crc.update(column);
    }
    crc.sum()
}

/// For each capture, little-endian: its time (8 bytes, the least if none), its text's number (4),
/// its status (2, zero if none), its state (1), and flags (1). From format 2 on, as the flags say, its
/// record's UUID follows (16), and its target: the time (8), the key's length (4) and the key.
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
        let flags = [
            (capture.has_failed, HAS_FAILED),
            (capture.id.is_some(), HAS_ID),
            (capture.target.is_some(), HAS_TARGET),
        ];
        bytes.extend([state, flags.iter().map(|&(is_set, flag)| u8::from(is_set) * flag).sum()]);
        bytes.extend(capture.id.iter().flatten());
        if let Some(target) = &capture.target {
            bytes.extend(target.time.unwrap_or(i64::MIN).to_le_bytes());
            bytes.extend((target.key.len() as u32).to_le_bytes());
            bytes.extend(target.key.bytes());
        }
    }
    bytes
}

pub(super) fn decode_history(mut bytes: &[u8]) -> Option<Box<[Capture]>> {
    fn take<const N: usize>(bytes: &mut &[u8]) -> Option<[u8; N]> {
        bytes.split_off(..N)?.try_into().ok()
    }
    let moment = |bytes| Some(i64::from_le_bytes(bytes)).filter(|&time| time != i64::MIN);
    let mut captures = Vec::with_capacity(1);
    while !bytes.is_empty() {
        let [time @ .., a, b, c, d, low, high, state, flags] = take::<16>(&mut bytes)?;
        let text = State::Rules(u32::from_le_bytes([a, b, c, d]));
        let states = [text, State::Absent, State::Locked, State::Unreachable, State::Unknown];
        let id = if flags & HAS_ID == 0 { None } else { Some(take(&mut bytes)?) };
        let mut target = None;
        if flags & HAS_TARGET != 0 {
            let (time, length) = (moment(take(&mut bytes)?), u32::from_le_bytes(take(&mut bytes)?));
            let key = str::from_utf8(bytes.split_off(..length as usize)?).ok()?.into();
            target = Some(Box::new(Redirected { key, time }));
        }
        captures.push(Capture {
            time: moment(time),
            state: *states.get(usize::from(state))?,
            status: Some(u16::from_le_bytes([low, high])).filter(|&status| status != 0),
            has_failed: flags & HAS_FAILED != 0,
            repeats: 0,
            id,
            target,
        });
    }
    Some(captures.into())
}

pub(super) fn encode_about(about: &IndexSummary) -> String {
    let IndexSummary { origins, captures, texts, terms, times, damaged, fingerprint, .. } = about;
    json!({
        "origins": origins, "captures": captures, "texts": texts, "fingerprint": fingerprint,
        "terms": terms, "times": times,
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
        terms: number("terms"),
        times: serde_json::from_value(about["times"].clone()).ok()?,
        empty: Vec::new(),
        damaged: Skipped { count: number("damaged_records")?, first },
        fingerprint: number("fingerprint")?,
    })
}
