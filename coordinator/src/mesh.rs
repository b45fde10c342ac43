//! Which workers send entries to which: Bruck's all-gather, without its lock step.
//!
//! The workers stand in a circle. The way from one to another is their distance, written in some radix, and an entry
//! takes a hop for each digit that is not 0, the lowest first. So it reaches every worker once. With a radix as large
//! as the circle, every worker has a link to every other.

/// A core has time for the packets of about this many links in a round.
const RADIX_PER_THREAD: usize = 4;

#[derive(Clone, Copy, Default)]
pub(crate) struct Circle {
    pub(crate) size: usize,
    radix: usize,
}

impl Circle {
    /// For workers that have this many threads in all.
    pub(crate) fn new(size: usize, threads: usize) -> Circle {
        Circle { size, radix: RADIX_PER_THREAD * (threads / size.max(1)).max(1) }
    }

    /// Whether no entry takes more than one hop.
    pub(crate) fn is_direct(self) -> bool {
        self.size <= self.radix + 1
    }

    /// Each link of a worker: how far it goes, and the place value of that digit.
    pub(crate) fn links(self) -> impl Iterator<Item = (usize, usize)> {
        let places = std::iter::successors(Some(1), move |place| Some(place * self.radix));
        let digits = move |place| (1..self.radix).map(move |digit| (digit * place, place));
        places.take_while(move |&place| place < self.size).flat_map(digits).filter(move |link| link.0 < self.size)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// The places that an entry reaches once it has come this far, each with its hops.
    fn reached(circle: Circle, travelled: usize, hops: u32) -> Vec<(usize, u32)> {
        let onward = circle.links().filter(|&(step, below)| travelled < below && travelled + step < circle.size);
        onward.flat_map(|(step, _)| reached(circle, travelled + step, hops + 1)).chain([(travelled, hops)]).collect()
    }

    #[test]
    fn an_entry_reaches_every_worker_once() {
        for (size, threads) in (1..=130).flat_map(|size| [1, 2, 16].map(|threads| (size, threads))) {
            let circle = Circle::new(size, size * threads);
            let mut reached = reached(circle, 0, 0);
            reached.sort_unstable();
            assert!(reached.iter().map(|&(place, _)| place).eq(0..size), "{size} workers of {threads}: {reached:?}");
            assert_eq!(circle.is_direct(), reached.iter().all(|&(_, hops)| hops <= 1));
        }
        assert_eq!(Circle::new(64, 64).links().count(), 9);
    }
}
