//! Which thread does what. A task that waits comes first; the other threads join the teams that want them.

use std::sync::Arc;
use std::time::Duration;

use super::{Action, Assignment, Control, OpenJob, Role, Signal};

/// What a busy thread does.
pub(super) struct Duty {
    job: Arc<OpenJob>,
    pub(super) task: u64,
    role: Role,
    weight: f32,
    /// Whether it has been told to stop.
    is_leaving: bool,
}

impl Duty {
    /// Whether its job is closed. A restarted coordinator uses the ids of such tasks again.
    pub(super) fn is_stale(&self) -> bool {
        self.job.is_closed()
    }

    fn is_mate(&self) -> bool {
        matches!(self.role, Role::Mate(_))
    }

    fn stays_with(&self, task: u64) -> bool {
        self.task == task && self.is_mate() && !self.is_leaving
    }
}

/// A team's numbers. Its weight is 0 while it wants no mates.
#[derive(Clone, Copy)]
struct Headcount {
    leader: usize,
    task: u64,
    weight: f32,
    mates: usize,
}

impl Headcount {
    /// The priority of its `nth` mate, from 1, by the highest averages method of Sainte-Laguë.
    fn priority(self, nth: usize) -> f32 {
        self.weight / (2 * nth + 1) as f32
    }
}

impl Control {
    /// Gives work to the threads that have none, and calls mates away to where they are needed more. A driver calls
    /// this for [`Port::call_mates`](crate::Port::call_mates).
    pub fn assign_threads(&mut self, now: Duration, outbox: &mut Vec<Action>) {
        while let Some(thread) = self.free_thread()
            && let Some(assignment) = self.queue.pop_front()
        {
            self.start(thread, assignment, outbox);
        }
        let mut teams = self.teams();
        while let Some(thread) = self.free_thread()
            && let Some(team) = neediest(&mut teams)
        {
            team.mates += 1;
            self.join(now, thread, team.leader, outbox);
        }

        // The mates that are leaving already will be free soon.
        let leaving = self.threads.iter().flatten().filter(|duty| duty.is_mate() && duty.is_leaving).count();
        for _ in self.queue.len()..leaving {
            neediest(&mut teams).into_iter().for_each(|team| team.mates += 1);
        }
        for _ in leaving..self.queue.len() {
            let Some(team) = best_served(&mut teams) else { break };
            self.dismiss_mate(team, outbox);
        }
        while let Some(need) = neediest(&mut teams).map(|team| team.priority(team.mates + 1))
            && let Some(team) = best_served(&mut teams).filter(|team| team.priority(team.mates) < need)
        {
            self.dismiss_mate(team, outbox);
            neediest(&mut teams).into_iter().for_each(|team| team.mates += 1);
        }
    }

    /// Frees a thread. A leader's mates have nothing left to do either.
    pub(super) fn vacate(&mut self, thread: usize, outbox: &mut Vec<Action>) {
        if let Some(Duty { role: Role::Leader(_), task, .. }) =
            self.threads[thread].take().filter(|duty| !duty.is_stale())
        {
            self.signal(|_, other| other == task, Signal::Stop, outbox);
        }
    }

    /// Tells the threads whose job and task are meant. Mates hear of nothing but a stop.
    pub(super) fn signal(&mut self, is_meant: impl Fn(u64, u64) -> bool, signal: Signal, outbox: &mut Vec<Action>) {
        for (thread, duty) in self.threads.iter_mut().enumerate() {
            let Some(duty) = duty.as_mut().filter(|duty| is_meant(duty.job.id, duty.task)) else { continue };
            if signal == Signal::Stop || !duty.is_mate() {
                duty.is_leaving |= signal == Signal::Stop;
                outbox.push(Action::Signal(thread, signal));
            }
        }
    }

    fn free_thread(&self) -> Option<usize> {
        self.threads.iter().position(Option::is_none)
    }

    fn start(&mut self, thread: usize, assignment: Assignment, outbox: &mut Vec<Action>) {
        let Assignment { job, task, role, .. } = &assignment;
        let (job, role) = (job.clone(), role.clone());
        self.threads[thread] = Some(Duty { job, task: task.id, role, weight: task.team_weight, is_leaving: false });
        outbox.push(Action::Start(thread, assignment));
    }

    fn join(&mut self, now: Duration, thread: usize, leader: usize, outbox: &mut Vec<Action>) {
        let Some(Duty { job, role: Role::Leader(team), .. }) = &self.threads[leader] else { return };
        let (job, (task, _), role) = (job.clone(), team.task(), Role::Mate(team.clone()));
        self.start(thread, Assignment { job, task, arrived: now, split_request: None, role }, outbox);
    }

    fn dismiss_mate(&mut self, team: &mut Headcount, outbox: &mut Vec<Action>) {
        team.mates -= 1;
        let mut duties =
            self.threads.iter_mut().enumerate().filter_map(|(thread, duty)| Some((thread, duty.as_mut()?)));
        if let Some((thread, duty)) = duties.rfind(|(_, duty)| duty.stays_with(team.task)) {
            duty.is_leaving = true;
            outbox.push(Action::Signal(thread, Signal::Stop));
        }
    }

    fn teams(&self) -> Vec<Headcount> {
        let count = |(leader, duty): (usize, &Option<Duty>)| match duty {
            &Some(Duty { role: Role::Leader(ref team), task, weight, is_leaving: false, .. }) => {
                let mates = self.threads.iter().flatten().filter(|duty| duty.stays_with(task)).count();
                Some(Headcount { leader, task, weight: if team.wants_mates() { weight } else { 0.0 }, mates })
            }
            _ => None,
        };
        self.threads.iter().enumerate().filter_map(count).collect()
    }
}

/// The team with the best claim to one more mate.
fn neediest(teams: &mut [Headcount]) -> Option<&mut Headcount> {
    let wanting = teams.iter_mut().filter(|team| team.weight > 0.0);
    wanting.max_by(|one, other| one.priority(one.mates + 1).total_cmp(&other.priority(other.mates + 1)))
}

/// The team with the worst claim to its last mate.
fn best_served(teams: &mut [Headcount]) -> Option<&mut Headcount> {
    let served = teams.iter_mut().filter(|team| team.mates > 0);
    served.min_by(|one, other| one.priority(one.mates).total_cmp(&other.priority(other.mates)))
}
