//! Filling an addition table from the moves of the heaps that define its symbols.

use super::table::{Remains, Shape, Table};
use crate::meter::{Meter, Stopped};
use crate::{Genus, Period};

/// The first sum of symbols for which a guess at (p, s) is wrong.
pub(super) struct Overflow {
    pub(super) symbol: usize,
    pub(super) counts: Vec<usize>,
}

/// Fills the table for symbols with these options, each made of earlier symbols, and checks the guesses at (p, s)
/// in `shape`. If they hold, the table has the least that do; if not, it is right only before the overflow.
pub(super) fn tabulate(
    shape: Shape,
    options: &[Vec<Remains>],
    meter: &mut Meter,
) -> Result<(Table, Option<Overflow>), Stopped> {
    let mut overflow = None;
    let mut genera: Vec<Genus> = Vec::with_capacity(shape.len);
    // A move trades a symbol for earlier ones, so it leads to an entry that is already filled.
    for counts in shape.counts_with_rim() {
        let on_rim = (0..counts.len()).filter(|&symbol| counts[symbol] == shape.cycles[symbol].len());
        let on_rim = on_rim.min_by_key(|&symbol| counts[symbol]);
        meter.charge(8)?;
        if on_rim.is_some() && overflow.is_some() {
            continue;
        }
        let mut reached = Vec::new();
        for (symbol, options) in options.iter().enumerate() {
            if let Some(rest) = shape.entry_without(&counts, Some(symbol)) {
                reached.extend(options.iter().map(|&option| (&genera[shape.plus(rest, option)], option.adder)));
            }
        }
        let genus = Genus::from_options(&reached);
        meter.charge((reached.len() + 8) * (genus.settled() + 8))?;
        match on_rim {
            None => genera.push(genus),
            Some(symbol) if genus != genera[shape.entry(&counts)] => overflow = Some(Overflow { symbol, counts }),
            Some(_) => {}
        }
    }
    let table = Table::new(shape, genera);
    Ok((if overflow.is_none() { shrink(table, meter)? } else { table }, overflow))
}

/// The next guess. Nearly all periods divide 2, so longer ones are tried only after several later starts.
pub(super) fn widen(cycle: Period) -> Period {
    let period = match cycle.preperiod {
        0..6 => 2,
        6..10 => 4,
        _ => 12,
    };
    Period { period: cycle.period.max(period), preperiod: cycle.preperiod + 1 }
}

/// The same table with the least (p, s) for each symbol.
fn shrink(table: Table, meter: &mut Meter) -> Result<Table, Stopped> {
    let Table { shape, genera, .. } = &table;
    let mut cycles = Vec::new();
    let mut stride = 1;
    for &cycle in &shape.cycles {
        meter.charge(shape.len * cycle.len())?;
        let alike = |count: usize, period: usize| {
            let later = cycle.reduce((count + period) as u64);
            let mut blocks = genera.chunks(stride * cycle.len());
            blocks.all(|block| block[count * stride..][..stride] == block[later * stride..][..stride])
        };
        let holds = |&period: &usize| (cycle.preperiod..cycle.len()).all(|count| alike(count, period));
        let period = (1..cycle.period).find(holds).unwrap_or(cycle.period);
        let last_exception = (0..cycle.preperiod).rev().find(|&count| !alike(count, period));
        cycles.push(Period { period, preperiod: last_exception.map_or(0, |count| count + 1) });
        stride *= cycle.len();
    }
    let Some(small) = Shape::new(cycles, shape.len - 1) else { return Ok(table) };
    let genera = (0..small.len).map(|entry| genera[shape.entry(&small.counts(entry))].clone()).collect();
    Ok(Table::new(small, genera))
}
