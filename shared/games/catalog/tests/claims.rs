//! Published claims about the games, checked from the rules alone. Where a claim is wrong, its correction is checked.

use std::collections::{BTreeSet, HashMap};

use plygrid_game::{Game, MoveStyle, Notation, Side};
use plygrid_rulesets::{LEFT, Position, RIGHT, Ruleset, Situation};

use crate::naive::{Naive, outcome};

/// The positions that one move leaves, as texts.
fn options(text: &str, mover: Side) -> Vec<String> {
    let Naive { contest, start, .. } = Naive::read(text);
    let start = Situation { mover, ..start };
    contest.moves(&start).into_iter().map(|legal| contest.write_position(&contest.play(&start, legal))).collect()
}

/// Every way to fill a grid with some symbols.
fn boards(shape: &str, symbols: &str) -> Vec<String> {
    shape.chars().fold(vec![String::new()], |begun, cell| {
        let choices = if cell == '|' { "|" } else { symbols };
        begun.iter().flat_map(|text| choices.chars().map(move |symbol| format!("{text}{symbol}"))).collect()
    })
}

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
struct Graph {
    vertices: usize,
    edges: Vec<[usize; 2]>,
}

impl Graph {
    /// One of each isomorphism class on one to five vertices.
    fn all_small() -> BTreeSet<Graph> {
        let mut graphs = BTreeSet::new();
        for vertices in 1..=5 {
            let pairs = Vec::from_iter((0..vertices).flat_map(|high| (0..high).map(move |low| [low, high])));
            let orders = (0..vertices).fold(vec![Vec::new()], |orders, vertex| {
                let with = |order: &[usize], at| [&order[..at], &[vertex], &order[at..]].concat();
                orders.iter().flat_map(|order| (0..=vertex).map(move |at| with(order, at))).collect()
            });
            for chosen in 0..1 << pairs.len() {
                let renamed = |order: &Vec<usize>| {
                    let edges = (0..).zip(&pairs).filter(|(bit, _)| chosen >> bit & 1 == 1);
                    let ends = edges.map(|(_, edge)| edge.map(|end| order[end]));
                    Vec::from_iter(BTreeSet::from_iter(ends.map(|[one, other]| [one.min(other), one.max(other)])))
                };
                graphs.insert(Graph { vertices, edges: orders.iter().map(renamed).min().unwrap() });
            }
        }
        assert_eq!(graphs.len(), 52);
        graphs
    }

    fn each_vertex(&self, write: impl Fn(usize) -> String) -> String {
        (0..self.vertices).map(|vertex| write(vertex) + ",").collect()
    }

    fn text(&self) -> String {
        self.each_vertex(|vertex| vertex.to_string())
            + &String::from_iter(self.edges.iter().map(|[low, high]| format!("{low}-{high},")))
    }

    /// Each edge gives an element above its ends, and one below all other vertices.
    fn poset(&self) -> String {
        let relations = self.edges.iter().enumerate().map(|(edge, ends)| {
            let relation = |vertex| {
                if ends.contains(&vertex) { format!("{vertex}<over{edge}") } else { format!("under{edge}<{vertex}") }
            };
            format!("under{edge},{}", self.each_vertex(relation))
        });
        format!("poset:{}{}", self.each_vertex(|vertex| vertex.to_string()), String::from_iter(relations))
    }

    fn keeps_its_winner_as_a_poset(&self) -> bool {
        outcome(&format!("nodekayles:{}", self.text())) == outcome(&self.poset())
    }

    fn independence(&self) -> u32 {
        let is_independent = |set: &u32| self.edges.iter().all(|[low, high]| set >> low & set >> high & 1 == 0);
        (0..1 << self.vertices).filter(is_independent).map(u32::count_ones).max().unwrap()
    }
}

#[test]
fn wythoffs_losing_pairs_are_multiples_of_the_golden_ratio_and_its_square() {
    let ratio = (1.0 + 5f64.sqrt()) / 2.0;
    let pair = |first: f64, second: f64| format!("wythoff:{},{}", first.floor(), second.floor());
    let mistaken = [1.0, 2.0, 3.0].map(|k| pair(k * ratio, k * k * ratio));
    assert_eq!(mistaken, ["wythoff:1,1", "wythoff:3,6", "wythoff:4,14"]);
    assert_eq!(mistaken.map(|text| outcome(&text)), ['N'; 3]);

    let mut naive = Naive::read("wythoff:100,100");
    let pairs = (0..=100).flat_map(|first| (first..=100).map(move |second| format!("wythoff:{first},{second}")));
    let losing = Vec::from_iter(pairs.filter(|text| naive.value(&Naive::read(text).start) < 0));
    assert_eq!(losing, Vec::from_iter((0..39).map(f64::from).map(|k| pair(k * ratio, k * ratio * ratio))));
}

