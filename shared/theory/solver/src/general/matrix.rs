//! Zero-sum matrix games.

use microlp::{ComparisonOp, OptimizationDirection, Problem};

/// What the player who picks a row of `payoffs` can make sure of on average, and the chance of each row.
pub(super) fn solve(payoffs: &[Vec<f64>]) -> Result<(f64, Vec<f64>), String> {
    let columns = || (0..payoffs[0].len()).map(|column| payoffs.iter().map(move |row| row[column]));
    let worst = payoffs.iter().map(|row| row.iter().copied().fold(f64::INFINITY, f64::min));
    let (safest, floor) =
        worst.enumerate().fold((0, f64::NEG_INFINITY), |best, row| if row.1 > best.1 { row } else { best });
    let ceiling = columns().map(|column| column.fold(f64::NEG_INFINITY, f64::max)).fold(f64::INFINITY, f64::min);
    if floor >= ceiling {
        return Ok((floor, (0..payoffs.len()).map(|row| f64::from(row == safest)).collect()));
    }
    let mut program = Problem::new(OptimizationDirection::Maximize);
    let value = program.add_var(1.0, (floor, ceiling));
    let chances = Vec::from_iter(payoffs.iter().map(|_| program.add_var(0.0, (0.0, 1.0))));
    program.add_constraint(chances.iter().map(|&chance| (chance, 1.0)), ComparisonOp::Eq, 1.0);
    for column in columns() {
        program.add_constraint(chances.iter().copied().zip(column).chain([(value, -1.0)]), ComparisonOp::Ge, 0.0);
    }
    let solution =
        program.solve().map_err(|error| error.to_string())?.into_solution().map_err(|_| "it was interrupted")?;
    Ok((solution.objective(), chances.iter().map(|&chance| solution.var_value(chance)).collect()))
}

/// The same game for the player who picks a column.
pub(super) fn opposite(payoffs: &[Vec<f64>]) -> Vec<Vec<f64>> {
    (0..payoffs[0].len()).map(|column| payoffs.iter().map(|row| -row[column]).collect()).collect()
}
