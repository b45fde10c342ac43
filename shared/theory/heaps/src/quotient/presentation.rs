//! A quotient in generators and relations.

use foldhash::HashSet;

use super::Quotient;
use super::monoid::{Element, IDENTITY};

/// The places of its generators, in rising order.
type Word = Vec<usize>;

/// Each element's least word, by length and then alphabetically, and the least words that are not those.
pub(super) struct Presentation {
    pub(super) generators: Vec<Element>,
    /// In the order of their words.
    pub(super) elements: Vec<Element>,
    /// By element.
    words: Vec<Option<Word>>,
    relations: Vec<(Word, Element)>,
}

impl Presentation {
    /// Its generators are heaps, none of which is a product of the others.
    pub(super) fn of(quotient: &Quotient) -> Presentation {
        let mut presentation = Presentation::by(quotient, Vec::new());
        for &element in &quotient.heaps {
            if presentation.words[usize::from(element)].is_none() {
                presentation = Presentation::by(quotient, [&presentation.generators[..], &[element]].concat());
            }
        }
        for place in (0..presentation.generators.len()).rev() {
            let (before, after) = presentation.generators.split_at(place);
            let fewer = Presentation::by(quotient, [before, &after[1..]].concat());
            if fewer.elements.len() == presentation.elements.len() {
                presentation = fewer;
            }
        }
        presentation
    }

    fn by(Quotient { monoid, .. }: &Quotient, generators: Vec<Element>) -> Presentation {
        let (mut words, mut least) = (vec![None; monoid.order()], HashSet::from_iter([Word::new()]));
        words[0] = Some(Word::new());
        let (mut elements, mut relations, mut done) = (vec![IDENTITY], Vec::new(), 0);
        while let Some(&element) = elements.get(done) {
            let stem = words[usize::from(element)].clone().unwrap_or_default();
            for (letter, &generator) in generators.iter().enumerate().skip(stem.last().copied().unwrap_or(0)) {
                let (word, product) = ([&stem[..], &[letter]].concat(), monoid.times(element, generator));
                let without = |place: usize| [&word[..place], &word[place + 1..]].concat();
                if words[usize::from(product)].is_none() {
                    least.insert(word.clone());
                    words[usize::from(product)] = Some(word);
                    elements.push(product);
                } else if (0..word.len()).all(|place| least.contains(&without(place))) {
                    relations.push((word, product));
                }
            }
            done += 1;
        }
        Presentation { generators, elements, words, relations }
    }

    fn name(&self, element: Element) -> String {
        spell(self.words[usize::from(element)].as_deref().unwrap_or_default())
    }
}

/// `ab2` is a times the square of b. After `z` come `a'`, `b'` and so on.
fn spell(word: &[usize]) -> String {
    let power = |run: &[usize]| {
        let exponent = if run.len() > 1 { run.len().to_string() } else { String::new() };
        format!("{}{}{exponent}", char::from(b'a' + (run[0] % 26) as u8), "'".repeat(run[0] / 26))
    };
    if word.is_empty() { "1".into() } else { word.chunk_by(|one, other| one == other).map(power).collect() }
}

/// A quotient with its elements named by generators.
#[derive(Clone, Debug)]
pub struct Named {
    /// Their letters.
    pub generators: Vec<String>,
    /// Such as `b3=b`. All the others follow from these.
    pub relations: Vec<String>,
    /// The losing elements.
    pub losing: Vec<String>,
    /// Each listed heap's element, from heap 1.
    pub pretending_function: Vec<String>,
}

impl Quotient {
    /// Its generators and relations, and its elements in those terms.
    pub fn presentation(&self) -> Named {
        let found = Presentation::of(self);
        let relation = |(word, element): &(Word, Element)| format!("{}={}", spell(word), found.name(*element));
        let losing = found.elements.iter().filter(|&&element| self.monoid.is_losing(element));
        Named {
            generators: (0..found.generators.len()).map(|letter| spell(&[letter])).collect(),
            relations: found.relations.iter().map(relation).collect(),
            losing: losing.map(|&element| found.name(element)).collect(),
            pretending_function: self.heaps[1..].iter().map(|&element| found.name(element)).collect(),
        }
    }
}
