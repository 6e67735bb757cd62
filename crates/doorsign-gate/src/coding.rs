//! Content codings (RFC 9110, section 8.4.1). The label says which, and nothing is guessed.

use std::io::{self, Read};

use flate2::bufread::{DeflateDecoder, GzDecoder, ZlibDecoder};
use http::{HeaderMap, header};
use ruzstd::decoding::StreamingDecoder;

pub(crate) const GZIP_MAGIC: &[u8] = b"\x1F\x8B";
/// As in curl. Each layer could multiply the work.
pub(crate) const MOST_CODINGS: usize = 5;

/// The codings that were applied to a body, in order.
pub(crate) fn labelled(headers: &HeaderMap) -> Vec<String> {
    let values = [header::CONTENT_ENCODING, header::TRANSFER_ENCODING]
        .into_iter()
        .flat_map(|name| headers.get_all(name));
    let labels = values.flat_map(|value| value.as_bytes().split(|&byte| byte == b','));
    labels
        .map(|label| String::from_utf8_lossy(label.trim_ascii()).to_ascii_lowercase())
        .filter(|label| !changes_nothing(label))
        .collect()
}

/// Servers also put charsets and mail's encodings in the header by mistake.
fn changes_nothing(label: &str) -> bool {
    let charset = label.trim_start_matches("charset=").as_bytes();
    ["", "identity", "chunked", "aws-chunked", "none", "binary", "7bit", "8bit", "text", "plain"]
        .contains(&label)
        || encoding_rs::Encoding::for_label(charset).is_some()
}

/// Undoes one coding into `out`, and stops one byte past `limit`.
pub(crate) fn undo(
    coding: &str,
    mut packed: &[u8],
    limit: usize,
    out: &mut Vec<u8>,
) -> io::Result<()> {
    let is_zlib = matches!(*packed, [method, flags, ..] if method & 0x0F == 8 && u16::from_be_bytes([method, flags]) % 31 == 0);
    // gzip and zstd may come in several pieces. Scripts often print a line end after the last, and
    // caches a comment, which browsers ignore. Without a header, though, plain text can pass for a
    // short stream with text after it.
    let first_byte = packed.first().copied();
    let has_header =
        matches!(coding, "gzip" | "x-gzip" | "zstd") || (coding == "deflate" && is_zlib);
    loop {
        let mut decoder: Box<dyn Read + '_> = match coding {
            "gzip" | "x-gzip" => Box::new(GzDecoder::new(&mut packed)),
            "deflate" if is_zlib => Box::new(ZlibDecoder::new(&mut packed)),
            "deflate" => Box::new(DeflateDecoder::new(&mut packed)),
            "br" => Box::new(brotli_decompressor::Decompressor::new(&mut packed, 4096)),
            "zstd" => Box::new(StreamingDecoder::new(&mut packed).map_err(io::Error::other)?),
            _ => return Err(io::Error::other("the coding is unknown")),
        };
        decoder.by_ref().take((limit - out.len()) as u64 + 1).read_to_end(out)?;
        // A lone "?" is an empty brotli stream. Only a second read objects to text after it.
        if out.is_empty() {
            decoder.read_to_end(out)?;
        }
        drop(decoder);
        let is_blank = packed.iter().all(|&byte| byte == 0 || byte.is_ascii_whitespace());
        // 0x50 to 0x5F start a skippable frame of zstd.
        let is_piece = packed.first().copied() == first_byte
            || matches!(packed, [0x28, 0xB5, ..] | [0x50..=0x5F, 0x2A, 0x4D, 0x18, ..]);
        if out.len() > limit || is_blank || (has_header && !is_piece) {
            return Ok(());
        }
    }
}
