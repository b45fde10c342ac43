//! Turning a user's bytes into text.

use std::io::{Cursor, Read};
use std::str::FromStr;

use chardetng::{EncodingDetector, Iso2022JpDetection, Utf8Detection};
use encoding_rs_io::DecodeReaderBytesBuilder;

/// The encoding is guessed from this much of the start.
const SAMPLE_BYTES: usize = 4 << 20;
/// The detector is slow, and sure after this many lines that are not ASCII.
const SAMPLE_LINES: usize = 1000;

/// A name that is no encoding's.
#[derive(Debug, thiserror::Error)]
#[error("expected the name of an encoding, such as windows-1251, cp866 or latin2")]
pub struct UnknownEncoding;

/// The encoding that a user has named, such as `windows-1251`. The default is none, which leaves it to [`as_utf8`].
#[derive(Clone, Copy, Debug, Default)]
pub struct Encoding(Option<&'static encoding_rs::Encoding>);

impl FromStr for Encoding {
    type Err = UnknownEncoding;

    fn from_str(label: &str) -> Result<Encoding, UnknownEncoding> {
        let named = encoding_rs::Encoding::for_label_no_replacement(label.as_bytes()).ok_or(UnknownEncoding)?;
        Ok(Encoding(Some(named)))
    }
}

impl Encoding {
    /// The source in UTF-8 if an encoding is named. A byte-order mark overrules it.
    pub fn recode<R: Read>(self, source: R) -> impl Read + use<R> {
        DecodeReaderBytesBuilder::new().encoding(self.0).bom_override(true).build(source)
    }
}

/// The source in UTF-8. Its encoding is that of its byte-order mark, or else the likeliest.
pub fn as_utf8(mut source: impl Read) -> impl Read {
    let mut sample = Vec::new();
    // After a failure the decoder reads on from the same place, and reports it.
    let _ = source.by_ref().take(SAMPLE_BYTES as u64).read_to_end(&mut sample);
    let encoding = sniff(&sample);
    DecodeReaderBytesBuilder::new().encoding(Some(encoding)).bom_override(true).build(Cursor::new(sample).chain(source))
}

fn sniff(sample: &[u8]) -> &'static encoding_rs::Encoding {
    let mut detector = EncodingDetector::new(Iso2022JpDetection::Deny);
    for line in sample.split_inclusive(|&byte| byte == b'\n').filter(|line| !line.is_ascii()).take(SAMPLE_LINES) {
        detector.feed(line, false);
    }
    detector.feed(&[], sample.len() < SAMPLE_BYTES);
    detector.guess(None, Utf8Detection::Allow)
}

/// A piece of what [`as_utf8`] gave, with `\n` line ends.
pub fn decode_text(utf8: &[u8]) -> String {
    let text = String::from_utf8_lossy(utf8);
    if text.contains('\r') { text.replace("\r\n", "\n").replace('\r', "\n") } else { text.into_owned() }
}

/// The bytes of a wide or invisible space, such as web pages have, if the UTF-8 begins with one.
pub fn blank_length(text: &[u8]) -> Option<usize> {
    let first = text[..text.len().min(3)].utf8_chunks().next()?.valid().chars().next()?;
    let is_invisible = matches!(first, '\u{ad}' | '\u{200b}'..='\u{200f}' | '\u{2060}' | '\u{feff}');
    (is_invisible || (first.is_whitespace() && !first.is_ascii())).then(|| first.len_utf8())
}
