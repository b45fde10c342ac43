//! Counting move sequences, the usual test of a move generator.

use crate::{Depth, Game};

/// The number of move sequences of exactly `depth` plies. Draw rules are ignored, and nothing is hashed.
pub fn perft<G: Game>(game: &G, state: &G::State, depth: Depth) -> u64 {
    #[cfg(target_arch = "x86_64")]
    if is_x86_feature_detected!("popcnt") && is_x86_feature_detected!("bmi1") && is_x86_feature_detected!("bmi2") {
        // SAFETY: the processor has the instructions that this copy was compiled for.
        return unsafe { count_with_bit_instructions(game, state, depth, &mut Vec::new()) };
    }
    count(game, state, depth, &mut Vec::new())
}

/// The same recursion, compiled once for each set of instructions. Counting moves is mostly counting bits.
macro_rules! counter {
    ($(#[$attribute:meta])* $name:ident) => {
        $(#[$attribute])*
        fn $name<G: Game>(game: &G, state: &G::State, depth: Depth, moves: &mut Vec<G::Move>) -> u64 {
            match depth {
                0 => return 1,
                1 => return game.count_moves(state) as u64,
                _ => {}
            }
            let (first, mut leaves) = (moves.len(), 0);
            game.append_moves(state, moves);
            if depth == 2 {
                for &played in &moves[first..] {
                    leaves += game.count_moves(&game.play(state, played)) as u64;
                }
            } else {
                for place in first..moves.len() {
                    leaves += $name(game, &game.play(state, moves[place]), depth - 1, moves);
                }
            }
            moves.truncate(first);
            leaves
        }
    };
}

counter!(count);
counter!(
    #[cfg(target_arch = "x86_64")]
    #[target_feature(enable = "popcnt,bmi1,bmi2")]
    count_with_bit_instructions
);