#[test]
fn wythoffs_examples_hold() {
    assert_eq!(["wythoff:0,0", "wythoff:1,2", "wythoff:3,5"].map(outcome), ['P'; 3]);
    for (from, to) in [("3,4", "1,2"), ("2,4", "1,4"), ("2,4", "2,0"), ("2,4", "1,3")] {
        assert!(options(&format!("wythoff:{from}"), LEFT).contains(&format!("wythoff:{to}")), "{from} to {to}");
    }
}

#[test]
fn node_kayles_on_a_path_is_not_kayles() {
    for length in 1..=10 {
        assert_eq!(outcome(&format!("nodekayles:path({length}) + octal/0.137:{length}")), 'P');
        assert_eq!(outcome(&format!("kayles:{length} + octal/0.77:{length}")), 'P');
    }
    assert_eq!(outcome("nodekayles:path(2) + kayles:2"), 'N');
}

#[test]
fn the_reduction_of_node_kayles_to_posets_also_needs_each_vertex_to_miss_an_edge() {
    let (odd, even): (Vec<_>, Vec<_>) = Graph::all_small().into_iter().partition(|graph| graph.edges.len() % 2 == 1);
    let failures =
        |graphs: &[Graph]| Vec::from_iter(graphs.iter().filter(|graph| !graph.keeps_its_winner_as_a_poset()).cloned());
    let star = Graph { vertices: 5, edges: vec![[0, 1], [0, 2], [0, 3]] };
    assert_eq!((outcome(&format!("nodekayles:{}", star.text())), outcome(&star.poset())), ('P', 'N'));
    assert_eq!((odd.len(), failures(&odd)), (24, vec![star]));
    assert_eq!((even.len(), failures(&even).len()), (28, 4));

    let misses =
        |graph: &Graph| (0..graph.vertices).all(|vertex| graph.edges.iter().any(|ends| !ends.contains(&vertex)));
    let sound = Vec::from_iter(odd.into_iter().filter(misses));
    assert_eq!((sound.len(), failures(&sound)), (18, vec![]));
}

#[test]
fn that_poset_is_a_parity_without_edges_and_has_chains_of_at_most_three() {
    let mut longest = 0;
    for graph in Graph::all_small() {
        if graph.edges.is_empty() {
            assert_eq!(outcome(&format!("{} + nim:{}", graph.poset(), graph.vertices % 2)), 'P');
        }
        // Each round strips the maximal elements, which are those that go alone.
        let Naive { contest, mut start, .. } = Naive::read(&graph.poset());
        let mut rounds = 0;
        while let remaining @ 1.. = start.summands[0].1.empty {
            let taken = contest.moves(&start).into_iter().map(|(_, after)| remaining ^ after.empty);
            start.summands[0].1.empty ^= taken.filter(|taken| taken.is_power_of_two()).sum::<u128>();
            rounds += 1;
        }
        longest = rounds.max(longest);
    }
    assert_eq!(longest, 3);
}

#[test]
fn one_blue_rook_on_a_red_diagonal_is_a_second_player_win() {
    for (side, blue) in (2..=8).flat_map(|side| (0..side).map(move |blue| (side, blue))) {
        let row =
            |row| format!("{}{}{}", ".".repeat(row), if row == blue { 'X' } else { 'O' }, ".".repeat(side - 1 - row));
        let text = format!("madrooks:{}", Vec::from_iter((0..side).map(row)).join("|"));
        assert_eq!(outcome(&text), 'P', "{text}");
    }
}

/// Marks each position false while its options are being visited, and panics on meeting such a one.
fn assert_no_cycle(rules: &dyn Ruleset, position: Position, is_done: &mut HashMap<Position, bool>) {
    if let Some(&is_done) = is_done.get(&position) {
        return assert!(is_done, "{} repeats", rules.write(&position));
    }
    is_done.insert(position, false);
    let mut options = Vec::new();
    [LEFT, RIGHT].into_iter().for_each(|side| rules.options(&position, side, &mut options));
    options.into_iter().for_each(|option| assert_no_cycle(rules, option, is_done));
    is_done.insert(position, true);
}

#[test]
fn mad_rooks_is_all_small_and_ends_with_one_colour() {
    let mut is_done = HashMap::new();
    for board in boards("...|...|...", ".XO") {
        let text = format!("madrooks:{board}");
        let has_both = board.contains('X') && board.contains('O');
        assert_eq!([LEFT, RIGHT].map(|side| !options(&text, side).is_empty()), [has_both; 2], "{text}");
        let Naive { contest, start, .. } = Naive::read(&text);
        assert_no_cycle(&*contest.rulesets()[0], start.summands[0].1, &mut is_done);
    }
    assert_eq!(is_done.len(), 19_683);
}

