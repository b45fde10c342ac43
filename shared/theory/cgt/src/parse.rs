//! Reading games in CGSuite's plain-text notation.
//!
//! ```text
//! sum    = signed { ( "+" | "-" ) signed | switch }
//! signed = { "-" } term
//! term   = switch | "(" sum ")" | "{" list bars list { bars list } "}" | name
//! switch = "+-" ( term | "{" list "}" )
//! name   = [ number ] [ ups | power | ( "Tiny" | "Miny" ) "(" sum ")" ] [ "*" [ digits ] ]
//! power  = ( "Pow" | "PowTo" ) "(" arrow "," digits ")" | arrow "." ( "Pow" | "PowTo" ) "(" digits ")"
//! ```
//!
//! A sign in front of a name's number belongs to the number alone: `-1^` is -1 plus up.

use crate::arena::MAX_UPS;
use crate::print::{MAX_NESTING, MAX_TEXT};
use crate::scanner::{Parsed, Scanner, fail};
use crate::{Dyadic, Simple, Value, Values};

const MAX_BARS: usize = 8;
/// One less than a power of two, so that sums stay within it. Simplifying can take time quadratic in this.
const MAX_NIMBER: u64 = (1 << 14) - 1;
const MAX_POWER: u64 = 100;
/// Well under a second of adding and comparing.
const MAX_STEPS: u64 = 10_000_000;

const BEYOND_LIMITS: &str =
    "this value passes a limit: 2^28 for numbers and ups, 2^32 for denominators, or 1000 levels of options";

const MINUS: &[&str] = &["-", "−"];
const PLUS_OR_MINUS: &[&str] = &["+-", "+−", "±"];
const STAR: &[&str] = &["*", "∗"];
/// Each arrow's spellings, and how many ups it is.
const ARROWS: [(&[&str], i32); 4] = [(&["^", "↑"], 1), (&["v", "↓"], -1), (&["⇑"], 2), (&["⇓"], -2)];

/// CGSuite's names for games in which play can go on for ever.
const LOOPY: [&str; 13] =
    ["on", "off", "over", "under", "dud", "hot", "pass", "upon", "uponth", "downon", "tis", "tisn", "ace"];

/// A game as it was written.
pub(crate) enum Form {
    /// Stands for the canonical form.
    Named(Value),
    /// Left's options and Right's.
    Braces([Vec<Form>; 2]),
}

/// The text's form, and the values that it names. They have an arena to themselves, which a bad text may spoil.
pub(crate) fn read(text: &str) -> Parsed<(Form, Values)> {
    if text.len() > MAX_TEXT {
        return fail(0, format!("a game's text may be at most {MAX_TEXT} bytes long"));
    }
    let mut parser = Parser { text: Scanner::new(text), values: Values::default(), nesting: 0 };
    parser.values.step_limit = MAX_STEPS;
    let form = parser.sum()?;
    if parser.text.peek().is_some() {
        return parser.text.unexpected("'+', '-' or the end");
    }
    Ok((form, parser.values))
}

struct Parser<'a> {
    text: Scanner<'a>,
    values: Values,
    nesting: usize,
}

/// A run of bars between lists of options.
struct Bars {
    count: usize,
    offset: usize,
}

