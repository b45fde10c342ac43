//! Temperatures, means, stops and atomic weights.

use plygrid_cgt::{Dyadic, Simple, Value, Values};

use crate::random;
use crate::random::Parse;

/// The game cooled by a tax, from the definition, except that it never freezes at the top.
fn taxed(values: &mut Values, game: Value, tax: Dyadic) -> Value {
    let sides = [(values.left_options(game).to_vec(), -tax), (values.right_options(game).to_vec(), tax)];
    let [left, right] = sides.map(|(options, shift)| {
        let shift = values.simple(shift.into());
        Vec::from_iter(options.into_iter().map(|option| {
            let option = cooled(values, option, tax);
            values.add(option, shift)
        }))
    });
    values.construct(&left, &right)
}

/// Trusts the temperatures and means of followers, which are checked in their own turn.
fn cooled(values: &mut Values, game: Value, tax: Dyadic) -> Value {
    let mean = values.mean(game);
    if tax > values.temperature(game) { values.simple(mean.into()) } else { taxed(values, game, tax) }
}

#[test]
fn a_game_freezes_to_its_mean_at_its_temperature() {
    let mut hot_games = 0;
    for seed in (0..200).step_by(2) {
        let mut values = Values::default();
        for game in random::values(seed, 50, &mut values) {
            let (mean, temperature) = (values.mean(game), values.temperature(game));
            if temperature < Dyadic::ZERO {
                continue;
            }
            let frozen = taxed(&mut values, game, temperature);
            assert_eq!(values.stops(frozen), (mean, mean));
            assert!(!values.as_simple(frozen).is_some_and(Simple::is_number));

            let thermograph = values.thermograph(game);
            for (side, wall) in [thermograph.left, thermograph.right].into_iter().enumerate() {
                assert_eq!((wall[0].0, wall[wall.len() - 1]), (Dyadic::ZERO, (temperature, mean)));
                for (tax, stop) in wall {
                    let cooler = taxed(&mut values, game, tax);
                    let stops = <[Dyadic; 2]>::from(values.stops(cooler));
                    assert_eq!((stops[side], stops[0] > stops[1]), (stop, tax < temperature));
                }
            }
            hot_games += usize::from(temperature > Dyadic::ZERO);
        }
        assert!(!values.has_overflowed());
    }
    assert!(hot_games > 1000);
}

#[test]
fn means_and_atomic_weights_add() {
    for seed in 0..80 {
        let mut values = Values::default();
        for pair in random::values(seed, 30, &mut values).windows(2) {
            let sum = values.add(pair[0], pair[1]);
            assert_eq!(values.mean(sum), values.mean(pair[0]) + values.mean(pair[1]));
            if seed % 2 == 1 {
                let [first, second] = [pair[0], pair[1]].map(|game| values.atomic_weight(game).unwrap());
                assert_eq!(values.atomic_weight(sum), Some(values.add(first, second)));
            }
        }
    }
}

#[test]
fn known_temperatures_and_means() {
    let mut values = Values::default();
    for (text, temperature, mean) in [
        ("4", "-1", "4"),
        ("-3/2", "-1/2", "-3/2"),
        ("6*", "0", "6"),
        ("Tiny(2)", "0", "0"),
        ("{-1|-2}", "1/2", "-3/2"),
        ("+-{3|2}", "5/2", "0"),
        ("{1|||1/2|-1||-3/2|-3}", "9/8", "-1/8"),
        ("+-{5|{2|-1/4},{1*|0,{1/2|0}}}", "11/4", "0"),
        ("{{-7/8|-5/2,{-1|-3}},{-7/8||-2*|-3},{-1*|-2}|-5}", "7/4", "-13/4"),
    ] {
        let game = values.parse(text).unwrap();
        assert_eq!([values.temperature(game), values.mean(game)].map(|number| number.to_string()), [temperature, mean]);
    }
}

#[test]
fn known_atomic_weights() {
    let mut values = Values::default();
    for (text, weight) in [
        ("*5", "0"),
        ("v3*", "-3"),
        ("^<2>", "0"),
        ("^[3]", "1"),
        ("{0|^[2]}", "2"),
        ("{^^|vv}", "*"),
        ("{^3|v3}", "+-1"),
        ("{^^|v}", "1/2"),
    ] {
        let [game, weight] = [text, weight].map(|text| values.parse(text).unwrap());
        assert_eq!(values.atomic_weight(game), Some(weight), "{text}");
    }
    for text in ["1", "1*", "Tiny(2)", "+-1"] {
        let game = values.parse(text).unwrap();
        assert_eq!(values.atomic_weight(game), None);
    }
}

#[test]
fn numbers_round_outwards() {
    let mut values = Values::default();
    let game = values.parse("{3/8|-3/8}").unwrap();
    let (high, low) = values.stops(game);
    assert_eq!(
        [high.floor_in(4), high.ceil_in(4), low.floor_in(4), low.ceil_in(4), low.ceil_in(8)],
        [1, 2, -2, -1, -3]
    );
}

#[test]
fn passing_a_limit_is_remembered() {
    let mut values = Values::default();
    let game = values.parse("{1/4294967296|0}").unwrap();
    assert!(!values.has_overflowed());
    values.temperature(game);
    assert!(values.has_overflowed());

    let mut values = Values::default();
    values.simple(Dyadic::integer(i64::MIN).into());
    assert!(values.has_overflowed());
}

#[test]
fn a_drawing_puts_left_on_the_left_and_escapes_its_title() {
    let mut values = Values::default();
    for text in ["{3|1}", "0", "^", "+-268435456", "{1/2147483648|0}"] {
        let game = values.parse(text).unwrap();
        let svg = values.thermograph_svg(game, "a <b> & c");
        assert!(svg.contains(">a &lt;b&gt; &amp; c<") && !svg.contains("<b>") && !svg.contains("NaN"));
        let feet = Vec::from_iter(svg.split("points=\"").skip(1).map(|rest| rest.split(',').next().unwrap()));
        let [.., left, right, mast] = feet[..] else { panic!("{svg}") };
        let [left, right, mast] = [left, right, mast].map(|x| x.parse::<f64>().unwrap());
        assert!(left <= mast && mast <= right && (left < right) == (values.temperature(game) > Dyadic::ZERO));
    }
}
