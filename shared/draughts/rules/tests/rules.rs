//! The bitboards against a slow generator that walks an array.

use std::collections::{BTreeMap, BTreeSet};
use std::ops::ControlFlow;

use plygrid_draughts::{Draughts, DrawRules, Learned, Piece, SmallBoard, SquareValues, Structure, Variant, Weights};
use plygrid_game::{Evaluation, Game, MoveStyle, Notation, Side, Trail, perft};

type Square = (i32, i32);
/// Whether each piece is white, and whether it is a king.
type Board = BTreeMap<Square, (bool, bool)>;
/// A move in Hub notation, and whether the piece is a king after it.
type Moves = BTreeMap<String, bool>;

const WAYS: [Square; 4] = [(-1, -1), (-1, 1), (1, -1), (1, 1)];
const TEN: Slow = Slow(Variant::International);

#[derive(Clone, Copy)]
struct Slow(Variant);

impl Slow {
    fn game(self) -> Draughts<Variant> {
        Draughts::of(self.0, DrawRules::Fmjd)
    }

    fn width(self) -> i32 {
        if self.0 == Variant::International { 10 } else { 8 }
    }

    fn square(self, number: i32) -> Square {
        let row = (number - 1) / (self.width() / 2);
        (row, (number - 1) % (self.width() / 2) * 2 + (row + 1) % 2)
    }

    fn number(self, (row, file): Square) -> i32 {
        row * self.width() / 2 + file / 2 + 1
    }

    fn crowns(self, white: bool, at: Square) -> bool {
        at.0 == if white { 0 } else { self.width() - 1 }
    }

    /// The squares within a piece's reach.
    fn ray(self, king: bool, from: Square, way: Square) -> impl Iterator<Item = Square> {
        (1..=if king && self.0 != Variant::English { 9 } else { 1 })
            .map(move |n| (from.0 + n * way.0, from.1 + n * way.1))
            .take_while(move |at| (0..self.width()).contains(&at.0) && (0..self.width()).contains(&at.1))
    }

    /// Every way to go on from `at` with at least one jump, as its end, the pieces taken and whether the piece has
    /// been a king. `board` lacks the moving piece.
    fn captures(
        self,
        board: &Board,
        (white, king): (bool, bool),
        at: Square,
        taken: &BTreeSet<i32>,
    ) -> Vec<(Square, BTreeSet<i32>, bool)> {
        let mut found = Vec::new();
        for way in WAYS.into_iter().filter(|way| king || self.0 != Variant::English || (way.0 < 0) == white) {
            let Some(victim) = self.ray(king, at, way).find(|square| board.contains_key(square)) else { continue };
            if board[&victim].0 != white && !taken.contains(&self.number(victim)) {
                let taken: BTreeSet<_> = taken.iter().copied().chain([self.number(victim)]).collect();
                let (mut stops, mut longer) = (Vec::new(), Vec::new());
                for landing in self.ray(king, victim, way).take_while(|square| !board.contains_key(square)) {
                    let king = king || (self.0 == Variant::Russian && self.crowns(white, landing));
                    stops.push((landing, taken.clone(), king));
                    longer.extend(self.captures(board, (white, king), landing, &taken));
                }
                found.extend(if longer.is_empty() { stops } else { longer });
            }
        }
        found
    }

