//! Reading and writing, on texts written for these tests and on mutations of them.

use plygrid_draughts::{Draughts, DrawRules, Variant};
use plygrid_game::{Game as _, MoveStyle, Notation};
use plygrid_pdn::{Game, Item, read};

/// Every element of the grammar, and many habits that it does not allow.
const WILD: &str = include_str!("golden/wild.pdn");
/// What the writer makes of it.
const STRICT: &str = include_str!("golden/strict.pdn");

fn games(text: impl AsRef<[u8]>) -> Vec<Game> {
    read(text.as_ref(), None).collect()
}

fn written(games: &[Game]) -> String {
    games.iter().map(Game::to_string).collect()
}

fn errors(games: &[Game]) -> Vec<&str> {
    games.iter().map(|game| game.error.as_deref().unwrap_or_default()).collect()
}

#[test]
fn a_wild_file_is_written_strictly_however_it_was_saved() {
    let latin = Vec::from_iter(WILD.chars().map(|c| u8::try_from(c).unwrap()));
    let utf16 = Vec::from_iter(format!("\u{feff}{WILD}").encode_utf16().flat_map(u16::to_le_bytes));
    let others = [WILD.into(), format!("\u{feff}{WILD}\u{1a}"), WILD.replace('\n', "\r\n"), WILD.replace('\n', "\r")];
    for bytes in others.map(String::into_bytes).into_iter().chain([latin, utf16]) {
        let games = games(bytes);
        assert_eq!(errors(&games), [""; 7]);
        assert_eq!(written(&games), STRICT);
        assert_eq!(Vec::from_iter(games.iter().map(|game| game.line)), [2, 12, 18, 21, 26, 29, 32]);
    }
    let copied = games("[GameType\u{a0}\"21\"]\u{a0}1.\u{a0}11–15 *");
    assert_eq!((errors(&copied), copied[0].ending().0), (vec![""], 1));
    for (wild, strict) in games(WILD).iter().zip(games(STRICT)) {
        assert_eq!((&wild.items, wild.start), (&strict.items, strict.start));
    }
}

#[test]
fn names_survive_any_encoding() {
    let text = "[Event \"Первенство клуба\"]\r\n[White \"Примеров А.\"]\r\n1. 32-28 {Начало в центре} *\r\n";
    let cyrillic = |symbol: char| if symbol.is_ascii() { symbol as u8 } else { (u32::from(symbol) - 0x350) as u8 };
    let windows = Vec::from_iter(text.chars().map(cyrillic));
    // The names may come long after the start.
    let late =
        |games: usize| [format!("{{{}}} 1. 32-28 *\n", "x".repeat(1000)).repeat(games).as_bytes(), &windows].concat();
    for bytes in [late(0), late(1000), text.into()] {
        assert_eq!(games(bytes).last().unwrap().tag("White"), Some("Примеров А."));
    }
    assert!(games(late(5000)).last().unwrap().warnings[0].contains("give --encoding"));
}

#[test]
fn the_variant_tag_chooses_the_rules_or_refuses_the_game() {
    let read = |tags: &str| games(format!("{tags} 1. c3-d4 f6-e5 2. d4xf6 g7xe5 *")).remove(0);
    assert_eq!(read("[Variant \"Russian\"]").variant, Some(Variant::Russian));
    assert_eq!(read("[Variant \"From Position\"][GameType \"26\"]").error, None);
    assert_eq!(read("[Variant \"Old Town\"][GameType \"25\"]").error, None);
    for (tags, cause) in [
        ("[Variant \"Antidraughts\"]", "Antidraughts"),
        ("[GameType \"25\"][Variant \"Russian giveaway\"]", "giveaway"),
        ("[Variant \"Dameo\"]", "Dameo"),
        ("[GameType \"25\"][Variant \"Brazilian\"]", "says brazilian"),
    ] {
        assert!(read(tags).error.unwrap().contains(cause), "{tags}");
    }
    let turned = read("[Variant \"American/English\"]");
    assert_eq!((turned.record().moves.join(" "), turned.warnings.len()), ("11-15 22-18 15x22 25x18".into(), 1));
}

