//! The version and the checksum around every stored binary value. `docs/formats.md` has each layout.

/// Where a format keeps its checksum.
#[derive(Clone, Copy)]
pub enum Checksum<'a> {
    /// Before the contents: a CRC-32 of this label and the contents, with the version as its initial value.
    Leading(&'a [u8]),
    /// The same with no label, and then the length of the contents.
    LeadingWithLength,
    /// After the contents: this many bytes, made from all that is before them.
    Trailing(usize, fn(&[u8]) -> Vec<u8>),
}

/// Why bytes cannot be opened.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Flaw {
    /// They do not begin with the mark.
    Foreign,
    /// They end early.
    Short,
    /// They fail their checksum, and claim this version.
    Altered(u32),
}

/// A mark, a little-endian version, and the contents with their checksum.
#[derive(Clone, Copy)]
pub struct Envelope<'a> {
    mark: &'a [u8],
    checksum: Checksum<'a>,
}

fn crc(version: u32, label: &[u8], contents: &[u8]) -> [u8; 4] {
    let mut hasher = crc32fast::Hasher::new_with_initial(version);
    hasher.update(label);
    hasher.update(contents);
    hasher.finalize().to_le_bytes()
}

impl<'a> Envelope<'a> {
    /// A format.
    pub const fn new(mark: &'a [u8], checksum: Checksum<'a>) -> Envelope<'a> {
        Envelope { mark, checksum }
    }

    /// The bytes to store.
    pub fn wrap(self, version: u32, contents: &[u8]) -> Vec<u8> {
        let head = [self.mark, &version.to_le_bytes()].concat();
        let length = (contents.len() as u64).to_le_bytes();
        match self.checksum {
            Checksum::Leading(label) => [&head[..], &crc(version, label, contents), contents].concat(),
            Checksum::LeadingWithLength => [&head[..], &crc(version, &[], contents), &length, contents].concat(),
            Checksum::Trailing(_, sum) => {
                let mut bytes = [&head[..], contents].concat();
                bytes.extend(sum(&bytes));
                bytes
            }
        }
    }

    /// The version and the contents, if they are whole.
    pub fn open(self, bytes: &[u8]) -> Result<(u32, &[u8]), Flaw> {
        let (version, rest) =
            bytes.strip_prefix(self.mark).ok_or(Flaw::Foreign)?.split_first_chunk().ok_or(Flaw::Short)?;
        let version = u32::from_le_bytes(*version);
        let checked = match self.checksum {
            Checksum::Leading(label) => {
                rest.split_first_chunk().map(|(sum, contents)| (contents, *sum == crc(version, label, contents)))
            }
            Checksum::LeadingWithLength => rest.split_first_chunk().and_then(|(sum, rest)| {
                let (length, rest) = rest.split_first_chunk()?;
                let contents = rest.get(..u64::from_le_bytes(*length).try_into().ok()?)?;
                Some((contents, *sum == crc(version, &[], contents)))
            }),
            Checksum::Trailing(size, sum) => rest.len().checked_sub(size).map(|length| {
                let (covered, stated) = bytes.split_at(bytes.len() - size);
                (&rest[..length], stated == sum(covered))
            }),
        };
        let (contents, is_whole) = checked.ok_or(Flaw::Short)?;
        if is_whole { Ok((version, contents)) } else { Err(Flaw::Altered(version)) }
    }
}
