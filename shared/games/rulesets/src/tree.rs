//! A game given as its tree, such as `{0,*|-1/2}`. Braces are kept as written; a name is its canonical form.

use plygrid_cgt::{Dyadic, Follower, GameTree, Simple};
use plygrid_game::{Key, Side};

use crate::{Cells, Component, Fault, Kind, LEFT, Position, Reading, Ruleset, fail_if};

/// The largest number, and the most ups.
const MAX_SIZE: i64 = 1_000_000;
/// As many as the largest nimber has, and few enough to number with a move index.
const MAX_OPTIONS: usize = 16_383;

struct Tree {
    tree: GameTree,
    /// A hash of the whole tree, which gives node numbers their meaning.
    board: Key,
    kind: Kind,
}

/// Reads the notation that values are printed in.
pub fn read(text: &str) -> Result<Reading, Fault> {
    let tree = GameTree::parse(text).map_err(|error| Fault::at(&text[error.offset..], error.cause))?;
    let written = tree.write(tree.root()).map_err(|error| Fault::at(text, error.to_string()))?;
    if let Some(large) = leaves(&tree).find(|leaf| size(*leaf) > MAX_SIZE) {
        let cause = format!("{large} is too large; numbers and ups may be at most {MAX_SIZE} in size");
        return Err(Fault::at(text, cause));
    }
    let is_too_wide = tree.nodes().iter().flatten().any(|options| options.len() > MAX_OPTIONS);
    fail_if!(is_too_wide, text, "a player may have at most {MAX_OPTIONS} options");
    let is_impartial = leaves(&tree).all(is_nimber) && tree.nodes().iter().all(has_equal_sides);
    let (kind, root) = (if is_impartial { Kind::Impartial } else { Kind::Partisan }, pack(tree.root()));
    Ok(Reading::of(Tree { tree, board: Key::of_bytes(written.as_bytes()), kind }, root))
}

fn leaves(tree: &GameTree) -> impl Iterator<Item = Simple> {
    tree.nodes().iter().flatten().flatten().copied().chain([tree.root()]).filter_map(Follower::as_simple)
}

fn size(simple: Simple) -> i64 {
    simple.number.max(-simple.number).ceil_in(1).max(simple.ups.abs().into())
}

fn is_nimber(simple: Simple) -> bool {
    simple.number == Dyadic::ZERO && simple.ups == 0
}

fn has_equal_sides(sides: &[Vec<Follower>; 2]) -> bool {
    let [left, right] = sides.each_ref().map(foldhash::HashSet::from_iter);
    left == right
}

/// `extra` is one more than a node's number, or 0 for a simple value, whose parts fill the other fields.
fn pack(follower: Follower) -> Position {
    match follower {
        Follower::Node(node) => Position { extra: node as u64 + 1, ..Position::default() },
        Follower::Simple(Simple { number, ups, star }) => {
            Position { left: number.raw() as Cells, right: ups as Cells, empty: star.into(), extra: 0 }
        }
    }
}

fn unpack(position: &Position) -> Follower {
    match position.extra.checked_sub(1) {
        Some(node) => Follower::Node(node as usize),
        None => Follower::Simple(Simple {
            number: Dyadic::from_raw(position.left as i64),
            ups: position.right as i32,
            star: position.empty as u32,
        }),
    }
}

impl Tree {
    /// An impartial game lists its options in one order for both players.
    fn node_options(&self, node: usize, side: Side) -> &[Follower] {
        &self.tree.nodes()[node][usize::from(side != LEFT && self.kind == Kind::Partisan)]
    }
}

impl Ruleset for Tree {
    fn name(&self) -> String {
        "tree".into()
    }

    fn board(&self) -> String {
        format!("{:016x}{:016x}", self.board.high, self.board.low)
    }

    fn kind(&self) -> Kind {
        self.kind
    }

    fn options(&self, position: &Position, side: Side, options: &mut Vec<Position>) {
        let as_left = |simple: Simple| if side == LEFT { simple } else { -simple };
        match unpack(position) {
            Follower::Node(node) => options.extend(self.node_options(node, side).iter().copied().map(pack)),
            Follower::Simple(simple) => {
                options.extend(as_left(simple).left_options().map(|option| pack(Follower::Simple(as_left(option)))));
            }
        }
    }

