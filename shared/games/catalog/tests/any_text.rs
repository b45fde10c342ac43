//! No text makes the catalog panic, and what it accepts reads back.

use plygrid_catalog::{Setup, load};
use proptest::prelude::*;
use proptest::test_runner::RngSeed;

proptest! {
    #![proptest_config(ProptestConfig { cases: 3000, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..ProptestConfig::default() })]

    #[test]
    fn any_position_and_moves_load_or_explain(
        position in "(draughts:)?[WBé]:W(K?[0-5]?[0-9][,-]){0,5}:B(K?[0-5]?[0-9],){0,4}[. ]?|\\PC{0,12}",
        moves in "([0-5]?[0-9][-x][0-5]?[0-9](x[0-9]{1,2})? ){0,2}|\\PC{0,6}",
    ) {
        match load(&Setup { position: &position, moves: &moves, eval: "material", ..Setup::default() }) {
            Ok(problem) => {
                let again = load(&Setup { position: &problem.position(), eval: "material", ..Setup::default() }).unwrap();
                prop_assert_eq!(again.position(), problem.position());
            }
            Err(error) => prop_assert_eq!(error.to_string().lines().count(), 1),
        }
    }
}
