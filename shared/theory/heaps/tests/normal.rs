//! Nim values, periods, checkpoints and plots.

use plygrid_heaps::{CheckpointError, Code, MAX_HEAPS, NimSequence, Period, SequenceError, nim_values};

use crate::common::{code, random_code};

fn run(code: &Code, heaps: usize) -> NimSequence {
    let mut sequence = NimSequence::new(code);
    assert!(sequence.extend(heaps, u64::MAX).unwrap().finished);
    sequence
}

fn slow_period(values: &[u32], max_take: usize) -> Option<Period> {
    (1..values.len()).find_map(|period| {
        let preperiod = (0..values.len() - period).rfind(|&n| values[n] != values[n + period]).map_or(0, |n| n + 1);
        (2 * preperiod.max(1) + 2 * period + max_take <= values.len()).then_some(Period { period, preperiod })
    })
}

#[test]
fn values_and_periods_match_the_mex_rule() {
    let mut rng = fastrand::Rng::with_seed(1);
    let chosen = ["0.127", "0.16", "0.354", "0.007", "0.0", "4.", "0.60000000000000000000000000000057"].map(code);
    let mut sparse = 0;
    for game in chosen.into_iter().chain((0..150).map(|_| random_code(&mut rng))) {
        let (sequence, slow) = (run(&game, 3000), nim_values(&game, 3000));
        assert!(sequence.values().iter().zip(&slow).all(|(&fast, &slow)| u32::from(fast) == slow), "{game}");
        assert_eq!(sequence.period(), slow_period(&slow, game.max_take()), "{game}");
        sparse += usize::from(sequence.has_sparse_space() && sequence.values().len() == 3000);
    }
    assert!(sparse >= 10, "only {sparse} games used a sparse space");
}

#[test]
fn published_periods_are_proved() {
    for (game, period, preperiod, largest) in
        [("0.77", 12, 71, 8), ("0.127", 4, 46578, 56), ("0.16", 149459, 105351, 23), ("0.56", 144, 326640, 64)]
    {
        let sequence = run(&code(game), 10_000_000);
        assert_eq!((sequence.period(), sequence.largest_value()), (Some(Period { period, preperiod }), largest));
        assert!(sequence.values().len() < 3 * (period + preperiod), "{game} did not stop early");
    }
}

#[test]
fn a_proof_needs_exactly_the_guy_smith_range() {
    for (game, needed) in [("0.77", 2 * 71 + 2 * 12 + 2), ("0.123", 2 * 5 + 2 * 5 + 3)] {
        assert_eq!(run(&code(game), needed - 1).period(), None);
        assert!(run(&code(game), needed).period().is_some());
    }
    assert_eq!(run(&code("0.77"), 0).values().len(), 60);
}

#[test]
fn small_steps_through_checkpoints_change_nothing() {
    let game = code("0.356");
    let (mut sequence, mut steps) = (NimSequence::new(&game), 0);
    while !sequence.extend(14_000, 100_000).unwrap().finished {
        sequence = NimSequence::from_bytes(&game, &sequence.to_bytes()).unwrap();
        steps += 1;
    }
    assert!(steps > 10);
    assert_eq!(sequence.values(), run(&game, 14_000).values());
}

#[test]
fn the_checkpoint_format_is_fixed_and_guarded() {
    let (kayles, golden) = (code("0.77"), include_bytes!("golden/kayles.checkpoint"));
    assert_eq!(run(&kayles, 100).to_bytes(), golden);
    assert_eq!(NimSequence::from_bytes(&kayles, golden).unwrap().values(), run(&kayles, 100).values());
    let error = |game: &Code, bytes: &[u8]| NimSequence::from_bytes(game, bytes).err().unwrap();
    assert_eq!(error(&code("0.07"), golden).to_string(), "the checkpoint is for 0.77, not 0.07");
    for place in 0..golden.len() {
        let mut altered = *golden;
        altered[place] ^= 2;
        match (place, error(&kayles, &altered)) {
            (0..8, CheckpointError::NotACheckpoint) | (8..12, CheckpointError::Version(_)) => {}
            (12.., CheckpointError::Damaged(_)) => {}
            other => panic!("{other:?}"),
        }
        assert!(NimSequence::from_bytes(&kayles, &golden[..place]).is_err());
    }
}

#[test]
fn too_many_heaps_are_refused() {
    let refusal = NimSequence::new(&code("0.6")).extend(MAX_HEAPS + 1, 1);
    assert_eq!(refusal, Err(SequenceError::TooManyHeaps(MAX_HEAPS + 1)));
}

#[test]
fn plots_are_small_and_name_the_period() {
    let svg = run(&code("0.56"), 1_000_000).plot_svg();
    assert!(svg.contains("Nim values of 0.56: period 144 from heap 326640") && svg.len() < 100_000);
    assert!(run(&code("0.0"), 0).plot_svg().contains(r#"d="M0 0.5h60""#));
}
