use plygrid_game::{Bounds, Key};
use plygrid_search::Entry;

use super::*;

fn batch(keys: Range<u64>) -> Batch {
    let mut batch = Batch::default();
    for key in keys {
        let bounds = Bounds::exactly(0);
        batch.push(&Entry {
            key: Key { high: key, low: 0 },
            depth: 1,
            bounds,
            best: None,
            work: 0,
            is_selective: false,
        });
    }
    batch
}

fn keys(entries: Entries) -> Vec<u64> {
    Batch::try_from(entries).unwrap().entries().map(|entry| entry.key.high).collect()
}

#[test]
fn each_worker_gets_each_entry_of_the_others_once_and_in_order() {
    let (mut random, mut relay) = (fastrand::Rng::with_seed(1), Relay::default());
    let mut owed: BTreeMap<WorkerId, Vec<u64>> = (0..4).map(|worker| (worker, Vec::new())).collect();
    owed.keys().for_each(|&worker| relay.add_worker(worker));
    let (mut next, mut overflows) = (1, 0);
    for _ in 0..600 {
        let (source, fresh) = (random.bool().then(|| random.u64(0..4)), next..next + random.u64(0..1000));
        next = fresh.end;
        relay.accept(source, &batch(fresh.clone()));
        owed.iter_mut().filter(|(worker, _)| Some(**worker) != source).for_each(|(_, keys)| keys.extend(fresh.clone()));

        let reader = random.u64(0..4);
        assert_eq!(relay.unsent(reader), owed[&reader].len());
        let mut sent = vec![(reader, relay.take_for(reader, false))];
        sent.extend(relay.take_overflow());
        overflows += usize::from(sent.len() > 1);
        for (worker, entries) in sent {
            assert_eq!(keys(entries), owed.insert(worker, Vec::new()).unwrap());
        }
        assert!(relay.log.len() < MAX_LOG_ENTRIES);
    }
    assert!(overflows > 1);
}

#[test]
fn a_newcomer_gets_the_log_and_a_worker_that_left_gets_nothing() {
    let mut relay = Relay::default();
    relay.add_worker(1);
    relay.accept(None, &batch(1..4));
    relay.remove_worker(1);
    relay.add_worker(2);
    assert_eq!((keys(relay.take_for(1, false)), keys(relay.take_for(2, false))), (vec![], vec![1, 2, 3]));
}
