//! The exact search against plain minimax.

use std::ops::ControlFlow;
use std::sync::Arc;

use plygrid_game::Side;
use plygrid_search::{Alone, Deepening, Problem, Root, Table};

use crate::heap::Heap;

#[test]
fn the_value_is_minimax_with_one_tiny_table_shared_by_every_search() {
    let table = Arc::new(Table::new(4096).unwrap());
    for seed in 0..600 {
        let game = Heap { seed: seed % 7, is_tree: false };
        let start = (1 + seed % 37, Side::First, 0);
        let depth = (seed % 9) as u8;
        let problem: Arc<dyn Problem> = Arc::new(Root::new(game, game, start, 0));
        let mut deepening = Deepening::new(&problem, Some(depth));
        let mut searcher = problem.clone().searcher(table.clone());
        deepening.run(&mut *searcher, &mut Alone::default(), |_, _| ControlFlow::Continue(())).unwrap();
        assert_eq!(deepening.best().unwrap().score, game.minimax(start, depth, 0), "seed {seed}");
    }
}
