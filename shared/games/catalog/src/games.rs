//! The list of games.

use plygrid_rulesets::colouring::Rule;
use plygrid_rulesets::hex::Form;
use plygrid_rulesets::pushpush::Variant;
use plygrid_rulesets::{self as rules, Fault, Reading};

/// One game, as `plygrid games` lists it.
#[derive(Clone, Copy)]
pub struct Listing {
    /// The name before the colon. One that ends in `/CODE` or `/GAME` takes any text after its slash.
    pub name: &'static str,
    /// Board, general, impartial, partisan, connection, scoring or loopy; or added, for a program's own.
    pub family: &'static str,
    /// The text after the colon.
    pub syntax: &'static str,
    /// A position that is solved at once.
    pub example: &'static str,
    pub(crate) way: Way,
}

/// How a game's positions are read.
#[derive(Clone, Copy)]
pub(crate) enum Way {
    /// By a module of its own.
    Board,
    Ruleset(Reader),
    AddedGame(&'static crate::added::Load),
}

impl Listing {
    /// The name before the slash, if any text may follow that.
    pub(crate) fn open_name(&self) -> Option<&'static str> {
        self.name.strip_suffix("/CODE").or(self.name.strip_suffix("/GAME"))
    }
}

/// Every game: those that are built in, and then those that were registered.
pub fn games() -> impl Iterator<Item = Listing> {
    BOARD_GAMES.iter().chain(COMBINATORIAL_GAMES).copied().chain(crate::added::all())
}

/// Takes the text after the name's slash, and that after the colon.
type Reader = &'static (dyn Fn(&str, &str) -> Result<Reading, Fault> + Sync);

const fn row(
    name: &'static str,
    family: &'static str,
    syntax: &'static str,
    example: &'static str,
    read: Reader,
) -> Listing {
    Listing { name, family, syntax, example, way: Way::Ruleset(read) }
}

const fn board(name: &'static str, family: &'static str, syntax: &'static str, example: &'static str) -> Listing {
    Listing { name, family, syntax, example, way: Way::Board }
}

const BOARD_GAMES: &[Listing] = &[
    board("draughts", "board", "start, or a FEN", "draughts:W:W31,33,37:B19,26"),
    board("draughts/english", "board", "start, or a FEN of squares 1 to 32", "draughts/english:B:W18,27:B14"),
    board("draughts/russian", "board", "start, or a FEN of squares a1 to h8", "draughts/russian:W:Wb6:Bc7,f6"),
    board("draughts/brazilian", "board", "start, or a FEN of squares a1 to h8", "draughts/brazilian:W:Wc3:Bd4,d6"),
    board("chess", "board", "start, or a FEN", "chess:kbK5/pp6/1P6/8/8/8/8/R7 w - - 0 1"),
    board(
        "synthetic",
        "board",
        "any of branching=8,ordering=0.9,transpositions=0,cost=0,height=100,seed=1",
        "synthetic:branching=4,height=7",
    ),
    board("gdl", "general", "a file of rules, in KIF or Prolog syntax", "gdl:examples/gdl/quarry.kif"),
];

const FREE_CELLS: &str = "RxC, or rows of .# joined by |";
const GRID: &str = "RxC, or rows of .XO# joined by |";
const GRAPH: &str = "a grid, edges 0-1,1-2, @FILE, a name such as petersen or K4, or a call such as path(N), \
                     graph6(CODE) or random(N,CHANCE,SEED); then ;X=0,2;O=3;#=4";
const HEAPS: &str = "heaps joined by commas";
const TRIANGLE: &str = "the side, or rows of .XO# that grow by one, joined by |";
const DISC: &str = "rows of .# joined by |, with a disc D and a goal G";

