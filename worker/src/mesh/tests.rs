use plygrid_game::{Bounds, Key};
use plygrid_search::Entry;

use super::*;

const ROUND: Duration = Duration::from_millis(3);

#[derive(Default)]
struct Wires {
    sent: Vec<(u64, Packet)>,
    cut: Option<u64>,
    slow: Option<u64>,
}

impl Links for Wires {
    fn is_up(&mut self, peer: &Peer) -> bool {
        self.cut != Some(peer.id)
    }

    fn send(&mut self, peer: u64, packet: Packet, _: Latency) -> bool {
        self.sent.push((peer, packet));
        self.slow != Some(peer)
    }
}

fn entry(number: u64, work: u8) -> Entry {
    Entry { key: Key::of_pair(number, 0), depth: 3, bounds: Bounds::exactly(7), best: None, work, is_selective: false }
}

fn replica() -> Replica {
    Replica::open(1 << 16, None).unwrap()
}

fn holds(replica: &Replica, number: u64) -> bool {
    replica.table().get(entry(number, 0).key, 3).is_some()
}

/// One of `size` workers, with its links dialled.
fn mesh(place: u32, size: u32, wires: &mut Wires) -> Mesh {
    let peers = (1..size).map(|step| Peer { id: u64::from((place + step) % size), contact: None }).collect();
    let mesh = Mesh::new(1);
    mesh.replan(proto::Mesh { peers, store_epoch: 0 });
    mesh.set_terms(Direct { round_ns: ROUND.as_nanos() as u64, ..Direct::default() });
    mesh.pass_on(Duration::ZERO, wires);
    mesh
}

#[test]
fn every_worker_gets_every_entry_of_the_others_once() {
    for size in 2..=11 {
        let mut wires = Wires::default();
        let workers = Vec::from_iter((0..size).map(|place| (mesh(place, size, &mut wires), replica())));
        for turn in 1..60 {
            for (place, (mesh, _)) in (0..).zip(&workers) {
                if turn <= 5 {
                    assert!(mesh.take_own(&Batch::from_iter([entry(100 * place + u64::from(turn), 5)])));
                }
                mesh.pass_on(turn * ROUND, &mut wires);
            }
            for (peer, packet) in wires.sent.drain(..) {
                let (mesh, replica) = &workers[peer as usize];
                mesh.take_in(packet, replica);
            }
        }
        for (place, (mesh, replica)) in (0..).zip(&workers) {
            assert_eq!(mesh.take_news(Duration::ZERO).0, 5 * u64::from(size - 1));
            for (maker, turn) in (0..size.into()).flat_map(|maker| (1..=5).map(move |turn| (maker, turn))) {
                assert_eq!(holds(replica, 100 * maker + turn), maker != place);
            }
            assert!(mesh.state.lock().log.is_empty());
        }
    }
}

#[test]
fn only_the_link_that_falls_behind_leaves_out_cheap_entries_and_it_recovers() {
    let mut wires = Wires::default();
    let (mesh, mut now) = (mesh(0, 3, &mut wires), Duration::ZERO);
    let mut latest_sizes = |slow, turns| {
        wires.slow = slow;
        for _ in 0..turns {
            now += ROUND;
            mesh.take_own(&Batch::from_iter([entry(1, 4), entry(2, 20)]));
            mesh.pass_on(now, &mut wires);
        }
        let latest = |peer| wires.sent.iter().rfind(|sent| sent.0 == peer).unwrap().1.entries.clone();
        [1, 2].map(|peer| Batch::try_from(latest(peer).unwrap()).unwrap().len())
    };
    assert_eq!(latest_sizes(Some(2), 12), [4, 2]);
    assert_eq!(latest_sizes(None, 200), [4, 4]);
}

#[test]
fn a_cut_link_is_reported_at_once_and_carries_nothing() {
    let mut wires = Wires::default();
    let mesh = mesh(0, 2, &mut wires);
    let is_up = |now| mesh.take_news(now).1.map(|reports| reports.links[0].is_up);
    assert_eq!([is_up(ROUND), is_up(ROUND)], [Some(true), None]);
    assert!(mesh.take_own(&Batch::from_iter([entry(1, 4)])));
    wires.cut = Some(1);
    mesh.pass_on(ROUND, &mut wires);
    assert_eq!((is_up(ROUND), mesh.take_own(&Batch::default()), wires.sent.len()), (Some(false), false, 0));
}

#[test]
fn damaged_entries_and_those_of_another_epoch_are_dropped() {
    let mut wires = Wires::default();
    let (mesh, replica) = (mesh(0, 4, &mut wires), replica());
    for (number, store_epoch, damage) in [(1, 0, 0), (2, 1, 0), (3, 0, 1)] {
        let mut entries = proto::Entries::from(Batch::from_iter([entry(number, 4)]));
        entries.packed[16] ^= damage;
        mesh.take_in(Packet { job: 1, store_epoch, entries: Some(entries) }, &replica);
    }
    assert_eq!([1, 2, 3].map(|number| holds(&replica, number)), [true, false, false]);
}
