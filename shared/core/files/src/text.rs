//! Turning a user's bytes into text.

use std::io::{self, Cursor, Read};
use std::sync::OnceLock;

use chardetng::{EncodingDetector, Iso2022JpDetection, Utf8Detection};
use encoding_rs::Encoding;
use encoding_rs_io::DecodeReaderBytesBuilder;

/// How much is seen before an encoding is guessed.
const BLOCK_BYTES: u64 = 64 << 10;

static NAMED: OnceLock<&Encoding> = OnceLock::new();

/// Makes this process read every text with no byte-order mark in one encoding, such as `windows-1251`. Only the first
/// call counts. The error is for the user.
pub fn name_encoding(label: &str) -> Result<(), String> {
    let encoding = Encoding::for_label_no_replacement(label.as_bytes());
    let encoding = encoding.ok_or("expected the name of an encoding, such as windows-1251, cp866 or latin2")?;
    NAMED.get_or_init(|| encoding);
    Ok(())
}

/// Turns UTF-16 with a byte-order mark, or the encoding that is named, into UTF-8. It leaves other bytes as they are
/// for [`decode_text`].
pub fn without_utf16(source: impl Read) -> impl Read {
    DecodeReaderBytesBuilder::new().encoding(NAMED.get().copied()).bom_override(true).utf8_passthru(true).build(source)
}

/// The source in UTF-8, whatever its encoding.
pub fn as_utf8(source: impl Read) -> impl Read {
    let detector = EncodingDetector::new(Iso2022JpDetection::Deny);
    Transcoder { source: without_utf16(source), detector, rest: Vec::new(), ready: Cursor::default(), failure: None }
}

/// The text of UTF-8, or else of the likeliest encoding, with `\n` line ends.
pub fn decode_text(bytes: &[u8]) -> String {
    let guessed = |_| transcode(bytes, &mut EncodingDetector::new(Iso2022JpDetection::Deny));
    let text = str::from_utf8(bytes).map_or_else(guessed, str::to_owned);
    if text.contains('\r') { text.replace("\r\n", "\n").replace('\r', "\n") } else { text }
}

/// The bytes of a wide or invisible space, such as web pages have, if the UTF-8 begins with one.
pub fn blank_length(text: &[u8]) -> Option<usize> {
    let first = text[..text.len().min(3)].utf8_chunks().next()?.valid().chars().next()?;
    let is_invisible = matches!(first, '\u{ad}' | '\u{200b}'..='\u{200f}' | '\u{2060}' | '\u{feff}');
    (is_invisible || (first.is_whitespace() && !first.is_ascii())).then(|| first.len_utf8())
}

/// Collections are joined from files of all kinds, so a line that is UTF-8 stays so.
fn transcode(bytes: &[u8], detector: &mut EncodingDetector) -> String {
    let lines = || bytes.split_inclusive(|byte| matches!(byte, b'\n' | b'\r'));
    lines().filter(|line| str::from_utf8(line).is_err()).for_each(|line| _ = detector.feed(line, false));
    let encoding = detector.guess(None, Utf8Detection::Deny);
    lines()
        .map(|line| str::from_utf8(line).map_or_else(|_| encoding.decode_without_bom_handling(line).0, Into::into))
        .collect()
}

struct Transcoder<R> {
    source: R,
    detector: EncodingDetector,
    /// What follows the last whole line.
    rest: Vec<u8>,
    ready: Cursor<Vec<u8>>,
    /// It is reported after what was read before it.
    failure: Option<io::Error>,
}

impl<R: Read> Transcoder<R> {
    fn fill(&mut self) {
        let mut block = std::mem::take(&mut self.rest);
        match (&mut self.source).take(BLOCK_BYTES).read_to_end(&mut block) {
            Ok(length) if length as u64 == BLOCK_BYTES => {
                let after = |is_end: fn(&u8) -> bool| block.iter().rposition(is_end).map(|last| last + 1);
                // In one long line, any cut must at least fall between characters.
                let cut = after(|byte| matches!(byte, b'\n' | b'\r')).or_else(|| after(|byte| *byte == b' '));
                let cut =
                    cut.or_else(|| block.iter().rposition(|byte| !(0x80..0xc0).contains(byte)).filter(|&at| at > 0));
                self.rest = block.split_off(cut.unwrap_or(block.len()));
            }
            read => self.failure = read.err(),
        }
        let text = String::from_utf8(block).unwrap_or_else(|other| transcode(other.as_bytes(), &mut self.detector));
        self.ready = Cursor::new(text.into_bytes());
    }
}

impl<R: Read> Read for Transcoder<R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        if self.ready.position() == self.ready.get_ref().len() as u64 && self.failure.is_none() {
            self.fill();
        }
        match self.ready.read(buffer)? {
            0 if !buffer.is_empty() => self.failure.take().map_or(Ok(0), Err),
            length => Ok(length),
        }
    }
}
