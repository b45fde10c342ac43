//! The graphs that have names, such as `petersen` and `K3,3`.

use super::Graph;
use crate::grid::MAX_CELLS;
use crate::text::quote;
use crate::{Fault, Parsed};

impl Graph {
    /// Reads a name. Any other lone word is refused, since its writer hardly meant one vertex.
    pub(super) fn read_name(text: &str) -> Parsed<Option<Graph>> {
        let name = text.to_ascii_lowercase().replace(['_', '{', '}'], "");
        let (letter, sizes) = name.split_at_checked(1).unwrap_or_default();
        let is_size = |size: &str| !size.is_empty() && size.bytes().all(|byte| byte.is_ascii_digit());
        let sizes = Vec::from_iter(sizes.split(','));
        let call = match (name.as_str(), letter, &sizes[..]) {
            ("petersen", ..) => "petersen(5,2)".into(),
            ("triangle", ..) => "cycle(3)".into(),
            ("cube", ..) => "cube(3)".into(),
            ("dodecahedron", ..) => "petersen(10,2)".into(),
            (_, "k", [size]) if is_size(size) => format!("complete({size})"),
            (_, "k", [one, other]) if is_size(one) && is_size(other) => format!("bipartite({one},{other})"),
            (_, "c", [size]) if is_size(size) => format!("cycle({size})"),
            (_, "p", [size]) if is_size(size) => format!("path({size})"),
            (_, "q", [size]) if is_size(size) => format!("cube({size})"),
            _ if text.contains(['-', ',']) || text.contains(char::is_whitespace) => return Ok(None),
            _ => {
                let names = "petersen, K4, K3,3, C5, P4 or Q3";
                let forms = format!("a name such as {names}, a call such as path(7) or graph6(CODE), or @FILE");
                return Err(Fault::at(text, format!("{} is no graph; give {forms}; one vertex is a,", quote(text))));
            }
        };
        let too_large = |_| Fault::at(text, format!("{} is too small, or has over {MAX_CELLS} vertices", quote(text)));
        Graph::read_generator(&call).map_err(too_large)
    }
}
