//! Small slices built as the large ones are, against their whole tables.

use plygrid_files::Shelf;

use super::*;
use crate::allowance::Allowance;
use crate::file::Table;
use crate::{MAX_PIECES_IN_PARTS, summary};

/// Low enough that many games count as long.
const LEAST_LISTED: u8 = 12;

/// Compares a part with its whole table. Returns its positions, and how many of their codes are listed.
fn compare(part: Slice, parcel: Parcel, tables: &Tables) -> (u64, u64) {
    let (table, mut positions, mut listed) = (Table::open(part, parcel).unwrap(), 0, 0);
    for half in part.halves() {
        let combinations = Combinations::of(half);
        let placements = (0..Index::of(half).len()).map(|place| combinations.at(place));
        for placement in placements.filter(|&sets| Position::of_mover(sets).count_pieces() == part.pieces()) {
            let code = table.code(half, placement, &Allowance::default()).unwrap();
            assert_eq!(Ok(code), tables.code(part.variant(), placement), "{} {placement:?}", part.file());
            (positions, listed) = (positions + 1, listed + u64::from(code >= LEAST_LISTED.into()));
        }
    }
    (positions, listed)
}

#[test]
fn parts_with_listed_codes_hold_just_what_the_whole_does() {
    let (variant, shelf) = (Variant::Russian, Box::leak(Box::new(Shelf::new(None))));
    let (tables, mut listed) = (Tables::on(shelf), 0);
    for whole in Slice::tables_of(variant, 4) {
        let parcel = build(whole, &tables, &mut |_| false).unwrap();
        let mut positions: u64 = summary(whole, parcel.contents()).unwrap().iter().map(|half| half.positions).sum();
        shelf.hold(parcel);
        for part in whole.parts() {
            let parcel = solve(variant, part, &tables, LEAST_LISTED, &mut |_| false).unwrap();
            let counts = compare(part, parcel, &tables);
            (positions, listed) = (positions - counts.0, listed + counts.1);
        }
        assert_eq!(positions, 0, "{}", whole.file());
    }
    assert!(listed > 10_000, "{listed}");
}

#[test]
fn the_golden_part_is_read_with_its_listed_codes() {
    let (variant, shelf) = (Variant::Russian, Box::leak(Box::new(Shelf::new(None))));
    let (tables, wholes) = (Tables::on(shelf), Slice::tables_of(variant, 3));
    wholes.iter().for_each(|&whole| shelf.hold(build(whole, &tables, &mut |_| false).unwrap()));
    let name = "endgame-russian-2m0k-1m0k-32-28";
    let part = wholes.into_iter().flat_map(Slice::parts).find(|part| part.file() == name).unwrap();
    let golden = include_bytes!("../../tests/golden/endgame-russian-2m0k-1m0k-32-28.plyg");
    let (_, listed) = compare(part, Parcel::open(name, golden.to_vec()).unwrap(), &tables);
    assert!(listed > 0);
}

#[test]
fn every_move_of_six_pieces_leads_to_an_earlier_table_that_its_part_needs() {
    let mut random = fastrand::Rng::with_seed(1);
    for variant in [Variant::International, Variant::English, Variant::Russian] {
        let (game, all) = (Draughts::of(variant, DrawRules::None), Slice::tables_of(variant, MAX_PIECES_IN_PARTS));
        for (place, &table) in all.iter().enumerate().filter(|(_, table)| table.pieces() == MAX_PIECES_IN_PARTS) {
            let (needs, reachable) = (table.needs(), table.reachable(MAX_PIECES_IN_PARTS));
            assert!(needs.iter().all(|need| all[..place].contains(need) && reachable.contains(need)), "{table:?}");
            assert!(bytes_to_build(table) <= 5 << 28, "{} takes more than 1.25 GiB", table.file());
            // Listing the placements of five pieces of a kind is slow.
            let halves = table.halves().into_iter().filter(|half| half.material.iter().all(|&count| count < 4));
            for half in halves {
                let (combinations, size) = (Combinations::of(half), Index::of(half).len());
                let positions = (0..20).map(|_| Position::of_mover(combinations.at(random.usize(..size))));
                for position in positions.filter(|position| position.count_pieces() == MAX_PIECES_IN_PARTS) {
                    assert_eq!(Slice::holding(variant, &position), half);
                    for legal in game.moves(&position) {
                        let next = Slice::holding(variant, &game.play(&position, legal)).table();
                        assert!(next == table || needs.contains(&next) || next.material[2..] == [0, 0], "{next:?}");
                    }
                }
            }
        }
    }
}
