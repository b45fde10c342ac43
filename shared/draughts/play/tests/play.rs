//! The timekeeper, the board, openings and statistics.

use std::collections::HashSet;
use std::time::Duration;

use plygrid_catalog::Setup;
use plygrid_draughts::Variant;
use plygrid_play::{Balance, Board, Openings, Sprt, Standing, Timekeeper};
use plygrid_protocols::{Clock, Limits};

const MS: Duration = Duration::from_millis(1);

fn keeper(clock: Clock, is_forced: bool) -> Timekeeper {
    Timekeeper::new(Limits { clock: Some(clock), ..Limits::default() }, 30, is_forced, 30 * MS)
}

#[test]
fn a_player_that_always_takes_its_longest_survives_stalls() {
    let mut random = fastrand::Rng::with_seed(1);
    // The clock, and the longest stall that may come once in twenty moves.
    for (left, increment, moves, stall) in [
        (1000, 50, None, 300),
        (0, 2000, None, 900),
        (3600, 0, Some(90), 5),
        (60_000, 0, None, 3),
        (5000, 0, Some(1), 900),
    ] {
        let mut clock = Clock { left: left * MS, increment: increment * MS, moves };
        for number in 0..moves.unwrap_or(150) {
            clock.left += clock.increment;
            let longest = keeper(clock, false).time_left(Duration::ZERO).unwrap();
            let used = longest + if number % 20 == 0 { stall * MS } else { random.u32(..100) * MS / 1000 };
            assert!(used < clock.left, "move {number} of {left}+{increment}: {used:?} with {clock:?}");
            (clock.left, clock.moves) = (clock.left - used, clock.moves.map(|moves| moves - 1));
        }
    }
}

#[test]
fn a_changed_move_or_a_falling_score_earns_time() {
    let soft_limit = |depths: [(&str, i32); 3]| {
        let mut keeper = keeper(Clock { left: 60_000 * MS, ..Clock::default() }, false);
        (1..).zip(depths).for_each(|(depth, (best, score))| keeper.finished(depth, best, score));
        let soft = (0..).map(|time| time * MS).find(|&now| keeper.is_late(now)).unwrap();
        assert!(!keeper.must_stop(soft, 0));
        soft
    };
    let calm = soft_limit([("a", 0), ("a", 0), ("a", 0)]);
    assert!(calm > 500 * MS && soft_limit([("a", 0), ("a", 0), ("b", 0)]) > calm * 3 / 2);
    assert!(soft_limit([("a", 0), ("a", 0), ("a", -40)]) > calm * 3 / 2);
    assert_eq!(soft_limit([("a", 0), ("a", 0), ("a", 40)]), calm);
}

#[test]
fn pondering_is_free_and_counts_as_thought() {
    let (mut early, hour) = (keeper(Clock { left: 60_000 * MS, ..Clock::default() }, false), 3_600_000 * MS);
    let longest = early.time_left(Duration::ZERO);
    early.ponder();
    assert!(!early.must_stop(hour, 0) && !early.is_late(hour));
    let mut late = early.clone();
    early.ponder_hit(10 * MS);
    late.ponder_hit(hour);
    assert_eq!((early.time_left(10 * MS), late.must_stop(hour, 0)), (longest, true));
}

/// A job that is given the whole game is the obvious twin of one that is given only its relevant end.
#[test]
fn a_board_drops_only_history_that_cannot_matter() {
    let (mut random, mut draws) = (fastrand::Rng::with_seed(1), 0);
    for variant in Variant::ALL.into_iter().cycle().take(40) {
        let (mut board, position) = (Board::start(variant), format!("draughts/{}:start", variant.name()));
        while !board.is_drawn()
            && let Some(played) = random.choice(board.legal_moves())
        {
            board.play(played);
        }
        for board in [board.after(board.plies() - 1), board] {
            let moves = board.spell_from(0, Default::default()).join(" ");
            let whole = plygrid_catalog::load(&Setup {
                position: &position,
                moves: &moves,
                eval: "material",
                ..Setup::default()
            });
            let (position, moves) = board.for_hub();
            let mut sent = Board::read_hub(variant, &position).unwrap();
            sent.play_all(&moves).unwrap();
            let is_drawn = sent.is_drawn() && !sent.legal_moves().is_empty();
            assert_eq!((sent.fen(), is_drawn), (board.fen(), whole.unwrap().ended() == Some(0)));
            draws += usize::from(is_drawn);
        }
    }
    assert!(draws > 0);
}

#[test]
fn openings_are_distinct_and_never_change() {
    let mut text = String::new();
    for variant in [Variant::International, Variant::Russian] {
        for balance in [Balance::Balanced, Balance::Unbalanced] {
            let openings = Vec::from_iter(Openings::new(variant, balance, 1).take(3).map(|board| board.fen() + "\n"));
            text += &openings.concat();
        }
    }
    assert_eq!(text, include_str!("golden/openings-1.txt"));
    let many = Openings::new(Variant::English, Balance::Balanced, 2).take(60).map(|board| board.fen());
    assert_eq!(HashSet::<String>::from_iter(many).len(), 60);
}

/// Pairs of games in which player 0 is `elo` stronger, and draws half.
fn add_pair(standing: &mut Standing, elo: f64, random: &mut fastrand::Rng) {
    let wins = 1.0 / (1.0 + 10f64.powf(-elo / 400.0)) - 0.25;
    let games = [random.f64(), random.f64()].map(|luck| usize::from(luck < wins) + usize::from(luck < wins + 0.5));
    games.iter().for_each(|&half_points| standing.games[half_points] += 1);
    standing.pairs[games[0] + games[1]] += 1;
}

#[test]
fn intervals_and_tests_are_wrong_about_one_time_in_twenty() {
    let (random, sprt) = (&mut fastrand::Rng::with_seed(1), Sprt { low: 0.0, high: 30.0 });
    for elo in [sprt.low, sprt.high] {
        let (mut missed, mut misjudged) = (0, 0);
        for _ in 0..600 {
            let (mut fixed, mut tested) = (Standing::default(), Standing::default());
            (0..100).for_each(|_| add_pair(&mut fixed, elo, random));
            missed += usize::from(fixed.elo().is_some_and(|found| !(found.low..found.high).contains(&elo)));
            while sprt.verdict(&tested).is_none() {
                add_pair(&mut tested, elo, random);
            }
            misjudged += usize::from(sprt.verdict(&tested) != Some(elo == sprt.high));
        }
        assert!((12..=45).contains(&missed) && (12..=45).contains(&misjudged), "{missed} {misjudged}");
    }
}