#[test]
fn the_habits_of_other_programs_read_like_clean_text() {
    for (wild, clean, warnings) in [
        ("[Result \"-\"] 1.32-28 18-23 -", "1. 32-28 18-23 *", 0),
        ("[Event \"a\"]\\r\n[Site \"\"]\\r\n\\r\n1. 32-28\\r\n18-23 *\\r\n", "1. 32-28 18-23 *", 1),
        ("1. 32-28 18-23; 2. 38-32! ; {a} 12-18;\n*", "1. 32-28 18-23 2. 38-32! {a} 12-18 *", 0),
        ("; 2007\n1. 32-28; as ever\n18-23 *", "{2007} 1. 32-28 {as ever} 18-23 *", 0),
        ("32-28, 18-23,38-32, *", "1. 32-28 18-23 2. 38-32 *", 0),
        (
            "[GameType \"25\"] 1.gh4; de5 2.ed4 ed6 3.dc5 d:b4 4.c:a5 *",
            "[GameType \"25\"] 1. g3-h4 d6-e5 2. e3-d4 e7-d6 3. d4-c5 d6:b4 4. c3:a5 *",
            0,
        ),
        ("1.\u{200b}32-28\u{2009}18-23 *", "1. 32-28 18-23 *", 0),
        ("[GameType \"25\"] 1. с3-d4 f6-е5 2. d4хf6 *", "[GameType \"25\"] 1. c3-d4 f6-e5 2. d4:f6 *", 0),
        (
            "[GameType \"21\"][FEN \"B:W14,23,32:B9,1\"] 1. 9x18 18x27 2. 32x23 *",
            "[GameType \"21\"][FEN \"B:W14,23,32:B9,1\"] 1. 9x27 32x23 *",
            0,
        ),
    ] {
        let [game] = &games(wild)[..] else { panic!("{wild}") };
        assert_eq!(
            (&game.items, &game.error, game.warnings.len()),
            (&games(clean)[0].items, &None, warnings),
            "{wild}"
        );
    }
    assert!(games("1. 32-28 ф *")[0].error.as_ref().unwrap().contains("U+0444"));
}

#[test]
fn results_and_time_controls_are_written_in_their_strict_forms() {
    let text = written(&games("[GameType \"25\"][Result \"0-2\"][TimeControl \"40/0.5+2.25\"] *"));
    for tag in ["[Result \"0-1\"]", "[TimeControl \"40/1+3\"]", "[ExactTimeControl \"40/0.5+2.25\"]"] {
        assert!(text.contains(tag), "{text}");
    }
}

#[test]
fn a_bad_game_names_its_line_and_cause_and_the_next_is_read() {
    let long = format!("{{{}}} *", "long ".repeat(4 << 20));
    for (body, line, cause) in [
        ("1. 32-28\n32-28 *", 3, "cannot play \"32-28\": it is not legal in international draughts"),
        ("1. 32-28 - 2. - - *", 2, "a dash stands for an unknown move"),
        ("1. 32-28 {a {b} c} *", 2, "a comment lies inside a comment"),
        ("1. 32-28 {a\nb *", 2, "never closed"),
        ("1. 32-28 (31-27 *", 2, "( is never closed"),
        ("1. 32-28 ) *", 2, "closes no variation"),
        ("1. 32-28 resigns *", 2, "\"resigns\" is not a move"),
        ("[FEN \"W:W51:B1\"] *", 2, "bad FEN tag: square 51"),
        ("/FEN \"W:W31\"/ *", 2, "bad FEN"),
        ("[White \"A\n1. 32-28 *", 2, "is not a tag"),
        ("[GameType \"40\"] 1. 32-28 *", 2, "Frisian draughts"),
        ("[GameType \"20,W,8,8,N2,0\"] *", 2, "does not have the board"),
        ("[FEN \"W:WK49:B18,23,30,38\"]\n49x35 *", 3, "no later move settles it; write one of 49x"),
        ("[GameType \"25\"][FEN \"W:WKd2,Kd6:Bb8\"]\ndf4 *", 3, "it is ambiguous"),
        (&long, 1, "longer than the limit"),
    ] {
        let games = games(format!("[Event \"Bad\"]\n{body}\n\n[Event \"Good\"]\n1. 32-28 {{fine}} 19-23 *"));
        let [error, ""] = errors(&games)[..] else { panic!("{cause}: {:?}", errors(&games)) };
        assert!(error.starts_with(&format!("game 1, line {line}: ")) && error.contains(cause), "{error}");
        assert_eq!((games[1].ending().0, games[1].line), (2, 4 + body.matches('\n').count()), "{cause}");
    }
}

