//! Least squares, and the bootstrap over positions.

const RESAMPLES: usize = 2000;

fn logarithms(points: &[(f64, f64)]) -> impl Iterator<Item = (f64, f64)> {
    points.iter().map(|(x, y)| (x.ln(), y.ln()))
}

/// The q in y = x^q: the slope of their logarithms, through the origin.
pub(super) fn exponent(points: &[(f64, f64)]) -> f64 {
    logarithms(points).map(|(x, y)| x * y).sum::<f64>() / logarithms(points).map(|(x, _)| x * x).sum::<f64>()
}

/// ln y = intercept + slope · ln x.
pub(super) struct Line {
    pub(super) slope: f64,
    pub(super) intercept: f64,
    /// A line always passes through two points, so they give none.
    pub(super) r_squared: Option<f64>,
}

/// `None` unless the points differ in x.
pub(super) fn power_law(points: &[(f64, f64)]) -> Option<Line> {
    points.iter().find(|point| point.0 != points[0].0)?;
    let mean =
        |term: &dyn Fn(f64, f64) -> f64| logarithms(points).map(|(x, y)| term(x, y)).sum::<f64>() / points.len() as f64;
    let (mean_x, mean_y) = (mean(&|x, _| x), mean(&|_, y| y));
    let slope = mean(&|x, y| (x - mean_x) * (y - mean_y)) / mean(&|x, _| (x - mean_x).powi(2));
    let intercept = mean_y - slope * mean_x;
    let (residual, variance) = (mean(&|x, y| (y - intercept - slope * x).powi(2)), mean(&|_, y| (y - mean_y).powi(2)));
    let r_squared = if variance > f64::EPSILON { 1.0 - residual / variance } else { 1.0 };
    Some(Line { slope, intercept, r_squared: (points.len() > 2).then_some(r_squared) })
}

/// Draws of the positions, with replacement.
pub(super) struct Bootstrap(Vec<Vec<usize>>);

/// Sums a figure that each position has, over one draw.
pub(super) type Sum<'a> = &'a dyn Fn(&[f64]) -> f64;

impl Bootstrap {
    pub(super) fn new(positions: usize) -> Bootstrap {
        let mut random = fastrand::Rng::with_seed(0);
        let mut draw = || Vec::from_iter((0..positions).map(|_| random.usize(..positions)));
        Bootstrap(if positions > 1 { (0..RESAMPLES).map(|_| draw()).collect() } else { Vec::new() })
    }

    /// The 95% percentile interval of a statistic. One position gives none.
    pub(super) fn interval(&self, statistic: impl Fn(Sum) -> f64) -> Option<(f64, f64)> {
        let of_draw = |drawn: &Vec<usize>| statistic(&|figures| drawn.iter().map(|&place| figures[place]).sum());
        let mut samples = Vec::from_iter(self.0.iter().map(of_draw));
        samples.sort_by(f64::total_cmp);
        let whole = statistic(&|figures| figures.iter().sum());
        Some((samples.get(RESAMPLES / 40)?.min(whole), samples.get(RESAMPLES - RESAMPLES / 40)?.max(whole)))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_power_law_is_recovered() {
        let law = |scale: f64| [2.0, 4.0, 8.0, 16.0].map(|cores: f64| (cores, scale * cores.powf(0.8)));
        assert!((exponent(&law(1.0)) - 0.8).abs() < 1e-12);
        let Line { slope, intercept, r_squared } = power_law(&law(0.5)).unwrap();
        assert!((slope - 0.8).abs() + (intercept.exp() - 0.5).abs() + (r_squared.unwrap() - 1.0).abs() < 1e-9);
    }

    #[test]
    fn a_flat_curve_has_no_slope_though_its_exponent_is_negative() {
        let flat = [2.0, 4.0, 8.0, 16.0].map(|cores| (cores, 0.34));
        let line = power_law(&flat).unwrap();
        assert!((exponent(&flat) + 0.52).abs() < 0.005 && line.slope.abs() < 1e-12);
        assert!(power_law(&flat[..1]).is_none() && power_law(&flat[..2]).unwrap().r_squared.is_none());
        assert!(power_law(&[(2.0, 1.0), (4.0, 3.0), (8.0, 1.0)]).unwrap().r_squared.unwrap() < 0.01);
    }

    #[test]
    fn an_interval_needs_two_positions_and_narrows_with_more() {
        let width = |count: usize| {
            let figures = Vec::from_iter((0..count).map(|place| (place % 2) as f64));
            Bootstrap::new(count).interval(|sum| sum(&figures) / count as f64).map(|(low, high)| high - low)
        };
        assert_eq!(width(1), None);
        // A fair coin's mean over 100 throws has a standard error of 0.05.
        assert!((width(100).unwrap() - 0.196).abs() < 0.03);
    }
}
