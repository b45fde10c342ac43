//! A graph as SVG that needs no script, font or style sheet.

use super::layout::{BOARD_LINE, Frame, Layout, PADDING, ROW_GAP, TEXT_LINE, text_width};
use super::{BEST_COLOUR, Edge, FILLS, Graph, Node};
use plygrid_svg::{Point, Svg};

const MARGIN: f64 = 16.0;
const HEADING_HEIGHT: f64 = 76.0;
const LINE_COLOUR: &str = "#8a8a8a";
const KEY_WIDTH: f64 = 36.0;
const ARROW_LENGTH: f64 = 7.0;
const BOARD_FONT: &str = r#"font-family="monospace" font-size="10" xml:space="preserve""#;

fn rectangle(svg: &mut Svg, corner: Point, size: Point, fill: &str, is_best: bool) {
    svg.rect(corner, size, &format!(r#"rx="4" fill="{fill}" {}"#, stroke(is_best)));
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
        let keys_width: f64 = self.keys().iter().map(|key| KEY_WIDTH + text_width(key)).sum();
        let heading_width = keys_width.max(text_width(&self.notes())).max(1.4 * text_width(&self.title));
        let width = layout.size.0.max(heading_width) + 2.0 * MARGIN;
        let height = layout.size.1 + HEADING_HEIGHT + 2.0 * MARGIN;
        let style = format!(r##"width="{width:.0}" height="{height:.0}" font-size="11" fill="#222""##);
        let mut svg = Svg::document(&self.title, (width, height), &style);
        svg.nest("g", &format!(r#"transform="translate({MARGIN} {MARGIN})""#), |svg| self.heading(svg));
        let mut edges = Vec::from_iter(self.edges.iter().zip(&layout.ports));
        // What is drawn later lies on top.
        edges.sort_by_key(|(edge, _)| edge.best);
        svg.nest("g", &format!(r#"transform="translate({MARGIN} {})""#, MARGIN + HEADING_HEIGHT), |svg| {
            let names =
                Vec::from_iter(edges.iter().map(|&(edge, &port)| (self.arrow(svg, &layout, edge, port), &edge.name)));
            self.nodes.iter().for_each(|node| svg.nest("g", "", |svg| self.node(svg, &layout, node)));
            names.into_iter().for_each(|((place, anchor), name)| svg.text(place, anchor, name));
        });
        svg.finish()
    }

    /// The title and the legend.
    fn heading(&self, svg: &mut Svg) {
        svg.text((0.0, 12.0), r#"font-size="14" font-weight="bold""#, &self.title);
        let mut left = 0.0;
        for (place, key) in self.keys().iter().enumerate() {
            rectangle(svg, (left, 24.0), (20.0, 13.0), FILLS.get(place).unwrap_or(&"none"), place == FILLS.len());
            svg.text((left + 26.0, 35.0), "", key);
            left += KEY_WIDTH + text_width(key);
        }
        svg.text((0.0, 55.0), "", &self.notes());
    }

    fn node(&self, svg: &mut Svg, layout: &Layout, node: &Node) {
        let (Frame { left, middle, height }, board) = (layout.frames[node.id], self.board(node));
        let touches = |edge: &Edge| edge.best && (edge.from == node.id || edge.to == node.id);
        let is_best = !self.is_line() && self.edges.iter().any(touches);
        svg.title(&node.position);
        rectangle(svg, (left, middle - height / 2.0), (layout.node_width, height), node.fill(), is_best);
        let mut baseline = middle - (board.len() as f64 * BOARD_LINE + TEXT_LINE) / 2.0;
        for line in board {
            baseline += BOARD_LINE;
            svg.text((left + PADDING, baseline), BOARD_FONT, line);
        }
        let place = (left + layout.node_width / 2.0, baseline + TEXT_LINE - 3.5);
        svg.text(place, r#"text-anchor="middle" font-weight="bold""#, &self.caption(node));
    }

    /// Draws a move's arrow. Returns where its name goes, and how that is anchored.
    fn arrow(&self, svg: &mut Svg, layout: &Layout, edge: &Edge, port: f64) -> (Point, &'static str) {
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
        let style = format!("{}{}", stroke(edge.best), if is_back { r#" stroke-dasharray="5 3""# } else { "" });
        svg.element("path", &format!(r#"d="M{start:.1} {start_y:.1} {route} H{base:.1}" fill="none" {style}"#));
        let head = [(tip, y), (base, y - 3.5), (base, y + 3.5)];
        svg.shape("polygon", &head, &format!(r#"fill="{}""#, colour(edge.best)));
        ((base + outwards * 3.0, y - 3.5), if is_back { r#"text-anchor="start""# } else { r#"text-anchor="end""# })
    }
}
