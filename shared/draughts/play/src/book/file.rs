//! A book as bytes. `docs/formats.md` has the layout.

use plygrid_files::{Checksum, Envelope, Flaw};
use plygrid_game::score::WIN;
use serde::{Deserialize, Serialize};

use super::{Book, Fork, Node, State};
use crate::Board;

/// The largest file that is read.
pub const MAX_BOOK_BYTES: u64 = 1 << 30;

const ENVELOPE: Envelope = Envelope::new(b"plygbook", Checksum::Leading(&[]));
const FORMAT: u32 = 1;
/// By their number in the file.
const STATES: [State; 3] = [State::Waiting, State::Searched, State::Proved];

/// Why some bytes cannot be used as a book.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[allow(missing_docs)]
pub enum BookError {
    #[error("it is not a book from `plygrid book build`")]
    Foreign,
    #[error("it is damaged, and fails its checksum")]
    Damaged,
    #[error("it has format {0}, which needs a later release")]
    TooNew(u32),
    #[error("its positions and moves do not fit together")]
    Unsound,
}

#[derive(Serialize, Deserialize)]
struct Header {
    position: String,
    settings: String,
    nodes: usize,
}

fn take<const BYTES: usize>(bytes: &mut &[u8]) -> Option<[u8; BYTES]> {
    bytes.split_off(..BYTES)?.try_into().ok()
}

impl Book {
    /// The file's contents.
    pub fn to_bytes(&self) -> Vec<u8> {
        let position = self.start.variant().qualify(&self.start.fen());
        let header = Header { position, settings: self.settings.clone(), nodes: self.nodes.len() };
        let mut bytes = format!("{}\n", serde_json::json!(header)).into_bytes();
        for &Node { state, depth, value, .. } in &self.nodes {
            bytes.extend([state as u8, depth]);
            bytes.extend(value.to_le_bytes());
        }
        for fork in &self.forks {
            bytes.extend(fork.code.iter().flat_map(|word| word.to_le_bytes()));
            bytes.extend(fork.node.to_le_bytes());
            bytes.extend(fork.ply.to_le_bytes());
            bytes.extend((fork.edges.len() as u16).to_le_bytes());
            bytes.extend(self.children(fork).iter().flat_map(|child| child.to_le_bytes()));
        }
        ENVELOPE.wrap(FORMAT, &bytes)
    }

    /// The reverse of [`Book::to_bytes`].
    pub fn from_bytes(bytes: &[u8]) -> Result<Book, BookError> {
        match ENVELOPE.open(bytes) {
            Ok((..=FORMAT, contents)) => Book::read(contents).ok_or(BookError::Unsound),
            Ok((format, _)) => Err(BookError::TooNew(format)),
            Err(Flaw::Foreign) => Err(BookError::Foreign),
            Err(Flaw::Short | Flaw::Altered(_)) => Err(BookError::Damaged),
        }
    }

    fn read(mut bytes: &[u8]) -> Option<Book> {
        let line = bytes.split_off(..=bytes.iter().position(|&byte| byte == b'\n')?)?;
        let Header { position, settings, nodes } = serde_json::from_slice(line).ok()?;
        let mut book = Book::new(&Board::read(Default::default(), &position).ok()?, settings);
        let read_node = |&[state, depth, low, high]: &[u8; 4]| {
            let value = Some(i16::from_le_bytes([low, high])).filter(|&value| i32::from(value).abs() <= WIN)?;
            Some(Node { state: *STATES.get(usize::from(state))?, depth, value, fork: None })
        };
        let stored = bytes.split_off(..nodes.checked_mul(4)?)?.as_chunks().0;
        book.nodes = stored.iter().map(read_node).collect::<Option<_>>()?;
        while !bytes.is_empty() {
            let code = [take(&mut bytes)?, take(&mut bytes)?, take(&mut bytes)?].map(u64::from_le_bytes);
            let node = u32::from_le_bytes(take(&mut bytes)?);
            let [ply, count] = [take(&mut bytes)?, take(&mut bytes)?].map(u16::from_le_bytes);
            let (place, first) = (book.forks.len() as u32, book.edges.len() as u32);
            let children = bytes.split_off(..4 * usize::from(count))?.as_chunks().0;
            book.edges.extend(children.iter().copied().map(u32::from_le_bytes));
            let mut fork = Fork { code, node, ply, edges: first..first + u32::from(count), is_expanded: false };
            let is_sound = book.children(&fork).iter().all(|&child| (child as usize) < nodes)
                && book.nodes.get_mut(node as usize)?.fork.replace(place).is_none();
            fork.is_expanded = is_sound.then(|| book.has_every_score(&fork))?;
            book.forks.push(fork);
        }
        book.forks_by_code = book.forks.iter().map(|fork| fork.code).zip(0..).collect();
        book.nodes.first().is_some_and(|root| root.state != State::Waiting).then_some(book)
    }
}