    fn moves(self, board: &Board, white: bool) -> Moves {
        let (mut quiet, mut by_length) = (Moves::new(), BTreeMap::<usize, Moves>::new());
        for (&from, &piece) in board.iter().filter(|(_, piece)| piece.0 == white) {
            for way in WAYS.into_iter().filter(|way| piece.1 || (way.0 < 0) == white) {
                for to in self.ray(piece.1, from, way).take_while(|square| !board.contains_key(square)) {
                    quiet.insert(
                        format!("{}-{}", self.number(from), self.number(to)),
                        piece.1 || self.crowns(white, to),
                    );
                }
            }
            let mut rest = board.clone();
            rest.remove(&from);
            for (to, taken, king) in self.captures(&rest, piece, from, &BTreeSet::new()) {
                let ends = format!("{}x{}", self.number(from), self.number(to));
                let text = taken.iter().fold(ends, |text, square| format!("{text}x{square}"));
                let length = if matches!(self.0, Variant::English | Variant::Russian) { 0 } else { taken.len() };
                by_length.entry(length).or_default().insert(text, king || self.crowns(white, to));
            }
        }
        by_length.pop_last().map_or(quiet, |(_, longest)| longest)
    }

    fn fen(self, board: &Board, white: bool) -> String {
        let name = |at: Square| match self.0 {
            Variant::Russian | Variant::Brazilian => format!("{}{}", char::from(b'a' + at.1 as u8), 8 - at.0),
            _ => self.number(at).to_string(),
        };
        let list = |side| {
            let pieces = board.iter().filter(|(_, piece)| piece.0 == side);
            Vec::from_iter(pieces.map(|(&at, piece)| format!("{}{}", if piece.1 { "K" } else { "" }, name(at))))
                .join(",")
        };
        format!("{}:W{}:B{}", if white { 'W' } else { 'B' }, list(true), list(false))
    }

    fn play(self, board: &Board, hub: &str, king: bool) -> Board {
        let squares: Vec<Square> = hub.split(['-', 'x']).map(|text| self.square(text.parse().unwrap())).collect();
        let mut next = board.clone();
        let (white, _) = next.remove(&squares[0]).unwrap();
        next.retain(|at, _| !squares[2..].contains(at));
        next.insert(squares[1], (white, king));
        next
    }

    fn random_boards(self, count: usize) -> impl Iterator<Item = (Board, bool)> {
        let mut random = fastrand::Rng::with_seed(1);
        (0..count).map(move |_| {
            let (density, whites, kings) = (random.f64() * 0.5, random.f64(), random.f64() * 0.6);
            let mut board = Board::new();
            for at in (1..=self.width() * self.width() / 2).map(|number| self.square(number)) {
                if random.f64() < density {
                    let white = random.f64() < whites;
                    board.insert(at, (white, random.f64() < kings || self.crowns(white, at)));
                }
            }
            (board, random.bool())
        })
    }
}

#[test]
fn moves_and_their_results_match_the_slow_generator() {
    for slow in Variant::ALL.map(Slow) {
        let (game, mut rings, mut longest) = (slow.game(), 0, 0);
        for (board, white) in slow.random_boards(30_000) {
            let text = slow.fen(&board, white);
            let position = game.read_position(&text).unwrap();
            let (moves, expected) = (game.moves(&position), slow.moves(&board, white));
            let spelled: Vec<_> = moves.iter().map(|&one| game.write_move(&position, one, MoveStyle::Hub)).collect();
            assert_eq!(BTreeSet::from_iter(&spelled), BTreeSet::from_iter(expected.keys()), "{:?} {text}", slow.0);
            for (&played, hub) in moves.iter().zip(&spelled) {
                let after = slow.fen(&slow.play(&board, hub, expected[hub]), !white);
                assert_eq!(game.write_position(&game.play(&position, played)), after, "{:?} {text} {hub}", slow.0);
                let squares: Vec<_> = hub.split('x').collect();
                rings += usize::from(squares.len() > 1 && squares[0] == squares[1]);
                longest = longest.max(squares.len() - 1);
            }
            assert_eq!([moves.len(), game.count_moves(&position)], [expected.len(); 2], "{text}");
            assert_eq!(game.can_move(&position), !expected.is_empty(), "{text}");
            assert_eq!(game.is_quiet(&position), !expected.keys().any(|one| one.contains('x')), "{text}");
        }
        let (many, long) = if slow.0 == Variant::International { (10, 9) } else { (1, 5) };
        assert!(rings > many && longest > long, "the sample must include ring captures and long ones: {:?}", slow.0);
    }
}

