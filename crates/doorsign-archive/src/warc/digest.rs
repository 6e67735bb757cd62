//! Checking a record against its own digests (ISO 28500, sections 5.8 and 5.9).

use data_encoding::{BASE32_NOPAD, HEXUPPER};
use http::HeaderMap;
use sha1::{Digest, Sha1};
use sha2::Sha256;

use super::message::{field, join_chunks, read_status};

/// False if the block fails a digest. One of an unknown kind proves nothing either way.
pub(super) fn is_intact(fields: &HeaderMap, block: &[u8]) -> bool {
    let kind = field(fields, "warc-type");
    // A revisit's digests are those of the record that it stands for.
    if kind == "revisit" {
        return true;
    }
    if let Some(verdict) = matches(field(fields, "warc-block-digest"), block) {
        return verdict;
    }
    let mut payload = block;
    if fields.contains_key("warc-truncated")
        || fields.contains_key("warc-segment-number")
        || (kind == "response" && read_status(&mut payload).is_err())
    {
        return true;
    }
    // Archives differ on whether the payload is the chunks or their data.
    let stated = field(fields, "warc-payload-digest");
    matches(stated, payload) != Some(false)
        || matches(stated, &join_chunks(payload).0) == Some(true)
}

fn matches(stated: &str, bytes: &[u8]) -> Option<bool> {
    let stated = stated.to_ascii_uppercase();
    let (algorithm, value) = stated.split_once(':')?;
    let actual = match algorithm {
        "SHA1" | "SHA-1" => Sha1::digest(bytes).to_vec(),
        "SHA256" | "SHA-256" => Sha256::digest(bytes).to_vec(),
        _ => return None,
    };
    let value = value.trim_end_matches('=');
    let mut spellings = [BASE32_NOPAD, HEXUPPER].into_iter().map(|code| code.encode(&actual));
    Some(spellings.find(|spelling| spelling.len() == value.len())? == value)
}