/// Every combinatorial game that is built in.
#[rustfmt::skip]
pub const COMBINATORIAL_GAMES: &[Listing] = &[
    row("nim", "impartial", HEAPS, "nim:3,4,5", &|_, text| rules::nim::read(text)),
    row("wythoff", "impartial", "two heaps", "wythoff:10,6", &|_, text| rules::wythoff::read(text)),
    row("octal/CODE", "impartial", HEAPS, "octal/0.137:9", &rules::octal::read),
    row("kayles", "impartial", HEAPS, "kayles:1,4", &|_, text| rules::octal::read_kayles(text)),
    row("nodekayles", "impartial", GRAPH, "nodekayles:cycle(9)", &|_, text| rules::nodekayles::read(text)),
    row("poset", "impartial", "chains a<b<c joined by commas; then ;#=c", "poset:a<b,a<c,d",
        &|_, text| rules::poset::read(text)),
    row("chomp", "impartial", "RxC, or row lengths 4,2,2", "chomp:3x4", &|_, text| rules::chomp::read(text)),
    row("rule60", "impartial", "tokens,matches,previous", "rule60:4,2,3", &|_, text| rules::rule60::read(text)),
    row("rule110", "impartial", "tokens from the bottom as 1 and 0,matches,previous", "rule110:1011001,4,2",
        &|_, text| rules::rule110::read(text)),
    row("atropos", "impartial", "the empty triangle's side, or rows of .RGB that grow by one; then ;last=b3",
        "atropos:2", &|_, text| rules::atropos::read(text)),
    row("cram", "impartial", FREE_CELLS, "cram:3x4", &|_, text| rules::cram::read(text)),
    row("impartial/GAME", "impartial", "as for that partisan game", "impartial/clobber:2x3",
        &crate::sums::read_impartial),
    row("domineering", "partisan", FREE_CELLS, "domineering:4x4", &|_, text| rules::domineering::read(text)),
    row("clobber", "partisan", GRID, "clobber:3x3", &|_, text| rules::clobber::read(text)),
    row("clobbineering", "partisan", GRID, "clobbineering:2x4", &|_, text| rules::clobbineering::read(text)),
    row("konane", "partisan", GRID, "konane:XOXO|O..X|XOXO", &|_, text| rules::konane::read(text)),
    row("col", "partisan", GRAPH, "col:cycle(5);X=0", &|_, text| rules::colouring::read(Rule::Col, text)),
    row("snort", "partisan", GRAPH, "snort:2x3", &|_, text| rules::colouring::read(Rule::Snort, text)),
    row("fjords", "partisan", "tiles(TILES,FARMS,SEED), or a graph as for col", "fjords:X..|...|..O",
        &|_, text| rules::fjords::read(text)),
    row("nogo", "partisan", GRID, "nogo:2x3", &|_, text| rules::nogo::read("nogo", text)),
    row("graphnogo", "partisan", GRAPH, "graphnogo:0-1,1-2,2-0,2-3,3-4",
        &|_, text| rules::nogo::read("graphnogo", text)),
    row("madrooks", "partisan", GRID, "madrooks:X..|.O.|..O", &|_, text| rules::madrooks::read(text)),
    row("amazons", "partisan", GRID, "amazons:X..|..O", &|_, text| rules::amazons::read(text)),
    row("toads", "partisan", "rows of .XO# joined by |", "toads:XX..OO", &|_, text| rules::toads::read(text)),
    row("tree", "partisan", "{LEFT,..|RIGHT,..} or a value such as 1/2, ^*, *3, +-1 or Tiny(2)", "tree:{0,*|-1/2}",
        &|_, text| rules::tree::read(text)),
    row("hex", "connection", GRID, "hex:3x3", &|_, text| rules::hex::read(Form::AllSmall, text)),
    row("hex/non-all-small", "connection", GRID, "hex/non-all-small:2x2",
        &|_, text| rules::hex::read(Form::NonAllSmall, text)),
    row("y", "connection", TRIANGLE, "y:3", &|_, text| rules::hex::read_y(Form::AllSmall, text)),
    row("y/non-all-small", "connection", TRIANGLE, "y/non-all-small:.|X.|..O",
        &|_, text| rules::hex::read_y(Form::NonAllSmall, text)),
    row("adjex", "connection", "RxC, or rows of .XO# joined by |; then ;lastX=a1;lastO=b2", "adjex:2x3",
        &|_, text| rules::adjex::read(text)),
    row("whex", "connection", "a Hex board, or any graph and ;source=0;sink=5; then ;last=b3", "whex:3x3",
        &|_, text| rules::whex::read(text)),
    row("twixt", "connection", "RxC up to 8x8, or rows of .XO# joined by |; then ;links=a2-c3",
        "twixt:#..#|X...|....|#..#", &|_, text| rules::twixt::read(text)),
    row("oddscoring", "scoring", "the marker's cell, from 1 at the left end; then ;X=3;O=2", "oddscoring:14",
        &|_, text| rules::oddscoring::read(text)),
    row("flume", "scoring", GRID, "flume:2x3", &|_, text| rules::flume::read(text)),
    row("fish", "scoring", "RxC, or rows of 123# joined by |; then ;X=a1,b2;O=c3;place=1,1;score=0,0",
        "fish:121|312;place=1", &|_, text| rules::fish::read(text)),
    row("3-6-9", "scoring", "RxC up to 9x9, or rows of .X# joined by |; then ;score=2", "3-6-9:X..|.X.|X..",
        &|_, text| rules::threesixnine::read(text)),
    row("candynim", "scoring", "heaps joined by commas; then ;score=2", "candynim:1,4,5",
        &|_, text| rules::candynim::read(text)),
    row("connectscore", "scoring", "RxC of rooks, or rows such as R1N2|.K3; then ;lines=a1-top;score=2;fire=yes",
        "connectscore:R2K3;lines=a1-top", &|_, text| rules::connectscore::read(text)),
    row("pushpush/solo", "scoring", DISC, "pushpush/solo:D..#|....|#.G#",
        &|_, text| rules::pushpush::read_solo(text)),
    row("pushpush/impartial", "loopy", DISC, "pushpush/impartial:D..#|....|#.G#",
        &|_, text| rules::pushpush::read(Variant::Impartial, text)),
    row("pushpush/balanced", "loopy", "rows of .# joined by |, with a disc D and goals X and O",
        "pushpush/balanced:D..|.#X|O.#", &|_, text| rules::pushpush::read(Variant::Balanced, text)),
    row("pushpush/roles", "loopy", DISC, "pushpush/roles:D..|...|..G",
        &|_, text| rules::pushpush::read(Variant::Roles, text)),
];
