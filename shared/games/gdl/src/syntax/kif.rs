//! The prefix syntax: `(<= (legal ?p noop) (role ?p))`. Case is folded.

use super::{Cursor, Expr, check_name, check_nesting};
use crate::error::{ParseError, fail_if};

pub(super) fn read(mut cursor: Cursor) -> Result<Vec<Expr>, ParseError> {
    let mut clauses = Vec::new();
    loop {
        cursor.skip_blank(";");
        match cursor.peek() {
            None => return Ok(clauses),
            Some(')') => return Err(cursor.place.error("this ')' closes nothing")),
            Some(_) => clauses.push(expression(&mut cursor, 1)?),
        }
    }
}

fn expression(cursor: &mut Cursor, depth: usize) -> Result<Expr, ParseError> {
    let opened = cursor.place;
    if !cursor.eat("(") {
        return word(cursor);
    }
    check_nesting(depth, opened)?;
    cursor.skip_blank(";");
    let mut list = Expr { place: opened, ..word(cursor)? };
    fail_if!(list.is_variable, opened, "expected a name after '(', not the variable {}", list.name);
    loop {
        cursor.skip_blank(";");
        if cursor.eat(")") {
            return Ok(list);
        }
        // Rules do not nest, so a new one shows a missing bracket long before the end of the file does.
        let before = match cursor.peek() {
            None => "the end of the file",
            Some(_) if starts_rule(cursor.rest) => "the next rule",
            Some(_) => {
                list.args.push(expression(cursor, depth + 1)?);
                continue;
            }
        };
        let name = &list.name;
        let cause = format!("expected ')' before {before}; the '(' before '{name}' at {opened} is never closed");
        return Err(if cursor.rest.is_empty() { opened } else { cursor.place }.error(cause));
    }
}

fn starts_rule(text: &str) -> bool {
    text.strip_prefix("(<=").is_some_and(|rest| rest.starts_with(ends_word))
}

fn ends_word(c: char) -> bool {
    c.is_whitespace() || matches!(c, '(' | ')' | ';')
}

fn word(cursor: &mut Cursor) -> Result<Expr, ParseError> {
    let place = cursor.place;
    let name = cursor.take_while(|c| !ends_word(c)).to_lowercase();
    fail_if!(name.is_empty(), place, "expected a name after '('");
    check_name(&name, place)?;
    Ok(Expr { is_variable: name.starts_with('?'), name, args: Vec::new(), place })
}
