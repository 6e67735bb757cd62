//! Between a file's own encoding and the UTF-8 in which it is read.

use std::borrow::Cow;

use doorsign::syntax::Text;
use encoding_rs::{Encoding, UTF_8, UTF_16BE};

use crate::Error;
use crate::document::Document;

/// How a file was stored.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
#[cfg_attr(feature = "serde", serde(rename_all = "kebab-case"))]
#[non_exhaustive]
pub enum FileEncoding {
    /// UTF-8, with or without a byte order mark.
    Utf8,
    /// UTF-16 with a byte order mark.
    Utf16,
    /// Something else, such as GBK or Latin-1.
    Other,
}

/// A robots.txt as text for an editor.
#[derive(Debug, Clone, PartialEq, Eq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
#[non_exhaustive]
pub struct EditableText {
    /// The text, without a byte order mark.
    pub text: String,
    /// How the file was stored.
    pub encoding: FileEncoding,
}

/// A robots.txt as text. Bytes that are not UTF-8 become escapes, which lose nothing and match the
/// same URLs.
///
/// ```
/// let editable = doorsign_lint::editable_text(b"Disallow: /caf\xE9")?;
/// assert_eq!(editable.text, "Disallow: /caf%E9");
/// assert_eq!(editable.encoding, doorsign_lint::FileEncoding::Other);
/// # Ok::<(), doorsign_lint::Error>(())
/// ```
///
/// # Errors
/// If the file is past the limit.
pub fn editable_text(file: impl AsRef<[u8]>) -> Result<EditableText, Error> {
    let document = Document::new(file.as_ref())?;
    let mut encoding = if document.was_utf16 { FileEncoding::Utf16 } else { FileEncoding::Utf8 };
    let mut text = String::with_capacity(document.text.len());
    for chunk in document.text.utf8_chunks() {
        text.push_str(chunk.valid());
        for byte in chunk.invalid() {
            text.push_str(&format!("%{byte:02X}"));
            encoding = FileEncoding::Other;
        }
    }
    Ok(EditableText { text, encoding })
}

/// The length of `text` in UTF-16 code units, with U+FFFD for what is not UTF-8.
pub(crate) fn utf16_length(text: &[u8]) -> usize {
    let units = |chunk: std::str::Utf8Chunk<'_>| {
        chunk.valid().encode_utf16().count() + usize::from(!chunk.invalid().is_empty())
    };
    text.utf8_chunks().map(units).sum()
}

/// `piece` in the encoding of the file that `text` was read from.
pub(crate) fn encode_like<'a>(text: &Text<'_>, piece: &'a [u8]) -> Cow<'a, [u8]> {
    if !text.is_utf16() {
        return piece.into();
    }
    let bytes = if text.bom == Some(UTF_16BE) { u16::to_be_bytes } else { u16::to_le_bytes };
    String::from_utf8_lossy(piece).encode_utf16().flat_map(bytes).collect()
}

pub(crate) fn is_utf16(file: &[u8]) -> bool {
    Encoding::for_bom(file).is_some_and(|(encoding, _)| encoding != UTF_8)
}

/// A file that starts with a byte order mark of UTF-16, in UTF-8 and without the mark.
pub(crate) fn utf16_to_utf8(file: &[u8]) -> Vec<u8> {
    UTF_16BE.decode(file).0.into_owned().into_bytes()
}
