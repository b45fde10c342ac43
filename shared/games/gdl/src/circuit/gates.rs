//! Builds gates, folding constants and sharing what is alike.

use std::ops::Range;

use foldhash::HashMap;

/// Twice a gate's number, plus one if inverted.
pub(super) type Wire = u32;
pub(super) const OFF: Wire = 0;
pub(super) const ON: Wire = 1;

const FACTORING_DEPTH: u32 = 4;

#[derive(Clone, Default)]
pub(super) struct Gate {
    /// An AND if set, else an OR.
    pub(super) needs_all: bool,
    pub(super) inputs: Box<[Wire]>,
}

/// Gate 0 is the constant. The facts follow, then the moves, and then the real gates.
pub(super) struct Gates {
    pub(super) list: Vec<Gate>,
    /// By role: the gates of its moves.
    moves: Vec<Range<u32>>,
    known: HashMap<Box<[Wire]>, Wire>,
}

impl Gates {
    pub(super) fn new(fact_count: usize, moves: &[Range<usize>]) -> Gates {
        let gate = |position: usize| (1 + fact_count + position) as u32;
        let list = vec![Gate::default(); gate(moves.last().map_or(0, |last| last.end)) as usize];
        let moves = moves.iter().map(|own| gate(own.start)..gate(own.end)).collect();
        Gates { list, moves, known: HashMap::default() }
    }

    pub(super) fn push(&mut self, gate: Gate) -> Wire {
        self.list.push(gate);
        2 * (self.list.len() as Wire - 1)
    }

    pub(super) fn all(&mut self, mut wires: Vec<Wire>) -> Wire {
        tidy(&mut wires);
        self.use_one_move_each(&mut wires);
        if wires.first() == Some(&OFF) || wires.windows(2).any(|pair| pair[0] ^ 1 == pair[1]) {
            return OFF;
        }
        match wires[..] {
            [] => ON,
            [only] => only,
            _ => self.known.get(&wires[..]).copied().unwrap_or_else(|| {
                let wire = self.push(Gate { needs_all: true, inputs: wires[..].into() });
                self.known.insert(wires.into(), wire);
                wire
            }),
        }
    }

    fn any(&mut self, wires: impl IntoIterator<Item = Wire>) -> Wire {
        self.all(wires.into_iter().map(|wire| wire ^ 1).collect()) ^ 1
    }

    /// Each role makes exactly one move, so "none of most moves" is "one of the few others".
    fn use_one_move_each(&mut self, wires: &mut Vec<Wire>) {
        for role in 0..self.moves.len() {
            let own = self.moves[role].clone();
            let span =
                wires.partition_point(|wire| wire / 2 < own.start)..wires.partition_point(|wire| wire / 2 < own.end);
            if 2 * span.len() > own.len() && wires[span.clone()].iter().all(|wire| wire % 2 == 1) {
                let excluded: Vec<Wire> = wires.drain(span).collect();
                let others = own.map(|gate| 2 * gate).filter(|wire| excluded.binary_search(&(wire + 1)).is_err());
                wires.push(self.any(others));
                tidy(wires);
            }
        }
    }

    /// An OR of ANDs, with common inputs factored out.
    pub(super) fn any_of_all(&mut self, mut bodies: Vec<Vec<Wire>>) -> Wire {
        bodies.iter_mut().for_each(tidy);
        bodies.retain(|body| body.first() != Some(&OFF));
        bodies.sort_unstable();
        bodies.dedup();
        self.factor(bodies, FACTORING_DEPTH)
    }

    fn factor(&mut self, bodies: Vec<Vec<Wire>>, depth: u32) -> Wire {
        if bodies.len() < 2 || depth == 0 || bodies.iter().any(Vec::is_empty) {
            let branches: Vec<Wire> = bodies.into_iter().map(|body| self.all(body)).collect();
            return self.any(branches);
        }
        let mut uses = HashMap::<Wire, u32>::default();
        bodies.iter().flatten().for_each(|&wire| *uses.entry(wire).or_default() += 1);
        let mut groups = std::collections::BTreeMap::<Wire, Vec<Vec<Wire>>>::new();
        for body in bodies {
            let commonest = body.iter().copied().max_by_key(|wire| uses[wire]).unwrap_or(ON);
            groups.entry(commonest).or_default().push(body);
        }
        let mut branches = Vec::new();
        for (common, mut group) in groups {
            // Two bodies are cheaper as they are.
            if group.len() < 3 {
                branches.extend(group.into_iter().map(|body| self.all(body)));
            } else {
                group.iter_mut().for_each(|body| body.retain(|&wire| wire != common));
                let rest = self.factor(group, depth - 1);
                branches.push(self.all(vec![common, rest]));
            }
        }
        self.any(branches)
    }
}

fn tidy(wires: &mut Vec<Wire>) {
    wires.retain(|&wire| wire != ON);
    wires.sort_unstable();
    wires.dedup();
}