#[test]
fn a_calm_move_leaves_a_quiet_game_that_goes_on_and_most_such_moves_are_known() {
    for slow in Variant::ALL.map(Slow) {
        let game = slow.game();
        let (mut known, mut possible, mut beside_kings) = (0, 0, 0);
        for (number, (board, white)) in slow.random_boards(30_000).enumerate() {
            let text = slow.fen(&board, white);
            let position = game.read_position(&text).unwrap();
            let mut visited = Vec::new();
            let _ = game.for_each_move_by_calm(&position, number % 2 == 0, |played, is_calm| -> ControlFlow<()> {
                let next = game.play(&position, played);
                let goes_on =
                    game.can_move(&next) && !game.is_drawn_by_count(&next) && game.reversible_plies(&next) == 0;
                assert!(!is_calm || (goes_on && game.is_quiet(&next)), "{:?} {text} {played:?}", slow.0);
                known += usize::from(is_calm);
                beside_kings += usize::from(is_calm && board.values().any(|&piece| piece == (!white, true)));
                let could_be_known = game.is_quiet(&position) && game.knows_calm_moves(&position);
                possible += usize::from(could_be_known && goes_on && game.is_quiet(&next));
                visited.push(played);
                ControlFlow::Continue(())
            });
            let mut legal = game.moves(&position);
            legal.sort();
            visited.sort();
            assert_eq!(visited, legal, "{text}");
        }
        assert!(2 * known > possible && beside_kings > 100, "{:?}: {known} of {possible}, {beside_kings}", slow.0);
    }
}

#[test]
fn every_move_and_position_reads_back_in_every_form() {
    for slow in Variant::ALL.map(Slow) {
        let (game, mut random) = (slow.game(), fastrand::Rng::with_seed(3));
        for (board, white) in slow.random_boards(5_000) {
            let position = game.read_position(&slow.fen(&board, white)).unwrap();
            let contents = game.contents(&position);
            for (number, piece) in (1..).zip(&contents) {
                let piece = piece.map(|Piece { side, is_king }| (side == Side::First, is_king));
                assert_eq!(piece.as_ref(), board.get(&slow.square(number)));
            }
            assert_eq!(game.position_of(&contents, game.turn(&position)), Ok(position));
            for [from, to] in [(); 8].map(|()| [(); 2].map(|()| random.u32(1..=slow.0.squares()))) {
                let (mut named, mut expected) = (Vec::new(), game.moves(&position));
                game.append_moves_through(&position, &[from, to], &mut named);
                expected.retain(|&legal| (game.move_squares(legal).from, game.move_squares(legal).to) == (from, to));
                assert_eq!(named, expected);
            }
            for played in game.moves(&position) {
                assert_eq!(game.find_move(&position, &game.move_squares(played)), Some(played));
                for style in [MoveStyle::Standard, MoveStyle::Hub] {
                    let text = game.write_move(&position, played, style);
                    assert_eq!(game.read_move(&position, &text), Ok(played), "{} {text}", slow.fen(&board, white));
                }
            }
        }
    }
}

/// From the tests of <https://github.com/rhalbersma/dctl>.
#[test]
fn small_boards_have_the_published_perft() {
    for (variant, leaves) in
        [(Variant::English, 3_963_680), (Variant::Russian, 4_570_586), (Variant::Brazilian, 4_431_766)]
    {
        let game = Slow(variant).game();
        assert_eq!(perft(&game, &game.start(), 9), leaves, "{variant:?}");
    }
}