#[test]
fn a_fault_that_spares_the_main_line_is_a_warning() {
    for (body, cause) in [
        ("1. 32-28 19-23", "no terminator"),
        ("1. 32-28 . 19-23 *", "stray dot"),
        ("1. 32-28 19-23 2-0", "contradicts the Result tag"),
        ("[FEN \"W:W3:B16\"] 3-25 16-21 *", "read as a king"),
        ("1. 32-28 19-23 2. *", "\"2.\" has no move"),
        ("1. 32-28 19-23 4-6", "the result \"4-6\" looks like a move"),
        ("1. 32-28 (31-27 31-26 {why}) 19-23 *", "the rest of a variation is kept as a comment"),
    ] {
        let games = games(format!("[Result \"4-6\"]\n{body}\n[Result \"*\"]\n1. 33-29 *"));
        assert_eq!((errors(&games), games[0].ending().0), (vec![""; 2], 2), "{body}");
        let [warning] = &games[0].warnings[..] else { panic!("{:?}", games[0].warnings) };
        assert!(warning.starts_with("game 1, line 2: ") && warning.contains(cause), "{warning}");
    }
}

#[test]
fn later_moves_settle_a_short_capture_and_nothing_else_does() {
    let after = |moves: &str| games(format!("[FEN \"W:WK49:B18,23,30,38\"] 49x35 {moves} *")).remove(0);
    assert_eq!(after("18-22").record().moves, ["49x32x19x35", "18-22"]);
    assert_eq!(after("23-28 35-40").record().moves, ["49x27x13x35", "23-28", "35-40"]);
    assert!(after("18-22 1-7").error.unwrap().contains("cannot play \"1-7\""));
    let unsettled = games("[FEN \"W:WK49:B1,18,23,30,38\"] 49x35 1-6 35-40 *").remove(0);
    assert!(unsettled.ending().0 == 0 && unsettled.to_string().contains("{49x35 1-6 35-40}"));
}

#[test]
fn the_variant_is_the_only_one_that_replays_the_file() {
    let variants = |text: &str| Vec::from_iter(games(text).iter().map(|game| game.variant));
    assert_eq!(variants("1. 11-15 23-19 *"), [Some(Variant::English)]);
    assert_eq!(variants("1. 11-15 23-19 * 1. 32-28 19-23 *"), [Some(Variant::English), Some(Variant::International)]);
    // Only the second game tells them apart: it declines the longer capture.
    assert_eq!(variants("1. c3-d4 * [FEN \"W:Wa3,c3:Bb4,d4,d6\"] c3:a5 *"), [Some(Variant::Russian); 2]);
    let error = games("1. c3-d4 *").remove(0).error.unwrap();
    assert!(error.ends_with("give --variant russian or --variant brazilian"), "{error}");
    let italian = games("1. 21-17 12-15 * ".repeat(10));
    assert!(errors(&italian).iter().all(|error| error.contains("no supported variant replays most of the file")));
    let told = Vec::from_iter(read(&b"1. c3-d4 * [GameType \"21\"] 1. 11-15 *"[..], Some(Variant::Brazilian)));
    assert_eq!((errors(&told), told[0].variant), (vec![""; 2], Some(Variant::Brazilian)));
}

#[test]
fn users_text_stays_text() {
    let texts = ["a\"] [Result \"2-0\"] 1. 31-27 *", "C:\\", "\\\"]", "} 19-23 {", "x\n[Event \"y\"]\n{ % *"];
    for text in texts {
        let mut game =
            Game::from_moves(Variant::International, vec![(text.into(), text.into())], "start", ["32-28"]).unwrap();
        game.items.push(Item::Comment(text.into()));
        let [again] = &games(game.to_string())[..] else { panic!("{game}") };
        assert_eq!((again.tags.len(), again.items.len(), &again.error), (2, 2, &None), "{game}");
        assert_eq!(again.tags[0].1, text.replace('\n', " "));
    }
}

