//! Strongly connected components, without recursion.

/// The components that the roots reach, each after all that it has an edge to.
pub(crate) fn components<Edges: Iterator<Item = u32>>(
    node_count: usize,
    roots: impl IntoIterator<Item = u32>,
    edges: impl Fn(u32) -> Edges,
) -> Vec<Vec<u32>> {
    const UNSEEN: usize = 0;
    const DONE: usize = usize::MAX;
    // For a node on `open`, the lowest position there, counting from 1, that it is known to reach.
    let mut low = vec![UNSEEN; node_count];
    let (mut open, mut path, mut found) = (Vec::new(), Vec::new(), Vec::new());
    for root in roots {
        let mut entering = Some(root).filter(|&root| low[root as usize] == UNSEEN);
        loop {
            if let Some(node) = entering.take() {
                open.push(node);
                low[node as usize] = open.len();
                path.push((node as usize, open.len(), edges(node).peekable()));
            }
            let Some((node, position, targets)) = path.last_mut() else { break };
            match targets.peek() {
                Some(&target) if low[target as usize] == UNSEEN => entering = Some(target),
                Some(&target) => {
                    low[*node] = low[*node].min(low[target as usize]);
                    targets.next();
                }
                None => {
                    if low[*node] == *position {
                        let component = open.split_off(*position - 1);
                        component.iter().for_each(|&member| low[member as usize] = DONE);
                        found.push(component);
                    }
                    path.pop();
                }
            }
        }
    }
    found
}

/// For each node, the position of its component in the list, or `usize::MAX` if it is in none.
pub(crate) fn membership(node_count: usize, components: &[Vec<u32>]) -> Vec<usize> {
    let mut positions = vec![usize::MAX; node_count];
    for (position, component) in components.iter().enumerate() {
        component.iter().for_each(|&node| positions[node as usize] = position);
    }
    positions
}