#[test]
fn small_boards_read_both_notations_and_write_their_own() {
    for (variant, fen, spellings, written) in [
        (Variant::English, "B:W18:Bc5", ["14x23", "c5xe3", "C5E3"], "14x23 W:W:B23"),
        (Variant::Russian, "W:W9:Bc7,f6", ["b6:d8:h4", "9x20", "b6h4"], "b6:h4 B:WKh4:B"),
        (Variant::Brazilian, "w:wB6:bc7,e7", ["b6:d8:f6", "9x11x6x7", "b6-f6"], "b6xf6 B:Wf6:B"),
    ] {
        let game = Slow(variant).game();
        let position = game.read_position(fen).unwrap();
        for played in spellings.map(|text| game.read_move(&position, text).unwrap()) {
            let after = game.write_position(&game.play(&position, played));
            assert_eq!(format!("{} {after}", game.write_move(&position, played, MoveStyle::Standard)), written);
        }
        for (fen, cause) in [("W:W33:B1", "(1 to 32)"), ("W:Wa2:B1", "a2 is not a dark square"), ("W:W2:B9", "crowned")]
        {
            assert!(game.read_position(fen).unwrap_err().to_string().contains(cause), "{fen}");
        }
    }
}

/// Plays random quiet moves that repeat nothing and crown nobody, and counts the plies until the game is drawn.
fn plies_to_draw(variant: Variant, fen: &str, man_moves_at: &[usize]) -> usize {
    let (game, mut random) = (Slow(variant).game(), fastrand::Rng::with_seed(2));
    let attempt = |_| {
        let (mut position, mut trail, mut seen) = (game.read_position(fen).unwrap(), Trail::default(), BTreeSet::new());
        for ply in 0.. {
            if trail.is_drawn(&game, &position) {
                return Some(ply);
            }
            let next = game.moves(&position).into_iter().map(|legal| game.play(&position, legal)).filter(|next| {
                let moved_a_man = game.reversible_plies(next) == 0;
                moved_a_man == man_moves_at.contains(&ply) && game.is_quiet(next) && !seen.contains(&game.key(next))
            });
            let next = random.choice(Vec::from_iter(next))?;
            trail.enter(&game, &position, &next);
            seen.insert(game.key(&next));
            position = next;
        }
        None
    };
    (0..1000).find_map(attempt).unwrap()
}

#[test]
fn each_variant_has_its_own_draw_counts() {
    assert_eq!(plies_to_draw(Variant::English, "W:WK29,K30:BK1", &[]), 80);
    assert_eq!(plies_to_draw(Variant::English, "W:WK29,32:BK1", &[10]), 91);
    for variant in [Variant::Russian, Variant::Brazilian] {
        assert_eq!(plies_to_draw(variant, "W:WKc1,g1:BKb8", &[2]), 10);
        assert_eq!(plies_to_draw(variant, "W:WKc1,g1:BKd8,b8", &[]), 30);
        assert_eq!(plies_to_draw(variant, "W:WKc1,Ke1,Ka3,g1:BKb8", &[10]), 30);
        assert_eq!(plies_to_draw(variant, "W:WKc1,g1:BKd8,b8", &[20, 40]), 60);
        assert_eq!(plies_to_draw(variant, "W:WKc1,e1,g1:BKd8,b8,f8", &[20, 41, 60, 81, 100]), 120);
    }
}

#[test]
fn small_board_evaluations_add_up_and_treat_both_colours_alike() {
    for slow in [Variant::English, Variant::Russian, Variant::Brazilian].map(Slow) {
        let game = slow.game();
        let learned = |variant| SmallBoard::learned(variant, Weights::shipped_for(variant));
        for evaluation in
            [SmallBoard::material, SmallBoard::placement, SmallBoard::structure, learned].map(|of| of(slow.0))
        {
            let value = |position| evaluation.evaluate(&position, evaluation.tally(&position));
            for (board, white) in slow.random_boards(1_000) {
                let turned = board.iter().map(|(at, piece)| ((7 - at.0, 7 - at.1), (!piece.0, piece.1))).collect();
                let position = game.read_position(&slow.fen(&board, white)).unwrap();
                assert_eq!(value(position), value(game.read_position(&slow.fen(&turned, !white)).unwrap()));
                for played in game.moves(&position) {
                    let tally = evaluation.tally(&position) + evaluation.gain(&position, played);
                    assert_eq!(tally, -evaluation.tally(&game.play(&position, played)));
                }
            }
        }
    }
}

