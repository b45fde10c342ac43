//! A graph as SVG that needs no script, font or style sheet.

use super::layout::{BOARD_LINE, Frame, Layout, PADDING, ROW_GAP, TEXT_LINE, text_width};
use super::{BEST_COLOUR, Edge, FILLS, Graph, Node};
use plygrid_run::text::escape;

const MARGIN: f64 = 16.0;
const HEADING_HEIGHT: f64 = 76.0;
const LINE_COLOUR: &str = "#8a8a8a";
const ARROW_LENGTH: f64 = 7.0;

fn text((x, y): (f64, f64), attributes: &str, text: &str) -> String {
    format!("<text x=\"{x:.1}\" y=\"{y:.1}\" {attributes}>{}</text>\n", escape(text))
}

fn rectangle((x, y): (f64, f64), (width, height): (f64, f64), fill: &str, is_best: bool) -> String {
    let place = format!("x=\"{x:.1}\" y=\"{y:.1}\" width=\"{width:.1}\" height=\"{height:.1}\"");
    format!("<rect {place} rx=\"4\" fill=\"{fill}\" {}/>\n", stroke(is_best))
}

fn colour(is_best: bool) -> &'static str {
    if is_best { BEST_COLOUR } else { LINE_COLOUR }
}

fn stroke(is_best: bool) -> String {
    format!("stroke=\"{}\" stroke-width=\"{}\"", colour(is_best), if is_best { 2.5 } else { 1.0 })
}

impl Graph {
    /// The graph as a picture, with its title and legend.
    pub fn svg(&self) -> String {
        let layout = self.layout();
        let (heading, heading_width) = self.heading();
        let mut edges = Vec::from_iter(self.edges.iter().zip(&layout.ports));
        // What is drawn later lies on top.
        edges.sort_by_key(|(edge, _)| edge.best);
        let (arrows, names): (String, String) =
            edges.iter().map(|&(edge, &port)| self.edge(&layout, edge, port)).unzip();
        let nodes = String::from_iter(self.nodes.iter().map(|node| self.node(&layout, node)));
        let width = layout.size.0.max(heading_width) + 2.0 * MARGIN;
        let height = layout.size.1 + HEADING_HEIGHT + 2.0 * MARGIN;
        format!(
            "<svg xmlns=\"http://www.w3.org/2000/svg\" width=\"{width:.0}\" height=\"{height:.0}\" \
             viewBox=\"-{MARGIN} -{MARGIN} {width:.0} {height:.0}\" role=\"img\" font-family=\"sans-serif\" \
             font-size=\"11\" fill=\"#222\"><title>{}</title>\n\
             <rect x=\"-{MARGIN}\" y=\"-{MARGIN}\" width=\"100%\" height=\"100%\" fill=\"#fff\"/>\n{heading}\
             <g transform=\"translate(0 {HEADING_HEIGHT})\">\n{arrows}{nodes}{names}</g></svg>\n",
            escape(&self.title)
        )
    }

    /// The title and the legend, and their width.
    fn heading(&self) -> (String, f64) {
        let (mut svg, mut left) = (text((0.0, 12.0), "font-size=\"14\" font-weight=\"bold\"", &self.title), 0.0);
        for (place, key) in self.keys().iter().enumerate() {
            svg += &rectangle((left, 24.0), (20.0, 13.0), FILLS.get(place).unwrap_or(&"none"), place == FILLS.len());
            svg += &text((left + 26.0, 35.0), "", key);
            left += 36.0 + text_width(key);
        }
        let notes = self.notes();
        (svg + &text((0.0, 55.0), "", &notes), left.max(text_width(&notes)).max(1.4 * text_width(&self.title)))
    }

    fn node(&self, layout: &Layout, node: &Node) -> String {
        let (Frame { left, middle, height }, board) = (layout.frames[node.id], self.board(node));
        let touches = |edge: &Edge| edge.best && (edge.from == node.id || edge.to == node.id);
        let is_best = !self.is_line() && self.edges.iter().any(touches);
        let mut svg = format!("<g><title>{}</title>\n", escape(&node.position));
        svg += &rectangle((left, middle - height / 2.0), (layout.node_width, height), node.fill(), is_best);
        let mut baseline = middle - (board.len() as f64 * BOARD_LINE + TEXT_LINE) / 2.0;
        for line in board {
            baseline += BOARD_LINE;
            svg += &text(
                (left + PADDING, baseline),
                "font-family=\"monospace\" font-size=\"10\" xml:space=\"preserve\"",
                line,
            );
        }
        let place = (left + layout.node_width / 2.0, baseline + TEXT_LINE - 3.5);
        svg + &text(place, "text-anchor=\"middle\" font-weight=\"bold\"", &self.caption(node)) + "</g>\n"
    }

    /// A move's arrow, and its name.
    fn edge(&self, layout: &Layout, edge: &Edge, port: f64) -> (String, String) {
        let (from, to, is_back) = (layout.frames[edge.from], layout.frames[edge.to], self.leads_back(edge));
        let (outwards, tip) = if is_back { (1.0, to.left + layout.node_width) } else { (-1.0, to.left) };
        let (bend, base, y) = (tip + outwards * layout.name_width, tip + outwards * ARROW_LENGTH, to.middle + port);
        let start = if is_back && to.left < from.left { from.left } else { from.left + layout.node_width };
        let start_y = from.middle + if is_back { from.height / 2.0 - PADDING / 2.0 } else { 0.0 };
        let route = if self.is_line() && to.left < from.left {
            format!("h{PADDING} V{:.1} H{bend:.1} V{y:.1}", from.middle + (from.height + ROW_GAP) / 2.0)
        } else {
            let turn = if to.left == from.left { bend + 50.0 } else { (start + bend) / 2.0 };
            format!("C{turn:.1} {start_y:.1} {turn:.1} {y:.1} {bend:.1} {y:.1}")
        };
        let arrow = format!(
            "<path d=\"M{start:.1} {start_y:.1} {route} H{base:.1}\" fill=\"none\" {}{}/>\
             <path d=\"M{tip:.1} {y:.1} L{base:.1} {:.1} v7 z\" fill=\"{}\"/>\n",
            stroke(edge.best),
            if is_back { " stroke-dasharray=\"5 3\"" } else { "" },
            y - 3.5,
            colour(edge.best)
        );
        let anchor = if is_back { "text-anchor=\"start\"" } else { "text-anchor=\"end\"" };
        (arrow, text((base + outwards * 3.0, y - 3.5), anchor, &edge.name))
    }
}
