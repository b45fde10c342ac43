//! The readings chosen where a game's rules are open, the largest boards, and the errors that readers give.

use std::collections::HashSet;

use plygrid_catalog::read_sum;
use plygrid_game::{Game, MoveStyle, Notation};
use plygrid_rulesets::{LEFT, RIGHT};

use crate::naive::{Naive, outcome};

/// A game after some moves, of which Left makes the first.
fn after(text: &str, moves: &str) -> Naive {
    let Naive { contest, start, .. } = Naive::read(text);
    let play = |situation, name| contest.play(&situation, contest.read_move(&situation, name).unwrap());
    let reached = moves.split_whitespace().fold(start, play);
    Naive::new(contest, reached)
}

fn moves(Naive { contest, start, .. }: &Naive) -> String {
    Vec::from_iter(contest.moves(start).into_iter().map(|legal| contest.write_move(start, legal, MoveStyle::Standard)))
        .join(" ")
}

#[test]
fn moves_lead_to_these_positions_and_replies() {
    for (text, played, reached, replies) in [
        ("kayles:4", "=2+1", "kayles:2,1", "1:=1 1:=0 2:=0"),
        ("octal/4.0:3", "", "octal/4.0:3", "=2+1"),
        ("poset:a<b<c,a<d", "b", "poset:a<b<c,a<d;#=b,c", "a d"),
        ("chomp:2x3", "b2", "chomp:3,1", "b1 c1 a2"),
        ("atropos:1", "", "atropos:R|RR|B.G|BBGG", ""),
        ("clobbineering:XO|..", "a1xb1", "clobbineering:.X|..", "a2-b2"),
        ("konane:XO.O.", "", "konane:XO.O.", "a1xc1 a1xe1"),
        ("konane:2x4", "", "konane:X..O|OXOX", ""),
        ("madrooks:X..|#.O", "a1-c1", "madrooks:..X|#.O", "c2xc1"),
        ("amazons:X.O", "a1-b1/a1", "amazons:#XO", ""),
        ("toads:X.O", "a1-b1", "toads:.XO", "c1-a1"),
        ("adjex:3x3", "a1", "adjex:X..|...|...;lastX=a1", "b1 a2"),
        ("adjex:.O.|O..|...", "a1", "adjex:XO.|O..|...", "c1 b2 c2 a3 b3 c3"),
        ("whex:path(4);source=0;sink=3", "1", "whex:path(4);X=1;source=0;sink=3", ""),
        ("whex:3x3", "c3 a3", "whex:...|...|O.X;last=a3", "a2 b2 b3"),
        ("fish:12|13;place=1", "a1", "fish:12|13;X=a1;place=0,1", "a2"),
        ("fish:12|13;place=1", "a1 a2 a1-b1", "fish:#2|13;X=b1;O=a2;score=1,0", "a2-b2"),
        ("rule110:101,2,1", "", "rule110:101,2,1", "1m2t 1m1t 1m0t 2m3t"),
        ("impartial/col:1x1", "", "impartial/col:.", "X/a1 O/a1"),
        ("impartial/domineering:2x2", "a1-b1", "impartial/domineering:##|..", "a2-b2"),
        ("3-6-9:XX.|.X.|O..", "c1", "3-6-9:XXX|.X.|X..;score=2", "a2 c2 b3 c3"),
        ("candynim:1,3", "2=1", "candynim:1,1;score=2", "1=0 2=0"),
        ("twixt:#O.#|X...|....|#..#", "c3 c4", "twixt:#O.#|X...|..X.|#.O#;links=a2-c3", "b2 c2 d2 a3 b3 d3"),
        ("twixt:#O.#|X...|....|#..#;links=", "b3 c3", "twixt:#O.#|X...|.XO.|#..#;links=b1-c3", "b2 c2 d2 a3 d3"),
        ("twixt:#.O#|X...|..X.|#..#", "d2 b3", "twixt:#.O#|X..X|.OX.|#..#;links=a2-c3", "b2 c2 a3 d3"),
        (
            "connectscore:R2N3;lines=a1-top,a1-left,a1-bottom,b1-top,b1-bottom,b1-right",
            "a1-right xb1",
            "connectscore:R2.;lines=a1-top,b1-top,a1-bottom,b1-bottom,a1-left,a1-right,b1-right;score=3",
            "",
        ),
        ("pushpush/solo:D..#|....|#.G#", "", "pushpush/solo:D..#|....|#.G#", "right/down"),
        ("pushpush/impartial:DG.|...", "right", "pushpush/impartial:.GD|...", "down left"),
        ("pushpush/balanced:D.O|X..", "right", "pushpush/balanced:..O|X..;winner=right", ""),
    ] {
        let game = after(text, played);
        assert_eq!((game.contest.write_position(&game.start).as_str(), moves(&game).as_str()), (reached, replies));
        let again = Naive::read(reached);
        assert_eq!(again.contest.write_position(&again.start), reached);
    }
}