#[test]
fn random_games_read_back_across_the_ends_of_buffers() {
    let (mut random, mut expected) = (fastrand::Rng::with_seed(1), Vec::new());
    for variant in Variant::ALL.into_iter().cycle().take(1200) {
        let rules = Draughts::of(variant, DrawRules::None);
        let (mut position, mut moves) = (rules.start(), Vec::new());
        while let Some(played) = random.choice(rules.moves(&position)).filter(|_| moves.len() < 150) {
            moves.push(rules.write_move(&position, played, MoveStyle::Hub));
            position = rules.play(&position, played);
        }
        expected.push(
            Game::from_moves(variant, vec![("Event".into(), "é".repeat(random.usize(..200)))], "start", moves).unwrap(),
        );
    }
    let text = written(&expected);
    assert!(text.len() > 3 << 18);
    let found = games(&text);
    assert!(found.len() == expected.len() && found.iter().zip(&expected).all(|(one, other)| one.items == other.items));
    assert_eq!(found[1199].line, text[..text.rfind("[Event").unwrap()].lines().count() + 1);
}

#[test]
fn variations_nest_to_any_depth() {
    let text = format!("1. 32-28 {}{} *", "(1. 31-27 ".repeat(50_000), ")".repeat(50_000));
    assert_eq!(games(written(&games(text)))[0].items.len(), 150_001);
}

/// Seeded mutations of a text. `PLYGRID_FUZZ_ROUNDS` asks for more.
fn mutations(text: &str) -> impl Iterator<Item = Vec<u8>> {
    const JUNK: &[u8] = b"0123456789--xx::..,,  \n\r\"\\[]{}()%$*!?/KWBHabc\xa0\xc2\xe2\xff\0";
    let rounds = std::env::var("PLYGRID_FUZZ_ROUNDS").map_or(2000, |rounds| rounds.parse().unwrap());
    let mut random = fastrand::Rng::with_seed(2);
    (0..rounds).map(move |_: u64| {
        let mut bytes = text.as_bytes().to_vec();
        for _ in 0..random.usize(1..8) {
            let (at, from) = (random.usize(..=bytes.len()), random.usize(..text.len()));
            let copied = &text.as_bytes()[from..text.len().min(from + random.usize(..30))];
            let (cut, new) = match random.u8(..4) {
                0 => (random.usize(..20), &[][..]),
                1 => (0, copied),
                _ => (random.usize(..2), std::slice::from_ref(random.choice(JUNK).unwrap())),
            };
            bytes.splice(at..bytes.len().min(at + cut), new.iter().copied());
        }
        bytes
    })
}

#[test]
fn no_text_panics_and_writing_keeps_every_game_that_was_read() {
    let mut good = 0;
    for bytes in mutations(WILD) {
        for game in games(&bytes).into_iter().filter(|game| !game.to_string().is_empty() && game.error.is_none()) {
            let shown = || format!("{}\nwritten as\n{game}", String::from_utf8_lossy(&bytes));
            let [again] = &games(game.to_string())[..] else { panic!("{}", shown()) };
            assert!(again.items.starts_with(&game.items) && again.ending() == game.ending(), "{}", shown());
            assert!(
                again.error.is_none() && again.warnings.is_empty(),
                "{:?} {:?} {}",
                again.error,
                again.warnings,
                shown()
            );
            assert_eq!(again.to_string(), game.to_string(), "{}", shown());
            good += 1;
        }
    }
    assert!(good > 2000);
}

#[test]
fn no_fen_panics_and_each_that_is_accepted_reads_back() {
    for (variant, fen) in Variant::ALL.into_iter().zip([
        "B:WK10-11,31:B5:H0:F12",
        "[FEN \"W:B1-4:WK9.\"]",
        "W:Wa1,Kc3:Bb8,1",
        "b:wKh2,g1:b",
    ]) {
        let rules = Draughts::of(variant, DrawRules::Fmjd);
        let read = mutations(fen).filter_map(|bytes| rules.read_position(&String::from_utf8_lossy(&bytes)).ok());
        assert!(
            read.map(|position| assert_eq!(rules.read_position(&rules.write_position(&position)), Ok(position)))
                .count()
                > 5
        );
    }
}
