//! The `GameType` tag, and the `Variant` tag of playing sites.

use plygrid_draughts::Variant;

use crate::tags::quote;

/// Lidraughts' number for international draughts from a given position.
const FROM_POSITION: u32 = 99;
#[rustfmt::skip]
const OTHERS: [(u32, &str); 17] = [
    (0, "chess"), (1, "Chinese chess"), (22, "Italian draughts"), (23, "pool checkers"), (24, "Spanish draughts"),
    (27, "Canadian draughts"), (28, "Portuguese draughts"), (29, "Czech draughts"), (30, "Turkish draughts"),
    (31, "Thai draughts"), (32, "Jamaican draughts"), (40, "Frisian draughts"), (41, "Spantsiretti"), (50, "Othello"),
    (96, "breakthrough"), (97, "Frysk"), (98, "antidraughts"),
];

const SUPPORTED: &str = "only international (20), English (21), Russian (25) and Brazilian (26) draughts are supported";
/// Beside the first words of [`OTHERS`], these name games that are not supported.
const OTHER_WORDS: [&str; 6] = ["anti", "giveaway", "losing", "suicide", "poddavki", "killer"];

/// What a `Variant` tag says.
pub(crate) enum Naming {
    Variant(Variant),
    /// It fits any variant.
    Nothing,
    OtherGame,
    /// It may be another game, or the name of an opening.
    Unknown,
}

pub(crate) fn read_name(value: &str) -> Naming {
    let value = value.trim().to_lowercase();
    let words = Vec::from_iter(value.split(|symbol: char| !symbol.is_alphanumeric()).filter(|word| !word.is_empty()));
    let others = OTHERS.iter().filter_map(|other| other.1.split(' ').next()).chain(OTHER_WORDS);
    if others.map(str::to_lowercase).any(|other| words.iter().any(|word| word.starts_with(&other))) {
        return Naming::OtherGame;
    }
    match words.strip_suffix(&["draughts"]).or(words.strip_suffix(&["checkers"])).unwrap_or(&words) {
        [] | ["standard" | "normal" | "fromposition"] | ["from", "position"] => Naming::Nothing,
        ["american"] | ["american", "english"] | ["english", "american"] => Naming::Variant(Variant::English),
        [name] => Variant::named(name).map_or(Naming::Unknown, Naming::Variant),
        _ => Naming::Unknown,
    }
}

pub(crate) fn refuse_name(value: &str) -> String {
    format!("its Variant is {}; {SUPPORTED}", quote(value))
}

pub(crate) fn number(variant: Variant) -> u32 {
    match variant {
        Variant::English => 21,
        Variant::Russian => 25,
        Variant::Brazilian => 26,
        _ => 20,
    }
}

/// The variant that the tag names, if it says anything. Its notation is not believed: Kurnik's is wrong.
pub(crate) fn read(value: &str) -> Option<Result<Variant, String>> {
    let mut fields = value.split(',').map(str::trim);
    let first = fields.next().filter(|first| !matches!(*first, "" | "?" | "-"))?;
    let given = first.parse().ok().map(|given| if given == FROM_POSITION { 20 } else { given });
    let Some(variant) = Variant::ALL.into_iter().find(|&one| Some(number(one)) == given).or(Variant::named(first))
    else {
        let name = OTHERS.iter().find(|other| Some(other.0) == given).map_or("an unknown game", |other| other.1);
        return Some(Err(format!("GameType {} is {name}; {SUPPORTED}", quote(first))));
    };
    let is_other_size =
        |size: &str| size.parse::<u8>().is_ok_and(|size| u32::from(size).pow(2) != 2 * variant.squares());
    if fields.skip(1).take(2).any(is_other_size) {
        return Some(Err(format!("GameType {} does not have the board of {} draughts", quote(value), variant.name())));
    }
    Some(Ok(variant))
}

/// Whether the tag can stay as it is above moves in the variant's own notation.
pub(crate) fn fits(value: &str, variant: Variant) -> bool {
    let fields = Vec::from_iter(value.split(','));
    let notation = if matches!(variant, Variant::Russian | Variant::Brazilian) { 'A' } else { 'N' };
    value.bytes().all(|byte| byte == b',' || byte.is_ascii_alphanumeric())
        && fields[0] == number(variant).to_string()
        && fields.get(4).is_none_or(|given| given.starts_with(notation))
}
