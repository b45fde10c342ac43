//! Where the nodes go: a column for each ply, or for a line of play, rows like those of a text.
//!
//! Each move arrives at a port of its own and is named there, so that names never overlap.

use super::{Edge, Graph, Node, Shape};

/// The advance and line height of a board's monospace text, and generous ones for all other text.
const BOARD_CHAR: f64 = 6.1;
pub(super) const BOARD_LINE: f64 = 11.0;
const TEXT_CHAR: f64 = 7.2;
pub(super) const TEXT_LINE: f64 = 16.0;
pub(super) const PADDING: f64 = 6.0;
/// Between the rows of a line of play.
pub(super) const ROW_GAP: f64 = 32.0;
const NODE_GAP: f64 = 8.0;
const STATES_IN_A_ROW: usize = 6;

#[derive(Clone, Copy, Default)]
pub(super) struct Frame {
    pub(super) left: f64,
    pub(super) middle: f64,
    pub(super) height: f64,
}

pub(super) struct Layout {
    /// By node.
    pub(super) frames: Vec<Frame>,
    /// By edge: how far below its node's middle it arrives.
    pub(super) ports: Vec<f64>,
    pub(super) node_width: f64,
    /// The room for a move's name.
    pub(super) name_width: f64,
    pub(super) size: (f64, f64),
}

pub(super) fn text_width(text: &str) -> f64 {
    text.chars().count() as f64 * TEXT_CHAR
}

fn most(lengths: impl Iterator<Item = f64>) -> f64 {
    lengths.fold(0.0, f64::max)
}

impl Graph {
    /// Whether a move leads to a position that was first reached no later than its own. It arrives from the right.
    pub(super) fn leads_back(&self, edge: &Edge) -> bool {
        self.nodes[edge.to].ply <= self.nodes[edge.from].ply
    }

    pub(super) fn layout(&self) -> Layout {
        let mut arrivals = vec![[0.0_f64; 2]; self.nodes.len()];
        let mut ports = Vec::new();
        for edge in &self.edges {
            let count = &mut arrivals[edge.to][usize::from(self.leads_back(edge))];
            ports.push(*count + 0.5);
            *count += 1.0;
        }
        for (port, edge) in ports.iter_mut().zip(&self.edges) {
            // On the right, the middle is kept for the moves that leave.
            *port = (*port + if self.leads_back(edge) { 0.5 } else { -arrivals[edge.to][0] / 2.0 }) * TEXT_LINE;
        }
        let (mut frames, mut node_width) = (Vec::new(), 0.0_f64);
        for (node, [left, right]) in self.nodes.iter().zip(arrivals) {
            let board = self.board(node);
            let board_width = most(board.iter().map(|line| line.chars().count() as f64 * BOARD_CHAR));
            node_width = node_width.max(board_width.max(text_width(&self.caption(node))) + 2.0 * PADDING);
            let ports_height = left.max(2.0 * right + 0.5) * TEXT_LINE;
            let height = ports_height.max(board.len() as f64 * BOARD_LINE + TEXT_LINE + PADDING);
            frames.push(Frame { height, ..Frame::default() });
        }
        let name_width = most(self.edges.iter().map(|edge| text_width(&edge.name))) + 3.0 * PADDING;
        let gap = match self.shape {
            Shape::Tree => self.place_as_tree(&mut frames) + name_width,
            Shape::Merged => self.place_in_stacks(&mut frames) + 2.0 * name_width,
            Shape::Line(_) => place_in_rows(&mut frames) + name_width,
        };
        let (columns, indent) = if self.is_line() { (STATES_IN_A_ROW, name_width) } else { (usize::MAX, 0.0) };
        for (frame, node) in frames.iter_mut().zip(&self.nodes) {
            frame.left = indent + (node.ply % columns) as f64 * (node_width + gap);
        }
        let overhang = if self.shape == Shape::Merged { gap } else { PADDING };
        let width = most(frames.iter().map(|frame| frame.left)) + node_width + overhang;
        let size = (width, most(frames.iter().map(|frame| frame.middle + frame.height / 2.0)));
        Layout { frames, ports, node_width, name_width, size }
    }

    /// Gives each subtree a band of its own, with its root in the middle. Returns the room that the edges need.
    fn place_as_tree(&self, frames: &mut [Frame]) -> f64 {
        let mut below = vec![0.0_f64; frames.len()];
        let band = |frame: Frame, below: f64| below.max(frame.height + NODE_GAP);
        for edge in self.edges.iter().rev() {
            below[edge.from] += band(frames[edge.to], below[edge.to]);
        }
        frames[0].middle = band(frames[0], below[0]) / 2.0;
        for siblings in self.edges.chunk_by(|one, other| one.from == other.from) {
            let mut top = frames[siblings[0].from].middle - below[siblings[0].from] / 2.0;
            for edge in siblings {
                let height = band(frames[edge.to], below[edge.to]);
                frames[edge.to].middle = top + height / 2.0;
                top += height;
            }
        }
        60.0
    }

    /// Spreads each ply's nodes over the height of the fullest. Returns the room that the edges need.
    fn place_in_stacks(&self, frames: &mut [Frame]) -> f64 {
        let plies = Vec::from_iter(self.nodes.chunk_by(|one, other| one.ply == other.ply));
        let stacked = |nodes: &[Node]| nodes.iter().map(|node| frames[node.id].height + NODE_GAP).sum::<f64>();
        let heights = Vec::from_iter(plies.iter().copied().map(stacked));
        let tallest = most(heights.iter().copied());
        for (nodes, height) in plies.into_iter().zip(heights) {
            let (mut top, spare) = (0.0, (tallest - height) / nodes.len() as f64);
            for node in nodes {
                let band = frames[node.id].height + NODE_GAP + spare;
                frames[node.id].middle = top + band / 2.0;
                top += band;
            }
        }
        120.0
    }
}

/// Returns the room that the edges need.
fn place_in_rows(frames: &mut [Frame]) -> f64 {
    let height = most(frames.iter().map(|frame| frame.height));
    for (place, frame) in frames.iter_mut().enumerate() {
        *frame =
            Frame { middle: (place / STATES_IN_A_ROW) as f64 * (height + ROW_GAP) + height / 2.0, height, ..*frame };
    }
    PADDING
}