#[test]
fn an_ambiguous_capture_is_refused_with_its_routes() {
    let game = Draughts::default();
    let error = game.read_move(&game.read_position("W:WK49:B18,23,30,38").unwrap(), "49x35").unwrap_err();
    assert!(error.contains("49x32x19x35") && error.contains("49x27x13x35"), "{error}");
}

#[test]
fn placement_is_as_documented_and_gains_add_up() {
    let (game, placement, structure) = (Draughts::default(), SquareValues::placement(), Structure::default());
    for (board, white) in TEN.random_boards(3_000) {
        let worth = |(&(row, file), &(is_white, king)): (&Square, &(bool, bool))| {
            let rows_left = if is_white { row } else { 9 - row } as usize;
            let value =
                if king { 300 } else { 100 + [30, 18, 10, 6, 4, 2, 1, 1, 3][rows_left - 1] + file.min(9 - file) };
            if is_white == white { value } else { -value }
        };
        let position = game.read_position(&TEN.fen(&board, white)).unwrap();
        assert_eq!(placement.tally(&position), board.iter().map(worth).sum::<i32>());
        for played in game.moves(&position) {
            let next = game.play(&position, played);
            assert_eq!(placement.tally(&position) + placement.gain(&position, played), -placement.tally(&next));
            assert_eq!(structure.tally(&position) + structure.gain(&position, played), -structure.tally(&next));
        }
    }
}

#[test]
fn structure_and_learned_treat_both_colours_alike() {
    let (game, structure, learned) = (Draughts::default(), Structure::default(), Learned::new(Weights::shipped()));
    let value = |board: &Board, white| {
        let position = game.read_position(&TEN.fen(board, white)).unwrap();
        (structure.evaluate(&position, structure.tally(&position)), learned.evaluate(&position, 0))
    };
    for (board, white) in TEN.random_boards(3_000) {
        let turned = board.iter().map(|(at, piece)| ((9 - at.0, 9 - at.1), (!piece.0, piece.1))).collect();
        assert_eq!(value(&board, white), value(&turned, !white), "{}", TEN.fen(&board, white));
    }
}

#[test]
fn fen_reads_as_people_type_it() {
    let game = Draughts::default();
    let read = |text| {
        game.read_position(text).map(|position| game.write_position(&position)).map_err(|error| error.to_string())
    };
    for text in [
        "B:WK10,K11,31,32:B5",
        "B:WK10-11,31-32:B5.",
        "b:b5:wk10,k11,31,32",
        " B : W K10 , K11, 31 - 32, : B 05 \r\n",
        "\u{feff}B:W32,31,K11,K10:B5:H0:F12",
        "[FEN \"B:WK10-11,31–32:B5\"]",
    ] {
        assert_eq!(read(text).as_deref(), Ok("B:WK10,K11,31,32:B5"), "{text:?}");
    }
    assert_eq!(read("B:W39:B").as_deref(), Ok("B:W39:B"));
    for (text, cause) in [
        ("W:W31,51:B1", "square 51 is not on the board (1 to 50) at character 7"),
        ("W:W31-35:B1,33", "square 33 is used twice at character 13"),
        ("W:W35-31:B1", "runs backwards"),
        ("W:W3:B20", "write K3"),
        ("W:W31:W32", "listed twice"),
        ("W:W31", "found the end"),
        ("X:W31:B1", "side to move"),
        ("W:W99999999999999999999:B1", "not on the board"),
    ] {
        assert!(read(text).unwrap_err().contains(cause), "{text}: {:?}", read(text));
    }
}
