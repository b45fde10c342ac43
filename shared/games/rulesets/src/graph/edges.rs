//! Edge lists, such as `0-1,1-2,3`. Vertices count in the order in which they first appear.

use super::Graph;
use super::table::lines;
use super::text::trim;
use crate::grid::MAX_CELLS;
use crate::names::place_of_name;
use crate::text::quote;
use crate::{Parsed, fail_if};

impl Graph {
    pub(super) fn read_list(text: &str) -> Parsed<Graph> {
        let items = lines(text).flat_map(|line| line.split(',')).map(trim).filter(|item| !item.is_empty());
        Graph::of_paths(text, &items.map(names_in).collect::<Parsed<Vec<_>>>()?)
    }

    /// Each path is some names from `text`: one for a lone vertex, and two for an edge.
    pub(super) fn of_paths(text: &str, paths: &[Vec<&str>]) -> Parsed<Graph> {
        let (mut graph, mut kept) = (Graph::numbered(0, String::new()), Vec::new());
        graph.neighbours.resize(MAX_CELLS, 0);
        for names in paths {
            let known = graph.names.len();
            let vertices = names.iter().map(|name| place_of_name(&mut graph.names, name, "vertices"));
            let vertices = vertices.collect::<Result<Vec<_>, _>>()?;
            if vertices == [known] {
                kept.push(names[0].to_string());
            }
            for (ends, names) in vertices.windows(2).zip(names.windows(2)) {
                fail_if!(ends[0] == ends[1], names[1], "an edge cannot join {} to itself", names[1]);
                kept.extend(graph.join(ends[0], ends[1]).then(|| names.join("-")));
            }
        }
        fail_if!(graph.names.is_empty(), text, "the graph has no vertices");
        graph.neighbours.truncate(graph.names.len());
        let kept = kept.join(",");
        // It would read back as a grid, or as the name of a graph.
        let is_taken = graph.names.len() == 1 || !matches!(Graph::read_name(&kept), Ok(None));
        graph.text = Some(if is_taken { kept + "," } else { kept });
        Ok(graph)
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
