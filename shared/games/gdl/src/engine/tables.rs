//! Remembered questions with their answers, kept apart by level so that each level can be dropped at once.

use foldhash::HashSet;
use smallvec::SmallVec;

use crate::program::Level;
use crate::terms::Term;

/// The run of a table that has all its answers.
pub(super) const COMPLETE: u32 = 0;

#[derive(Clone, Copy)]
pub(crate) struct TableId {
    pub(super) level: Level,
    index: u32,
}

pub(super) struct Table {
    pub(super) question: Term,
    /// The depth of the run that is filling the table.
    pub(super) run: u32,
    pub(super) answers: SmallVec<[Term; 4]>,
    /// The suspended joins that read the table.
    pub(super) readers: SmallVec<[u32; 4]>,
}

#[derive(Default)]
struct Shelf {
    tables: Vec<Table>,
    /// The answers of tables too long to search.
    known: HashSet<(u32, Term)>,
    bytes: usize,
}

#[derive(Default)]
pub(super) struct Tables {
    shelves: [Shelf; 3],
    /// By question. Entries may be stale, so clearing a shelf need not touch them.
    latest: Vec<u32>,
}

impl Tables {
    const SEARCHED: usize = 128;

    pub(super) fn find(&self, level: Level, question: Term) -> Option<TableId> {
        let index = *self.latest.get(question as usize)?;
        let table = self.shelves[level as usize].tables.get(index as usize)?;
        (table.question == question).then_some(TableId { level, index })
    }

    pub(super) fn open(&mut self, level: Level, question: Term, run: u32) -> TableId {
        let shelf = &mut self.shelves[level as usize];
        let index = shelf.tables.len() as u32;
        shelf.tables.push(Table { question, run, answers: SmallVec::new(), readers: SmallVec::new() });
        shelf.bytes += size_of::<Table>() + 16;
        if self.latest.len() <= question as usize {
            self.latest.resize(question as usize + 1024, u32::MAX);
        }
        self.latest[question as usize] = index;
        TableId { level, index }
    }

    /// Returns whether the answer is new.
    pub(super) fn insert(&mut self, id: TableId, answer: Term) -> bool {
        let shelf = &mut self.shelves[id.level as usize];
        let answers = &mut shelf.tables[id.index as usize].answers;
        let is_long = answers.len() >= Self::SEARCHED;
        if answers[..answers.len().min(Self::SEARCHED)].contains(&answer)
            || is_long && !shelf.known.insert((id.index, answer))
        {
            return false;
        }
        answers.push(answer);
        shelf.bytes += if is_long { 32 } else { 8 };
        true
    }

    pub(super) fn clear(&mut self, level: Level) {
        let shelf = &mut self.shelves[level as usize];
        shelf.tables.clear();
        shelf.bytes = 0;
        if !shelf.known.is_empty() {
            shelf.known = HashSet::default();
        }
    }

    pub(super) fn bytes(&self) -> usize {
        self.shelves.iter().map(|shelf| shelf.bytes).sum()
    }
}

impl std::ops::Index<TableId> for Tables {
    type Output = Table;

    fn index(&self, id: TableId) -> &Table {
        &self.shelves[id.level as usize].tables[id.index as usize]
    }
}

impl std::ops::IndexMut<TableId> for Tables {
    fn index_mut(&mut self, id: TableId) -> &mut Table {
        &mut self.shelves[id.level as usize].tables[id.index as usize]
    }
}
