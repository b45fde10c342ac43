//! Edge lists, such as `0-1,1-2,3`. Vertices count in the order in which they first appear.

use super::Graph;
use super::file::lines;
use super::text::trim;
use crate::names::place_of_name;
use crate::text::quote;
use crate::{Parsed, fail_if};

impl Graph {
    pub(super) fn read_list(text: &str) -> Parsed<Graph> {
        let mut list = EdgeList::default();
        for item in lines(text).flat_map(|line| line.split(',')).map(trim).filter(|item| !item.is_empty()) {
            list.add(&names_in(item)?)?;
        }
        list.finish(text)
    }
}

/// A graph that is being read.
#[derive(Default)]
pub(super) struct EdgeList {
    graph: Graph,
    /// Each lone vertex and edge that was new, as text.
    kept: Vec<String>,
}

impl EdgeList {
    /// Adds a lone vertex, an edge or a longer path.
    pub(super) fn add(&mut self, names: &[&str]) -> Parsed<()> {
        let EdgeList { graph, kept } = self;
        let known = graph.names.len();
        let vertices = names.iter().map(|name| place_of_name(&mut graph.names, name, "vertices"));
        let vertices = vertices.collect::<Result<Vec<_>, _>>()?;
        graph.neighbours.resize(graph.names.len(), 0);
        if vertices == [known] {
            kept.push(names[0].to_string());
        }
        for (ends, names) in vertices.windows(2).zip(names.windows(2)) {
            fail_if!(ends[0] == ends[1], names[1], "an edge cannot join {} to itself", names[1]);
            kept.extend(graph.join(ends[0], ends[1]).then(|| names.join("-")));
        }
        Ok(())
    }

    /// `text` is the user's.
    pub(super) fn finish(self, text: &str) -> Parsed<Graph> {
        fail_if!(self.graph.names.is_empty(), text, "the graph has no vertices");
        let kept = self.kept.join(",");
        // It would read back as a grid, or as the name of a graph.
        let is_taken = self.graph.names.len() == 1 || !matches!(Graph::read_name(&kept), Ok(None));
        Ok(Graph { text: Some(if is_taken { kept + "," } else { kept }), ..self.graph })
    }
}

/// The vertices of `a`, `a b`, `a-b` or a longer path `a-b-c`.
fn names_in(item: &str) -> Parsed<Vec<&str>> {
    if item.contains('-') {
        return Ok(item.split('-').map(str::trim).collect());
    }
    let names = Vec::from_iter(item.split_whitespace());
    fail_if!(names.len() > 2, names[2], "an edge has two ends and no weight, but {} follows", quote(names[2]));
    Ok(names)
}
