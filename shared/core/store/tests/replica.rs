//! A replica in memory and on the disk.

use std::fs;
use std::path::{Path, PathBuf};

use plygrid_game::{Bounds, Key};
use plygrid_search::{Entry, Origin, Table};
use plygrid_store::{Batch, Disk, MIN_DISK_BYTES, Replica, StoreError, frame, frames, offline, seal, unseal};
use proptest::prelude::*;
use proptest::test_runner::RngSeed;

fn entry(number: u64) -> Entry {
    Entry {
        is_selective: false,
        key: Key::of_pair(number, 7),
        depth: 9,
        bounds: Bounds::exactly(number as i32 % 1000),
        best: Some(3),
        work: 12,
    }
}

fn disk(folder: &Path) -> Disk {
    Disk { folder: folder.to_owned(), cap: MIN_DISK_BYTES }
}

fn open(folder: &Path) -> Replica {
    Replica::open(64 << 20, Some(&disk(folder))).unwrap()
}

fn held(replica: &Replica, numbers: std::ops::Range<u64>) -> usize {
    let found = numbers.filter_map(|number| replica.table().get(entry(number).key, 9).map(|held| (number, held)));
    found.inspect(|(number, held)| assert_eq!(*held, entry(*number))).count()
}

fn files(folder: &Path) -> Vec<PathBuf> {
    let paths = fs::read_dir(folder).unwrap().map(|item| item.unwrap().path());
    paths.flat_map(|path| if path.is_dir() { files(&path) } else { vec![path] }).collect()
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..ProptestConfig::default() })]

    #[test]
    fn merging_gives_the_tightest_bounds_in_any_order(gaps in prop::collection::vec((0..50, 0..50), 1..8)) {
        let table = Table::new(4096).unwrap();
        for &(below, above) in gaps.iter().chain(&gaps) {
            table.merge(&Entry { bounds: Bounds { lower: 10 - below, upper: 10 + above }, ..entry(1) }, Origin::Remote).unwrap();
        }
        let tightest = Bounds { lower: 10 - gaps.iter().map(|gap| gap.0).min().unwrap(), upper: 10 + gaps.iter().map(|gap| gap.1).min().unwrap() };
        prop_assert_eq!(table.get(entry(1).key, 9).unwrap().bounds, tightest);
    }

    #[test]
    fn damage_to_one_record_spares_the_others(place in 0usize..120, flip in 1u8..) {
        let mut bytes: Vec<u8> = (0..3u8).flat_map(|number| frame(1, &[number; 16])).collect();
        prop_assert_eq!(bytes.len(), 120);
        bytes[place] ^= flip;
        let whole: Vec<u8> = frames(&bytes, 1).flatten().map(|payload| payload[0]).collect();
        prop_assert_eq!(whole, Vec::from_iter((0..3).filter(|&number| usize::from(number) != place / 40)));
    }
}

#[test]
fn crossed_bounds_are_raised_and_dropped() {
    let table = Table::new(4096).unwrap();
    table.merge(&entry(5), Origin::Local).unwrap();
    assert!(table.merge(&Entry { bounds: Bounds::exactly(6), ..entry(5) }, Origin::Remote).is_err());
    assert_eq!(table.get(entry(5).key, 9), None);
}

#[test]
fn racing_threads_never_read_a_torn_entry() {
    let table = Table::new(128).unwrap();
    std::thread::scope(|scope| {
        for thread in 0..4 {
            let table = &table;
            scope.spawn(move || {
                for number in (0..200_000).map(|round| (round * 7 + thread) % 64) {
                    table.merge(&entry(number), Origin::Local).unwrap();
                    let other = entry((number + 1) % 64);
                    assert!(table.get(other.key, 9).is_none_or(|held| held == other));
                }
            });
        }
    });
}

#[test]
fn a_huge_claimed_length_and_a_later_format_are_errors() {
    assert!(matches!(unseal(&[0xff; 24], 1), Err(StoreError::Damaged(_))));
    assert!(matches!(unseal(&seal(2, b"later"), 1), Err(StoreError::TooNew { found: 2, known: 1 })));
}

#[test]
fn a_replica_starts_warm_and_locks_its_folder() {
    let folder = tempfile::tempdir().unwrap();
    open(folder.path()).absorb(&(0..5000).map(entry).collect());
    let replica = open(folder.path());
    assert_eq!(held(&replica, 0..5000), 5000);
    assert!(matches!(Replica::open(4096, Some(&disk(folder.path()))), Err(StoreError::Locked(_))));
}

#[test]
fn the_disk_keeps_its_cap_and_the_newest_entries() {
    let folder = tempfile::tempdir().unwrap();
    for round in 0..4 {
        let replica = open(folder.path());
        for batch in round * 100..(round + 1) * 100 {
            replica.persist(&(batch * 4000..(batch + 1) * 4000).map(entry).collect());
        }
        drop(replica);
        let size: u64 = files(folder.path()).iter().map(|path| path.metadata().unwrap().len()).sum();
        assert!(size <= MIN_DISK_BYTES, "{size} bytes");
    }
    let replica = open(folder.path());
    assert_eq!(held(&replica, 0..100_000), 0);
    assert!(held(&replica, 1_550_000..1_600_000) > 49_900);
}

