//! A graph in Graphviz's language.

use super::{BEST_COLOUR, FILLS, Graph};
use plygrid_svg::printable;

/// Text that stays text between quotes, where Graphviz also expands backslashes and HTML's entities.
fn escape(text: &str) -> String {
    printable(text).replace('\\', "\\\\").replace('"', "\\\"").replace('&', "&amp;")
}

impl Graph {
    /// The graph as DOT.
    pub fn dot(&self) -> String {
        let [first, second, over, best] = self.keys();
        let legend = format!("White fill: {first}. Blue: {second}. Yellow: {over}. Orange: {best}.");
        let heading = [&self.title, &legend, &self.notes()].map(|line| escape(line) + "\\l").concat();
        let mut dot = format!(
            "digraph game {{\n  graph [label=\"{heading}\", labelloc=t, labeljust=l, rankdir=LR, fontname=Helvetica];\n  \
             node [shape=box, style=\"rounded,filled\", fillcolor=\"{}\", fontname=Courier, fontsize=10];\n  \
             edge [fontname=Helvetica, fontsize=10];\n",
            FILLS[0]
        );
        for node in &self.nodes {
            let board = String::from_iter(self.board(node).into_iter().map(|line| escape(line) + "\\l"));
            let (id, caption, fill) = (node.id, escape(&self.caption(node)), node.fill());
            dot += &format!("  n{id} [label=\"{board}{caption}\", fillcolor=\"{fill}\"];\n");
        }
        for edge in &self.edges {
            let style = if edge.best { format!(", color=\"{BEST_COLOUR}\", penwidth=3") } else { String::new() };
            dot += &format!("  n{} -> n{} [label=\"{}\"{style}];\n", edge.from, edge.to, escape(&edge.name));
        }
        dot + "}\n"
    }
}