#[test]
fn clobber_is_all_small() {
    for text in boards("...|...", ".XO").iter().map(|board| format!("clobber:{board}")) {
        assert_eq!(options(&text, LEFT).len(), options(&text, RIGHT).len(), "{text}");
    }
}

#[test]
fn the_rule_60_example_holds() {
    assert_eq!(outcome("rule60:4,2,3"), 'N');
    let after = options("rule60:4,2,3", LEFT);
    assert_eq!(after, ["rule60:1,1,1", "rule60:2,1,1", "rule60:3,1,1", "rule60:4,1,1"]);
    assert_eq!(String::from_iter(after.iter().map(|text| outcome(text))), "NPPP");
}

#[test]
fn the_losing_positions_of_the_rule_110_game_follow_the_automaton() {
    let (random, mut losses) = (&mut fastrand::Rng::with_seed(1), 0);
    for _ in 0..12 {
        let stack = Vec::from_iter((0..16).map(|_| random.bool()));
        // Rule 124 is the mirror image of rule 110. Cells count from 1, and those below the stack are white.
        let cell = |row: &[bool], place: i32| place > 0 && row.get(place as usize - 1) == Some(&true);
        let next = |row: &Vec<bool>| {
            let pattern = |place: i32| (-1..=1).fold(0, |bits, offset| bits << 1 | u8::from(cell(row, place + offset)));
            Some(Vec::from_iter((1..=16).map(|place| 124 >> pattern(place) & 1 == 1)))
        };
        let rows = Vec::from_iter(std::iter::successors(Some(stack.clone()), next).take(9));
        let mut naive = Naive::read("rule110:,0,0");
        for (tokens, matches, previous) in (0..16 * 8 * 3).map(|case| (1 + case / 24, 1 + case / 3 % 8, 1 + case % 3)) {
            let text =
                String::from_iter(stack[..tokens as usize].iter().map(|&is_black| if is_black { 'B' } else { 'W' }));
            let (end, row) = (tokens - matches, matches as usize);
            let is_lost = (0..previous).all(|back| !cell(&rows[row], end - back))
                && (0..previous + 2).all(|back| cell(&rows[row - 1], end + 1 - back));
            let start = Naive::read(&format!("rule110:{text},{matches},{previous}")).start;
            assert_eq!(naive.value(&start) < 0, is_lost, "{text},{matches},{previous}");
            losses += usize::from(is_lost);
        }
    }
    assert!(losses > 100);
}

#[test]
fn the_loser_of_candy_nim_takes_at_least_half_the_counters() {
    for (first, second) in (1..8).flat_map(|first| (1..8).map(move |second| (first, second))) {
        let heaps = format!("candynim:{first},{second},{}", first ^ second);
        assert!(Naive::read(&heaps).score(LEFT) >= 0, "{heaps}");
    }
    // With heaps of 1, 2m and 2m + 1, the loser gains two counters in each of m rounds.
    assert_eq!(
        ["1,2,3", "1,4,5", "1,6,7"].map(|heaps| Naive::read(&format!("candynim:{heaps}")).score(LEFT)),
        [2, 4, 6]
    );
}

#[test]
fn one_player_ends_odd_however_many_moves_are_made() {
    let (mut pending, mut endings) = (vec![("oddscoring:8".to_string(), 0)], BTreeSet::new());
    while let Some((text, moves)) = pending.pop() {
        let next = options(&text, [LEFT, RIGHT][moves % 2]);
        endings.extend(next.is_empty().then_some((text, moves % 2)));
        pending.extend(next.into_iter().map(|text| (text, moves + 1)));
    }
    let expected = ["oddscoring:1;X=1", "oddscoring:1;O=1"].map(|text| [(text.to_string(), 0), (text.to_string(), 1)]);
    assert_eq!(endings, BTreeSet::from_iter(expected.concat()));
}

#[test]
fn the_odd_scoring_examples_are_wins_for_right() {
    assert_eq!(["oddscoring:1;X=0;O=1", "oddscoring:13;X=1"].map(outcome), ['R'; 2]);
    assert_eq!(options("oddscoring:13;X=1", LEFT)[0], "oddscoring:12");
    assert_eq!(options("oddscoring:13;X=1", RIGHT)[0], "oddscoring:12;X=1;O=1");
}

#[test]
fn the_first_player_loses_odd_scoring_on_six_cells_modulo_eight() {
    for cells in (2..=60).step_by(2) {
        assert_eq!(outcome(&format!("oddscoring:{cells}")), if cells % 8 == 6 { 'P' } else { 'N' }, "{cells}");
    }
}

#[test]
fn blue_wins_the_col_gadget_with_an_independent_set_larger_than_the_spare_vertices() {
    for graph in Graph::all_small() {
        for spares in 0..=3 {
            let to_red = graph.each_vertex(|vertex| format!("red-{vertex}"));
            let to_blue = String::from_iter((0..spares).map(|spare| format!("blue-spare{spare},")));
            let text = format!("col:{}{to_red}{to_blue}blue;X=blue;O=red", graph.text());
            assert_eq!(Naive::read(&text).score(LEFT) > 0, graph.independence() > spares, "{text}");
        }
    }
}