    fn write(&self, position: &Position) -> String {
        self.tree.write(unpack(position)).expect("no part is longer than the whole, which has been written")
    }

    /// The value moved to if it is simple, and otherwise `option1`, `option2` and so on.
    fn name_move(&self, before: &Position, after: &Position, side: Side) -> String {
        match (unpack(before), unpack(after)) {
            (Follower::Node(node), after @ Follower::Node(_)) => {
                let earlier = self.node_options(node, side).iter().take_while(|&&option| option != after);
                format!("option{}", earlier.count() + 1)
            }
            _ => self.write(after),
        }
    }

    fn has_option(&self, position: &Position, side: Side) -> bool {
        match unpack(position) {
            Follower::Node(node) => !self.node_options(node, side).is_empty(),
            Follower::Simple(simple) => (if side == LEFT { simple } else { -simple }).left_options().next().is_some(),
        }
    }

    fn components(&self, position: &Position, components: &mut Vec<Component>) {
        if unpack(position) != Follower::Simple(Simple::default()) {
            components.push((*position).into());
        }
    }

    fn simple_value(&self, component: &Position) -> Option<Simple> {
        unpack(component).as_simple()
    }

    fn is_small(&self, _component: &Position) -> bool {
        true
    }

    fn nim_value(&self, component: &Position) -> Option<u32> {
        unpack(component).as_simple().filter(|&simple| is_nimber(simple)).map(|nimber| nimber.star)
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::RIGHT;

    /// Each option as its name and its text.
    fn moves(text: &str, side: Side) -> Vec<String> {
        let (Reading { rules, positions }, mut options) = (read(text).unwrap(), Vec::new());
        rules.options(&positions[0], side, &mut options);
        let describe = |after| format!("{} {}", rules.name_move(&positions[0], after, side), rules.write(after));
        options.iter().map(describe).collect()
    }

    #[test]
    fn braces_are_literal_and_names_are_canonical() {
        assert_eq!(moves("{-1,{*|*},-2,{|}|}", LEFT), ["-1 -1", "option2 {*|*}", "-2 -2", "0 0"]);
        assert_eq!(moves("Tiny(2)", RIGHT), ["option1 {0|-2}"]);
        assert_eq!(moves("-3/4", RIGHT), ["-1/2 -1/2"]);
        assert_eq!(moves("-1000000", RIGHT), ["-999999 -999999"]);
        assert_eq!(moves("v*", RIGHT), ["0 0", "* *"]);
        assert_eq!(moves("vv", LEFT), ["v* v*"]);
        assert_eq!(moves("*10000", RIGHT).len(), 10_000);
        assert!(moves("1 + 1", RIGHT).is_empty());
    }

    #[test]
    fn a_tree_is_impartial_if_every_node_is() {
        for text in ["0", "*7", "{*|{0|0}}", "{*2,{*|*}|{*|*},*2}"] {
            assert_eq!(read(text).unwrap().rules.kind(), Kind::Impartial, "{text}");
        }
        for text in ["1", "^", "{*|*2}", "{1|1}", "{{*|*2}|{*|*2}}"] {
            assert_eq!(read(text).unwrap().rules.kind(), Kind::Partisan, "{text}");
        }
    }

    #[test]
    fn the_board_tells_trees_apart() {
        let board = |text| read(text).unwrap().rules.board();
        assert_eq!(board("{ 1 || 0 | -1 }"), board("{1|{0|-1}}"));
        assert_ne!(board("{1|{0|-2}}"), board("{1|{0|-1}}"));
    }

    #[test]
    fn faults_have_a_column() {
        for (text, column, cause) in
            [("{↑|1/3}", 6, "power of two"), ("{0|", 4, "the end"), ("1000001", 1, "too large")]
        {
            let fault = read(text).err().unwrap();
            assert!(fault.column(text) == column && fault.cause.contains(cause), "{text}: {fault:?}");
        }
    }
}
