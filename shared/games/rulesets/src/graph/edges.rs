//! Edge lists: `0-1,1-2,3`, or a file's pair on each line. Vertices count in the order in which they first appear.

use super::Graph;
use super::text::trim;
use crate::Fault;
use crate::grid::MAX_CELLS;
use crate::names::place_of_name;
use crate::text::quote;

impl Graph {
    pub(super) fn read_edges(text: &str) -> Result<Graph, Fault> {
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
                if ends[0] == ends[1] {
                    return Err(Fault::at(names[1], format!("an edge cannot join {} to itself", names[1])));
                }
                kept.extend(graph.join(ends[0], ends[1]).then(|| names.join("-")));
            }
        }
        if graph.names.is_empty() {
            return Err(Fault::at(text, "the graph has no vertices"));
        }
        graph.neighbours.truncate(graph.names.len());
        let kept = kept.join(",");
        // A lone vertex called `x` would read back as a grid.
        graph.text = Some(if Graph::is_grid(&kept) { kept + "," } else { kept });
        Ok(graph)
    }
}

/// The vertices of `a`, `a b`, `a-b` or a longer path `a-b-c`.
fn names_in(item: &str) -> Result<Vec<&str>, Fault> {
    if item.contains('-') {
        return Ok(item.split('-').map(str::trim).collect());
    }
    let names = Vec::from_iter(item.split_whitespace());
    match names.get(2) {
        Some(third) => {
            Err(Fault::at(third, format!("an edge has two ends and no weight, but {} follows", quote(third))))
        }
        None => Ok(names),
    }
}