#[test]
fn damage_to_any_file_is_noticed_or_harmless() {
    let (mut noticed, mut harmless) = (0, 0);
    for trial in 0..24 {
        let folder = tempfile::tempdir().unwrap();
        open(folder.path()).absorb(&(0..8000).map(entry).collect());
        let mut paths = files(&folder.path().join("store"));
        paths.sort();
        let path = &paths[trial % paths.len()];
        let mut bytes = fs::read(path).unwrap();
        let place = bytes.len().min(200_000) * (trial + 1) / 26;
        if trial % 2 == 0 {
            bytes[place] ^= 0xff;
        } else {
            bytes.truncate(place);
        }
        fs::write(path, bytes).unwrap();

        let replica = open(folder.path());
        if replica.lost_entries() {
            assert!(!files(&folder.path().join("damaged")).is_empty());
            noticed += 1;
        } else {
            assert_eq!(held(&replica, 0..8000), 8000, "silent loss in {}", path.display());
            harmless += 1;
        }
        replica.absorb(&(9000..9100).map(entry).collect());
        drop(replica);
        assert_eq!(held(&open(folder.path()), 9000..9100), 100);
    }
    assert!(noticed > harmless, "{noticed} noticed, {harmless} harmless");
}

#[test]
fn an_export_imports_whole_or_not_at_all() {
    let folder = tempfile::tempdir().unwrap();
    let (source, target, file) = (folder.path().join("a"), folder.path().join("b"), folder.path().join("export"));
    open(&source).absorb(&(0..3000).map(entry).collect::<Batch>());
    assert_eq!(offline::export(&source, &file).unwrap().entries, 3000);
    let bytes = fs::read(&file).unwrap();
    for length in [0, 100, bytes.len() - frame(1, &[]).len()] {
        fs::write(&file, &bytes[..length]).unwrap();
        assert!(matches!(offline::import(&disk(&target), &file), Err(StoreError::Damaged(_))));
        assert!(!target.exists());
    }
    fs::write(&file, bytes).unwrap();
    assert_eq!(offline::import(&disk(&target), &file).unwrap(), 3000);
    assert_eq!(held(&open(&target), 0..3000), 3000);
}

#[test]
fn a_cleared_replica_keeps_its_epoch_and_nothing_else() {
    let folder = tempfile::tempdir().unwrap();
    open(folder.path()).absorb(&(0..5000).map(entry).collect());
    let replica = open(folder.path());
    replica.absorb(&(5000..6000).map(entry).chain([Entry { bounds: Bounds::exactly(6), ..entry(5) }]).collect());
    assert!(replica.contradiction().is_some());
    replica.clear(3);
    assert_eq!((held(&replica, 0..6000), replica.contradiction()), (0, None));
    replica.absorb(&(6000..6100).map(entry).collect());
    drop(replica);
    let replica = open(folder.path());
    assert_eq!((replica.epoch(), held(&replica, 0..6000), held(&replica, 6000..6100)), (3, 0, 100));
}

#[test]
fn entries_that_the_table_has_lost_come_back_from_the_disk_until_it_is_cleared() {
    let folder = tempfile::tempdir().unwrap();
    let replica = Replica::open(4096, None).unwrap();
    replica.attach(&disk(folder.path())).unwrap();
    let comes_back = |number| {
        let found = (0..1000).any(|_| {
            std::thread::sleep(std::time::Duration::from_millis(20));
            replica.retrieve(entry(number).key)
        });
        found && held(&replica, number..number + 1) == 1
    };
    replica.absorb(&(0..5000).map(entry).collect());
    assert!(held(&replica, 0..5000) <= 256);
    // Some were on the disk before it was first asked, and some come later.
    assert!((0..5).all(comes_back));
    replica.absorb(&(5000..10_000).map(entry).collect());
    assert!((5000..5005).all(comes_back));
    replica.clear(1);
    assert!(!replica.retrieve(entry(0).key));
}

#[test]
fn a_solve_keeps_its_first_cheap_entries_and_then_only_costly_ones() {
    let folder = tempfile::tempdir().unwrap();
    let (replica, counted) = (open(folder.path()), Default::default());
    let of_work = |work, numbers: std::ops::Range<u64>| numbers.map(|number| Entry { work, ..entry(number) }).collect();
    replica.persist(&of_work(8, 0..10));
    replica.persist_solved(&of_work(3, 10..20), &counted);
    replica.persist_solved(&of_work(8, 100..90_000), &counted);
    replica.persist_solved(&of_work(8, 20..30), &counted);
    replica.persist_solved(&of_work(12, 30..40), &counted);
    drop(replica);

    let replica = open(folder.path());
    let kept = [0, 10, 100, 20, 30].map(|number| replica.table().get(entry(number).key, 9).is_some());
    assert_eq!(kept, [false, false, true, false, true]);
}
