//! Edge lists: `0-1,1-2,3`, or a file's pair on each line. Vertices count in the order in which they first appear.

use super::Graph;
use super::text::trim;
use crate::grid::MAX_CELLS;
use crate::names::place_of_name;
use crate::text::quote;
use crate::{Parsed, fail_if};

impl Graph {
    pub(super) fn read_edges(text: &str) -> Parsed<Graph> {
        let (mut graph, mut kept) = (Graph::numbered(0, String::new()), Vec::new());
        graph.neighbours.resize(MAX_CELLS, 0);
        let lines = text.lines().map(trim).filter(|line| !line.starts_with('#'));
        for item in lines.flat_map(|line| line.split(',')).map(trim).filter(|item| !item.is_empty()) {
            let (names, known) = (names_in(item)?, graph.names.len());
            let vertices = names.iter().map(|name| place_of_name(&mut graph.names, name, "vertices"));
            let vertices = vertices.collect::<Result<Vec<_>, _>>()?;
            if vertices == [known] {
                kept.push(item.to_string());
            }
            for (ends, names) in vertices.windows(2).zip(names.windows(2)) {
                fail_if!(ends[0] == ends[1], names[1], "an edge cannot join {} to itself", names[1]);
                kept.extend(graph.join(ends[0], ends[1]).then(|| names.join("-")));
            }
        }
        fail_if!(graph.names.is_empty(), text, "the graph has no vertices");
        graph.neighbours.truncate(graph.names.len());
        let kept = kept.join(",");
        // A lone vertex called `x` would read back as a grid.
        graph.text = Some(if Graph::is_grid(&kept) { kept + "," } else { kept });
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