#[test]
fn amazons_starts_as_on_the_usual_board() {
    let Naive { contest, start, .. } = Naive::read("amazons:10x10");
    assert_eq!(contest.moves(&start).len(), 2176);
}

#[test]
fn atropos_cannot_be_played_until_the_board_is_full() {
    for side in 1..=3 {
        let Naive { contest, start, .. } = Naive::read(&format!("atropos:{side}"));
        let mut pending = vec![start];
        while let Some(situation) = pending.pop() {
            assert!(contest.write_position(&situation).contains('.'));
            pending.extend(contest.moves(&situation).into_iter().map(|legal| contest.play(&situation, legal)));
        }
    }
}

#[test]
fn penguins_take_their_last_tiles_and_a_stuck_player_passes() {
    assert_eq!([LEFT, RIGHT].map(|first| Naive::read("fish:123#2;X=a1;O=e1").score(first)), [6 - 2; 2]);
    assert_eq!(outcome("fish:3#1;X=a1;O=c1;score=0,1 + tree:-1"), 'P');
}

#[test]
fn a_pushpush_goal_pays_as_its_variant_says() {
    let payoff = |text| {
        let Naive { contest, start, .. } = after(text, "down right");
        contest.payoff(&start)
    };
    let texts =
        ["pushpush/impartial:D.|.G", "pushpush/roles:D.|.G", "pushpush/balanced:DO|.X", "pushpush/balanced:DX|.O"];
    assert_eq!(texts.map(payoff), [-1, 1, 1, -1]);
}

#[test]
fn pushpush_alone_takes_the_fewest_slides_that_reach_the_goal() {
    let (random, mut lengths) = (&mut fastrand::Rng::with_seed(1), Vec::new());
    for _ in 0..300 {
        let mut cells = Vec::from_iter("DG######......................".chars());
        random.shuffle(&mut cells);
        let board = Vec::from_iter(cells.chunks(6).map(String::from_iter)).join("|");
        let Naive { contest, start, .. } = Naive::read(&format!("pushpush/roles:{board}"));
        let mut reached = HashSet::from([start]);
        let fewest = (1..30).find(|_| {
            let after =
                |from| contest.moves(from).into_iter().map(|slide| contest.play(from, slide)).collect::<Vec<_>>();
            reached = reached.iter().flat_map(after).collect();
            reached.iter().any(|situation| contest.payoff(situation) > 0)
        });
        assert_eq!(Naive::read(&format!("pushpush/solo:{board}")).score(LEFT), fewest.unwrap_or(-1), "{board}");
        lengths.push(fewest);
    }
    assert!(lengths.contains(&None) && lengths.iter().max() > Some(&Some(5)));
}

#[test]
fn a_chess_piece_fires_as_it_captures_and_only_at_pieces_that_are_awake() {
    let boxes = ["a1", "b1", "c1", "a2", "b2", "c2"];
    let lines = |boxes: &[&str]| {
        let sides =
            boxes.iter().flat_map(|cell| ["top", "left", "bottom", "right"].map(|side| format!("{cell}-{side}")));
        Vec::from_iter(sides).join(",")
    };
    // A black pawn on the bottom row hits nothing.
    for (piece, hits) in
        [("K", "xa2 xb2"), ("Q", "xa2 xb2"), ("R", "xa2"), ("B", "xb2"), ("N", "xc2"), ("p", "xb2"), ("P", "")]
    {
        assert_eq!(moves(&Naive::read(&format!("connectscore:{piece}1..|p1p1p1;lines={}", lines(&boxes)))), hits);
    }
    let ends = lines(&["a1", "c1"]);
    assert_eq!(moves(&Naive::read(&format!("connectscore:R1.P1;fire=yes;lines={ends}"))), "xc1 stop");
    assert_eq!(moves(&Naive::read(&format!("connectscore:R1P1P1;fire=yes;lines={ends}"))), "b1-top b1-bottom");
}

