//! The Prolog syntax, `legal(P, noop) :- role(P), \+ busy(P).`, and infix GDL, which has `&`, `|` and `~` and no full
//! stops. Case matters, and directives are skipped.

use std::fmt::Display;

use super::{Cursor, Expr, check_name, check_nesting};
use crate::error::{ParseError, Place, fail_if};

/// Each begins one of Prolog's arithmetic operators.
const ARITHMETIC: [&str; 12] = ["is ", "mod ", "=<", "=:=", "=\\=", ">", "<", "+", "-", "*", "/", "^"];
/// The directives that take their argument without brackets.
const PREFIX_OPERATORS: [&str; 5] = ["dynamic", "discontiguous", "multifile", "table", "initialization"];

pub(super) fn read(cursor: Cursor) -> Result<Vec<Expr>, ParseError> {
    let mut code = cursor.rest.split(['\n', '\r']).filter_map(|line| line.split('%').next());
    let mut reader = Reader { has_full_stops: code.any(|line| line.contains('.')), cursor };
    let mut clauses = Vec::new();
    loop {
        if reader.eat_any(&[":-", "?-"])? {
            reader.directive()?;
        } else if reader.cursor.rest.is_empty() {
            return Ok(clauses);
        } else {
            clauses.push(reader.clause()?);
        }
    }
}

struct Reader<'a> {
    cursor: Cursor<'a>,
    has_full_stops: bool,
}

