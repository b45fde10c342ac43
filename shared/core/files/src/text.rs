//! Turning a user's bytes into text.

use std::io::Read;

use encoding_rs_io::DecodeReaderBytesBuilder;

/// Turns UTF-16 with a byte-order mark into UTF-8, and leaves other bytes as they are for [`decode_text`].
pub fn without_utf16(source: impl Read) -> impl Read {
    DecodeReaderBytesBuilder::new().utf8_passthru(true).build(source)
}

/// The text of UTF-8, or else of Latin-1 as Windows extends it, with `\n` line ends.
pub fn decode_text(bytes: &[u8]) -> String {
    let latin = |_| encoding_rs::WINDOWS_1252.decode_without_bom_handling(bytes).0.into_owned();
    let text = str::from_utf8(bytes).map_or_else(latin, str::to_owned);
    if text.contains('\r') { text.replace("\r\n", "\n").replace('\r', "\n") } else { text }
}
