//! Names with their arities, numbered in an order that depends on nothing but the rules.

use crate::syntax::Expr;

pub(crate) type Symbol = u32;

/// Symbol 0 is kept for the hole in a question.
const KEYWORDS: [(&str, usize); 9] = [
    ("", 0),
    ("true", 1),
    ("does", 2),
    ("role", 1),
    ("init", 1),
    ("next", 1),
    ("legal", 2),
    ("goal", 2),
    ("terminal", 0),
];
pub(crate) const TRUE: Symbol = 1;
pub(crate) const DOES: Symbol = 2;
pub(crate) const ROLE: Symbol = 3;
pub(crate) const INIT: Symbol = 4;
pub(crate) const NEXT: Symbol = 5;
pub(crate) const LEGAL: Symbol = 6;
pub(crate) const GOAL: Symbol = 7;
pub(crate) const TERMINAL: Symbol = 8;

/// The keywords, then numbers by value, then other names in alphabetical order.
#[derive(Debug)]
pub(crate) struct Symbols(Vec<(String, usize)>);

fn rank(name: &str, arity: usize) -> (i64, &str, usize) {
    (name.parse().unwrap_or(i64::MAX), name, arity)
}

/// The arity that a keyword must have as a relation.
pub(crate) fn keyword_arity(name: &str) -> Option<usize> {
    KEYWORDS.iter().find(|keyword| keyword.0 == name).map(|keyword| keyword.1)
}

impl Symbols {
    pub(crate) fn of(clauses: &[Expr]) -> Symbols {
        let mut ranks = Vec::new();
        for clause in clauses {
            clause.walk(&mut |expr| {
                if !expr.is_variable && keyword_arity(&expr.name) != Some(expr.args.len()) {
                    ranks.push(rank(&expr.name, expr.args.len()));
                }
            });
        }
        ranks.sort_unstable();
        ranks.dedup();
        let all = KEYWORDS.into_iter().chain(ranks.into_iter().map(|(_, name, arity)| (name, arity)));
        Symbols(all.map(|(name, arity)| (name.to_owned(), arity)).collect())
    }

    pub(crate) fn len(&self) -> usize {
        self.0.len()
    }

    /// The symbol at the root of a part of the clauses.
    pub(crate) fn find(&self, expr: &Expr) -> Symbol {
        let wanted = rank(&expr.name, expr.args.len());
        let keyword = KEYWORDS.iter().position(|&keyword| keyword == (wanted.1, wanted.2));
        let others = &self.0[KEYWORDS.len()..];
        let search = || KEYWORDS.len() + others.partition_point(|(name, arity)| rank(name, *arity) < wanted);
        keyword.unwrap_or_else(search) as Symbol
    }

    pub(crate) fn name(&self, symbol: Symbol) -> &str {
        self.0.get(symbol as usize).map_or("?", |entry| &entry.0)
    }

    pub(crate) fn arity(&self, symbol: Symbol) -> Option<usize> {
        self.0.get(symbol as usize).map(|entry| entry.1)
    }

    pub(crate) fn integer(&self, symbol: Symbol) -> Option<i32> {
        self.name(symbol).parse().ok().filter(|_| self.arity(symbol) == Some(0))
    }

    /// Writes as KIF the next term of a spelling, which lists symbols in prefix order.
    pub(crate) fn write(&self, spelling: &mut impl Iterator<Item = Symbol>) -> Option<String> {
        let symbol = spelling.next()?;
        let mut text = self.name(symbol).to_owned();
        let arity = self.arity(symbol)?;
        for _ in 0..arity {
            text.push(' ');
            text += &self.write(spelling)?;
        }
        Some(if arity == 0 { text } else { format!("({text})") })
    }
}
