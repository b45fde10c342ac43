//! Who gives way to whom. There is one room in a process, so the tests take turns.

use std::sync::{Mutex, MutexGuard, PoisonError};

use plygrid_memory::{Claim, Idle, set_room};

const MIB: usize = 1 << 20;

fn room_of_100_mib() -> MutexGuard<'static, ()> {
    static TURN: Mutex<()> = Mutex::new(());
    set_room(100 * MIB);
    TURN.lock().unwrap_or_else(PoisonError::into_inner)
}

fn holding(mut claim: Claim, mib: usize) -> Claim {
    claim.cover(mib * MIB).unwrap();
    claim
}

/// Holds the claim as a search would, until it is recalled.
fn until_recalled(mut claim: Claim) -> std::thread::JoinHandle<()> {
    std::thread::spawn(move || {
        while claim.cover(0).is_ok() {
            std::thread::yield_now();
        }
    })
}

#[test]
fn what_is_idle_goes_first_and_is_made_again() {
    let _turn = room_of_100_mib();
    let (idle, mut cache) = (Idle::default(), holding(Claim::for_cache(), 30));
    idle.with(|| Some(holding(Claim::lasting(), 60)), |_| assert!(!Claim::default().try_cover(50 * MIB)));
    let _job = holding(Claim::default(), 50);
    assert!(idle.with(|| None, |claim| claim.is_none()));
    assert!(cache.cover(30 * MIB).is_ok());
}

#[test]
fn a_cache_gives_way_before_a_larger_job() {
    let _turn = room_of_100_mib();
    let (mut large, cache) = (holding(Claim::default(), 70), until_recalled(holding(Claim::for_cache(), 25)));
    let _small = holding(Claim::default(), 20);
    cache.join().unwrap();
    assert!(large.cover(70 * MIB).is_ok());
    assert!(Claim::for_cache().cover(20 * MIB).is_err());
}

#[test]
fn the_largest_job_is_the_one_to_fail() {
    let _turn = room_of_100_mib();
    let large = until_recalled(holding(Claim::default(), 95));
    let mut small = holding(Claim::default(), 20);
    large.join().unwrap();
    assert!(Claim::default().cover(90 * MIB).unwrap_err().to_string().contains("--memory"));
    assert!(small.cover(20 * MIB).is_ok());
}

#[test]
fn a_reservation_waits_only_for_what_will_end() {
    let _turn = room_of_100_mib();
    let mut first = Claim::reserve(60 * MIB, || false).unwrap();
    assert!(Claim::reserve(60 * MIB, || true).unwrap().is_none());
    assert!(Claim::reserve(101 * MIB, || false).is_err());
    let end_the_first = || {
        first = None;
        false
    };
    assert!(Claim::reserve(60 * MIB, end_the_first).unwrap().is_some());
    let _lasting = holding(Claim::lasting(), 60);
    assert!(Claim::reserve(60 * MIB, || false).is_err());
}