#[test]
fn twixt_is_won_by_a_chain_of_links_and_is_otherwise_drawn() {
    // Right may not play in Left's border, and one peg blocks no link.
    assert_eq!([LEFT, RIGHT].map(|first| Naive::read("twixt:#...#|X....|..X..|#...#").score(first)), [1, 1]);
    assert_eq!(Naive::read("twixt:#...#|X...X|..X..|#...#").score(RIGHT), 1);
    // A link that is left out is never made, and Right gets through the gap.
    assert_eq!(Naive::read("twixt:#...#|X...X|..X..|#...#;links=a2-c3").score(RIGHT), -1);
}

#[test]
fn the_largest_boards_have_all_their_moves() {
    for (text, count) in [
        ("col:1x128", 128),
        ("nogo:128x1", 128),
        ("snort:cycle(128)", 128),
        ("chomp:1x128", 127),
        ("chomp:16x8", 127),
        ("hex:8x16", 128),
        ("y:15", 120),
        ("whex:1x128", 128),
        ("flume:2x64", 128),
        ("fish:128x1", 128),
        ("madrooks:1x128", 127),
        ("nim:10000", 10_000),
        ("wythoff:1000,1000", 3000),
    ] {
        let Naive { contest, start, .. } = Naive::read(text);
        assert_eq!(contest.moves(&start).len(), count, "{text}");
    }
}

#[test]
fn an_error_gives_the_place_and_the_cause() {
    for (text, column, cause) in [
        ("nim:3,10001", 7, "from 0 to 10000"),
        ("wythoff:3", 9, "two heaps"),
        ("octal/0.8:3", 7, "not a digit 0 to 7"),
        ("octal/.:3", 7, "digits after the point"),
        ("poset:a<b<c,c<a", 15, "c<a closes a cycle"),
        ("chomp:2,3", 9, "no longer than the last"),
        ("atropos:2;last=b3", 16, "holds no piece"),
        ("col:0-1,2-2", 11, "cannot join 2 to itself"),
        ("col:0 1 5", 9, "no weight"),
        ("col:path(3);X=1;O=1", 19, "1 is not free"),
        ("col:path(3);X=7", 15, "not a vertex"),
        ("snort:cycle(129)", 13, "from 3 to 128"),
        ("snort:graph6(D?)", 15, "take 2 graph6 characters, not 1"),
        ("snort:..|.q", 11, "a cell is one of"),
        ("nogo:XO.", 6, "the group at a1 touches no empty point"),
        ("amazons:3x9", 9, "write out the rows"),
        ("y:.|...", 5, "row 2 must have 2 cells"),
        ("hex:12x11", 5, "132 cells"),
        ("whex:path(3);source=0", 6, "needs both"),
        ("oddscoring:7", 12, "even number"),
        ("rule110:102,1,1", 11, "a token is"),
        ("twixt:#X#|...|#.#", 7, "the opponent's border"),
        ("twixt:#.O#|X...|.OX.|#..#", 7, "say with ;links="),
        ("connectscore:R1X2", 16, "one of KQRBNP"),
        ("3-6-9:10x2", 7, "at most 9"),
        ("impartial/flume:2x2", 11, "a partisan game must follow"),
        ("fish:1#;X=b1", 11, "b1 is not free"),
        ("pushpush/roles:D.D|..G", 16, "one D, not 2"),
    ] {
        let error = read_sum(text, false).map(|_| ()).unwrap_err().to_string();
        assert!(error.contains(&format!("column {column}:")) && error.contains(cause), "{text}: {error}");
    }
}