#[test]
fn the_first_player_wins_hex_and_y_with_the_same_openings_in_both_forms() {
    let boards = [("hex", "1x1"), ("hex", "2x2"), ("hex", "3x3"), ("y", "1"), ("y", "2"), ("y", "3"), ("y", "4")];
    for ((game, size), first) in boards.into_iter().flat_map(|board| [(board, LEFT), (board, RIGHT)]) {
        let openings = Naive::read(&format!("{game}:{size}")).winning_moves(first);
        assert!(!openings.is_empty(), "{game}:{size}");
        assert_eq!(Naive::read(&format!("{game}/non-all-small:{size}")).winning_moves(first), openings);
    }
    assert_eq!(["hex:XX|..", "hex/non-all-small:XX|.."].map(outcome), ['P', 'L']);
}

#[test]
fn every_colouring_of_hex_and_y_has_one_winner() {
    let hex = ["..|..", "...|...|..."].map(|shape| ("hex", shape));
    for (game, shape) in hex.into_iter().chain([".", ".|..", ".|..|...", ".|..|...|...."].map(|shape| ("y", shape))) {
        for board in boards(shape, "XO") {
            // Chains are seen only through the moves that they forbid, so offer a cell beyond the board.
            let Naive { contest, mut start, .. } = Naive::read(&format!("{game}/non-all-small:{board}"));
            start.summands[0].1.empty = 1 << 127;
            let can_move = [LEFT, RIGHT].map(|mover| contest.can_move(&Situation { mover, ..start.clone() }));
            assert_ne!(can_move[0], can_move[1], "{game}:{board}");
        }
    }
}

#[test]
fn hex_3x3_is_won_from_the_obtuse_corners_and_the_middle_line_between_the_opponents_sides() {
    assert_eq!(Naive::read("hex:3x3").winning_moves(RIGHT), ["c1", "a2", "b2", "c2", "a3"]);
    assert_eq!(Naive::read("hex:3x3").winning_moves(LEFT), ["b1", "c1", "b2", "a3", "b3"]);
}

/// Whether Red, having just moved in `row`, wins against every defence by moving up a row each time.
fn advancing_wins(whex: &Naive, situation: &Situation, row: usize) -> bool {
    let contest = &whex.contest;
    contest.moves(situation).into_iter().all(|block| {
        let blocked = contest.play(situation, block);
        let is_ahead =
            |&step: &_| contest.write_move(&blocked, step, MoveStyle::Standard)[1..] == (row - 1).to_string();
        let steps = Vec::from_iter(contest.moves(&blocked).into_iter().filter(is_ahead));
        !steps.is_empty() && steps.into_iter().all(|step| advancing_wins(whex, &contest.play(&blocked, step), row - 1))
    })
}

#[test]
fn advancing_wins_whex_from_the_obtuse_corner_only() {
    for (size, last_column) in (1..=8).zip('a'..) {
        let whex = Naive::read(&format!("whex:{size}x{size}"));
        let start = whex.contest.with_turn(&whex.start, RIGHT);
        let wins_from = |column| {
            let opening = whex.contest.read_move(&start, &format!("{column}{size}")).unwrap();
            advancing_wins(&whex, &whex.contest.play(&start, opening), size)
        };
        assert_eq!((wins_from('a'), wins_from(last_column)), (true, size == 1), "{size}");
    }
}

#[test]
fn flume_is_scored_by_the_difference_in_stones() {
    assert!(boards("...|...|...", "XO").iter().all(|board| Naive::read(&format!("flume:{board}")).score(LEFT) != 0));
    let finished = "flume:XXXXX|XXXXO|OOOOO|OOOOO|OOOOO";
    assert_eq!(Naive::read(finished).score(LEFT), -7);
    assert_eq!(outcome(&format!("{finished} + toads:X.......")), 'P');
}

#[test]
fn the_first_player_wins_flume_3x3_by_eight_to_one() {
    assert_eq!([LEFT, RIGHT].map(|first| Naive::read("flume:3x3").score(first)), [8 - 1, 1 - 8]);
}

#[test]
fn a_partisan_tree_can_equal_star() {
    assert_eq!(outcome("tree:{0|0,*2} + nim:1"), 'P');
}

#[test]
fn a_tree_of_nimbers_need_not_be_impartial() {
    let text = "tree:{0,*,*2,*3|0,*}";
    assert_ne!(options(text, LEFT), options(text, RIGHT));
    for heap in 0..=4 {
        assert_ne!(outcome(&format!("{text} + nim:{heap}")), 'P', "*{heap}");
    }
}