impl Reader<'_> {
    /// Moves to the next token and gives its place.
    fn skip_blank(&mut self) -> Result<Place, ParseError> {
        loop {
            self.cursor.skip_blank("%");
            let place = self.cursor.place;
            if !self.cursor.eat("/*") {
                return Ok(place);
            }
            let length = self.cursor.rest.find("*/").ok_or_else(|| place.error("this comment is never closed"))?;
            self.cursor.take(length + 2);
        }
    }

    fn eat(&mut self, token: &str) -> Result<bool, ParseError> {
        self.skip_blank()?;
        Ok(self.cursor.eat(token))
    }

    fn eat_any(&mut self, tokens: &[&str]) -> Result<bool, ParseError> {
        self.skip_blank()?;
        Ok(tokens.iter().any(|token| self.cursor.eat(token)))
    }

    fn expected(&self, what: &str, remark: impl Display) -> ParseError {
        let found = self.cursor.peek().map_or("the end of the file".to_owned(), |c| format!("{c:?}"));
        self.cursor.place.error(format!("expected {what} before {found}{remark}"))
    }

    fn expect(&mut self, token: &str, what: &str, remark: impl Display) -> Result<(), ParseError> {
        if self.eat(token)? { Ok(()) } else { Err(self.expected(what, remark)) }
    }

    /// Passes over anything up to a full stop. A word that begins a line and follows a whole term is the next clause,
    /// which a missing full stop must not swallow.
    fn directive(&mut self) -> Result<(), ParseError> {
        self.skip_blank()?;
        let name = self.cursor.take_while(|c| c.is_alphanumeric() || c == '_');
        let mut is_whole = !PREFIX_OPERATORS.contains(&name);
        let mut depth = 0usize;
        loop {
            let last_line = self.cursor.place.line;
            let is_new_line = self.skip_blank()?.line > last_line;
            let Some(next) = self.cursor.peek() else { return Err(self.expected("'.'", "")) };
            if depth == 0 && is_whole && is_new_line && next.is_alphanumeric() {
                return Err(self.expected("'.'", ""));
            }
            self.cursor.take(next.len_utf8());
            match next {
                '.' if depth == 0 => return Ok(()),
                '(' | '[' | '{' => depth += 1,
                ')' | ']' | '}' => depth = depth.saturating_sub(1),
                '\'' | '"' => {
                    self.cursor.take_while(|c| c != next && c != '\n');
                    self.cursor.eat(&next.to_string());
                }
                _ => {}
            }
            is_whole = next.is_alphanumeric() || ")]}'\"".contains(next);
        }
    }

    fn clause(&mut self) -> Result<Expr, ParseError> {
        let mut clause = self.term(1)?;
        if self.eat(":-")? {
            let place = clause.place;
            clause = Expr::apply("<=", vec![clause, self.body(1)?], place);
        }
        if self.has_full_stops {
            self.expect(".", "'.'", "")?;
        }
        Ok(clause)
    }

    fn separated(
        &mut self,
        separators: &[&str],
        item: impl Fn(&mut Self) -> Result<Expr, ParseError>,
    ) -> Result<Vec<Expr>, ParseError> {
        let mut items = vec![item(self)?];
        while self.eat_any(separators)? {
            items.push(item(self)?);
        }
        Ok(items)
    }

    fn body(&mut self, depth: usize) -> Result<Expr, ParseError> {
        let conjunction =
            |reader: &mut Self| Ok(join(",", reader.separated(&[",", "&"], |reader| reader.goal(depth))?));
        Ok(join("or", self.separated(&[";", "|"], conjunction)?))
    }

    fn goal(&mut self, depth: usize) -> Result<Expr, ParseError> {
        let place = self.skip_blank()?;
        check_nesting(depth, place)?;
        if self.cursor.eat("\\+") || self.cursor.eat("~") {
            return Ok(Expr::apply("not", vec![self.goal(depth + 1)?], place));
        }
        if self.cursor.eat("(") {
            let inner = self.body(depth + 1)?;
            self.expect(")", "')'", format_args!("; the '(' at {place} is never closed"))?;
            return Ok(inner);
        }
        let left = self.operand(depth)?;
        for (operator, equal) in [("\\==", false), ("\\=", false), ("!=", false), ("==", true), ("=", true)] {
            if self.eat(operator)? {
                let distinct = Expr::apply("distinct", vec![left, self.operand(depth)?], place);
                return Ok(if equal { Expr::apply("not", vec![distinct], place) } else { distinct });
            }
        }
        let always = left.name == "true" && left.args.is_empty();
        Ok(if always { Expr::apply(",", Vec::new(), place) } else { left })
    }

    /// A term that no arithmetic follows.
    fn operand(&mut self, depth: usize) -> Result<Expr, ParseError> {
        let (term, place) = (self.term(depth)?, self.skip_blank()?);
        let Some(operator) = ARITHMETIC.iter().find(|operator| self.cursor.rest.starts_with(**operator)) else {
            return Ok(term);
        };
        let advice = "state what is needed as facts, such as succ(1,2)";
        Err(place.error(format!("'{}' is Prolog arithmetic, which GDL does not have; {advice}", operator.trim())))
    }

    fn term(&mut self, depth: usize) -> Result<Expr, ParseError> {
        let mut term = self.word()?;
        let opened = self.cursor.place;
        if term.is_variable || !self.cursor.eat("(") || self.eat(")")? {
            return Ok(term);
        }
        check_nesting(depth, opened)?;
        let takes_goals = matches!(term.name.as_str(), "not" | "or");
        let argument = |reader: &mut Self| if takes_goals { reader.goal(depth + 1) } else { reader.operand(depth + 1) };
        term.args = self.separated(&[","], argument)?;
        self.expect(")", "')'", format_args!("; the '(' after '{}' at {opened} is never closed", term.name))?;
        Ok(term)
    }

    fn word(&mut self) -> Result<Expr, ParseError> {
        let place = self.skip_blank()?;
        let is_variable = self.cursor.peek().is_some_and(|c| c == '_' || c.is_uppercase());
        let name = if self.cursor.eat("'") {
            let name = self.cursor.take_while(|c| !matches!(c, '\'' | '\n' | '\r'));
            fail_if!(!self.cursor.eat("'"), place, "this quotation mark is never closed");
            // Moves and states are written as KIF, where such a name could not be read back.
            let is_bad = name.is_empty() || name.contains(|c: char| c.is_whitespace() || "();?".contains(c));
            fail_if!(is_bad, place, "a quoted name must not be empty, or hold white space, brackets, ';' or '?'");
            name.to_owned()
        } else {
            let negative = self.cursor.rest.strip_prefix('-').is_some_and(|rest| rest.starts_with(char::is_numeric));
            let sign = self.cursor.take(usize::from(negative));
            sign.to_owned() + self.cursor.take_while(|c| c.is_alphanumeric() || c == '_')
        };
        if name.is_empty() {
            return Err(self.expected("a name or a variable", ""));
        }
        check_name(&name, place)?;
        Ok(Expr { name, is_variable, args: Vec::new(), place })
    }
}

fn join(connective: &str, mut parts: Vec<Expr>) -> Expr {
    let place = parts[0].place;
    if parts.len() == 1 { parts.remove(0) } else { Expr::apply(connective, parts, place) }
}