impl Parser<'_> {
    fn sum(&mut self) -> Parsed<Form> {
        let mut sum = self.signed()?;
        loop {
            let start = self.text.offset();
            let summand = if self.text.sees(PLUS_OR_MINUS) {
                self.term()?
            } else if self.text.eat(&["+"]) {
                self.signed()?
            } else if self.text.eat(MINUS) {
                let subtrahend = self.signed()?;
                self.negate(subtrahend)
            } else {
                return Ok(sum);
            };
            let (first, second) = (self.evaluate(&sum), self.evaluate(&summand));
            let total = self.values.add(first, second);
            sum = self.checked(total, start)?;
        }
    }

    fn signed(&mut self) -> Parsed<Form> {
        let mut signs = 0;
        while self.text.eat(MINUS) {
            signs += 1;
        }
        let is_on_number = signs > 0 && self.text.sees_digit();
        let form = if is_on_number { self.name(true)? } else { self.term()? };
        Ok(if (signs - usize::from(is_on_number)) % 2 == 1 { self.negate(form) } else { form })
    }

    fn term(&mut self) -> Parsed<Form> {
        let start = self.text.offset();
        if !self.text.eat(PLUS_OR_MINUS) {
            return self.operand();
        }
        let options = if self.text.sees(&["{"]) {
            let (mut lists, bars) = self.braces()?;
            if bars.is_empty() { lists.remove(0) } else { vec![split_at_bars(&mut lists, &bars)?] }
        } else {
            vec![self.operand()?]
        };
        let left: Vec<Value> = options.iter().map(|option| self.evaluate(option)).collect();
        let right: Vec<Value> = left.iter().map(|&option| self.values.negative(option)).collect();
        let switch = self.values.construct(&left, &right);
        self.checked(switch, start)
    }

    fn operand(&mut self) -> Parsed<Form> {
        let start = self.text.offset();
        match self.text.peek() {
            Some('(') => self.parentheses(),
            Some('{') => match self.braces()? {
                (_, bars) if bars.is_empty() => fail(start, "these braces need a '|' between the players' options"),
                (mut lists, bars) => split_at_bars(&mut lists, &bars),
            },
            _ => self.name(false),
        }
    }

    fn parentheses(&mut self) -> Parsed<Form> {
        self.open("(")?;
        let form = self.sum()?;
        self.close(")", "')'")?;
        Ok(form)
    }

    /// The lists of options within a pair of braces, and the bars between them.
    fn braces(&mut self) -> Parsed<(Vec<Vec<Form>>, Vec<Bars>)> {
        self.open("{")?;
        let (mut lists, mut bars) = (vec![self.list()?], Vec::new());
        while self.text.sees(&["|"]) {
            let (offset, count) = (self.text.offset(), self.text.bars());
            if count > MAX_BARS {
                return fail(offset, format!("at most {MAX_BARS} bars may stand together"));
            }
            bars.push(Bars { count, offset });
            lists.push(self.list()?);
        }
        self.close("}", "',', '|' or '}'")?;
        Ok((lists, bars))
    }

    fn list(&mut self) -> Parsed<Vec<Form>> {
        if matches!(self.text.peek(), None | Some('|' | '}')) {
            return Ok(Vec::new());
        }
        let mut options = vec![self.sum()?];
        while self.text.eat(&[","]) {
            options.push(self.sum()?);
        }
        Ok(options)
    }

    fn open(&mut self, bracket: &str) -> Parsed<()> {
        self.nesting += 1;
        if self.nesting > MAX_NESTING {
            return fail(self.text.offset(), format!("brackets may be nested at most {MAX_NESTING} deep"));
        }
        self.text.expect(bracket, &format!("'{bracket}'"))
    }

    fn close(&mut self, bracket: &str, wanted: &str) -> Parsed<()> {
        self.nesting -= 1;
        self.text.expect(bracket, wanted)
    }

    fn name(&mut self, is_negative: bool) -> Parsed<Form> {
        let start = self.text.offset();
        let size = if self.text.sees_digit() { self.text.number()? } else { Dyadic::ZERO };
        self.refuse_loopy()?;
        let infinitesimal = self.infinitesimal()?;
        let star = match self.text.eat(STAR) {
            true if self.text.sees_digit() => self.text.whole("a nimber", 0..=MAX_NIMBER)? as u32,
            is_there => is_there.into(),
        };
        if self.text.offset() == start {
            return self.text.unexpected("a game such as 1/2, ^, *2 or {1|0}");
        }
        let rest = self.values.simple(Simple { number: if is_negative { -size } else { size }, ups: 0, star });
        let value = self.values.add(rest, infinitesimal);
        self.checked(value, start)
    }

    fn refuse_loopy(&self) -> Parsed<()> {
        match LOOPY.iter().find(|name| name.eq_ignore_ascii_case(self.text.word())) {
            Some(name) => {
                fail(self.text.offset(), format!("{name} is a loopy game, and loopy values are not supported"))
            }
            None => Ok(()),
        }
    }

    /// Zero if none comes next.
    fn infinitesimal(&mut self) -> Parsed<Value> {
        if let Some(is_series) = self.power_word()? {
            let Some((_, step)) = ARROWS[..2].iter().find(|arrow| self.text.eat(arrow.0)) else {
                return self.text.unexpected("^ or v, since only their powers are supported");
            };
            self.text.expect(",", "','")?;
            let power = self.exponent(is_series, ")")?;
            return Ok(self.with_sign(*step, power));
        }
        for (word, sign) in [("Tiny", 1), ("Miny", -1)] {
            if self.text.eat(&[word]) {
                let threat = self.parentheses()?;
                let threat = self.evaluate(&threat);
                let tiny = self.values.tiny(threat);
                return Ok(self.with_sign(sign, tiny));
            }
        }
        let Some((spellings, step)) = ARROWS.into_iter().find(|arrow| self.text.eat(arrow.0)) else {
            return Ok(Value::ZERO);
        };
        let mut count = 1;
        if step.abs() == 1 {
            if let Some(power) = self.power_of_up()? {
                return Ok(self.with_sign(step, power));
            }
            if self.text.sees_digit() {
                count = self.text.whole("a count of ups or downs", 0..=MAX_UPS.into())? as i32;
            }
        }
        while self.text.eat(spellings) {
            count += 1;
        }
        Ok(self.values.simple(Simple { ups: count * step, ..Simple::default() }))
    }

    /// What follows the arrow in `^<2>`, `^[2]` or `^.Pow(2)`.
    fn power_of_up(&mut self) -> Parsed<Option<Value>> {
        if self.text.eat(&["."]) {
            let Some(is_series) = self.power_word()? else { return self.text.unexpected("Pow or PowTo") };
            return self.exponent(is_series, ")").map(Some);
        }
        let Some((_, end)) = [("<", ">"), ("[", "]")].into_iter().find(|pair| self.text.eat(&[pair.0])) else {
            return Ok(None);
        };
        self.exponent(end == "]", end).map(Some)
    }

    /// Passes `Pow(` or `PowTo(`, and says whether it was the second.
    fn power_word(&mut self) -> Parsed<Option<bool>> {
        let is_series = self.text.sees(&["PowTo"]);
        if !self.text.eat(&["PowTo", "Pow"]) {
            return Ok(None);
        }
        self.text.expect("(", "'('").map(|()| Some(is_series))
    }

    /// That power of up, or the sum of the powers as far as it.
    fn exponent(&mut self, is_series: bool, end: &str) -> Parsed<Value> {
        self.refuse_loopy()?;
        let power = self.text.whole("a power of up", 1..=MAX_POWER)? as u32;
        self.text.expect(end, &format!("'{end}'"))?;
        Ok(if is_series { self.values.up_series(power) } else { self.values.up_power(power) })
    }

    fn with_sign(&self, sign: i32, value: Value) -> Value {
        if sign < 0 { self.values.negative(value) } else { value }
    }

    fn negate(&self, form: Form) -> Form {
        match form {
            Form::Named(value) => Form::Named(self.values.negative(value)),
            Form::Braces([left, right]) => {
                Form::Braces([right, left].map(|side| side.into_iter().map(|option| self.negate(option)).collect()))
            }
        }
    }

    fn evaluate(&mut self, form: &Form) -> Value {
        match form {
            Form::Named(value) => *value,
            Form::Braces(_) if self.values.steps > MAX_STEPS => self.values.overflow(),
            Form::Braces(sides) => {
                let [left, right]: [Vec<Value>; 2] =
                    sides.each_ref().map(|side| side.iter().map(|option| self.evaluate(option)).collect());
                self.values.construct(&left, &right)
            }
        }
    }

    fn checked(&self, value: Value, offset: usize) -> Parsed<Form> {
        if self.values.steps > MAX_STEPS {
            fail(offset, "this is too much work for one text; give a sum's parts as separate games")
        } else if self.values.has_overflowed() {
            fail(offset, BEYOND_LIMITS)
        } else {
            Ok(Form::Named(value))
        }
    }
}

/// The game that lists with bars between them spell. The longest run of bars divides it first.
fn split_at_bars(lists: &mut [Vec<Form>], bars: &[Bars]) -> Parsed<Form> {
    let most = bars.iter().map(|bars| bars.count).max();
    let mut longest = (0..bars.len()).filter(|&place| Some(bars[place].count) == most);
    let place = longest.next().expect("there are bars");
    if let Some(rival) = longest.next() {
        return fail(bars[rival].offset, "two runs of bars are equally long; lengthen one, as in {1||0|-1}");
    }
    let side = |lists: &mut [Vec<Form>], bars: &[Bars]| match lists {
        [only] => Ok(std::mem::take(only)),
        _ => Ok(vec![split_at_bars(lists, bars)?]),
    };
    let (left, right) = lists.split_at_mut(place + 1);
    Ok(Form::Braces([side(left, &bars[..place])?, side(right, &bars[place + 1..])?]))
}
