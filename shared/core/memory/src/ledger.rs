//! Who holds how much, and who must give way.

use std::sync::Arc;
use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::Relaxed;

use parking_lot::Mutex;

pub(crate) static LEDGER: Mutex<Ledger> = Mutex::new(Ledger(Vec::new()));

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) enum Kind {
    /// Its job fails without it.
    #[default]
    Growing,
    /// It can be emptied at any time.
    Cache,
    /// All that a task needs, which is never recalled.
    Reserved,
    /// It outlives tasks, and is never recalled.
    Lasting,
}

#[derive(Debug, Default)]
pub(crate) struct Account {
    pub(crate) kind: Kind,
    /// Another claim wants the memory. The holder learns of it when it next covers its size.
    pub(crate) is_recalled: AtomicBool,
}

pub(crate) struct Ledger(Vec<(Arc<Account>, usize)>);

impl Ledger {
    fn others<'a>(&'a self, own: &'a Arc<Account>) -> impl Iterator<Item = &'a (Arc<Account>, usize)> {
        self.0.iter().filter(|(other, _)| !Arc::ptr_eq(other, own))
    }

    pub(crate) fn grant(&mut self, account: &Arc<Account>, bytes: usize) -> bool {
        let total = self.others(account).fold(bytes, |total, (_, held)| total.saturating_add(*held));
        let fits = total <= crate::room();
        if fits {
            self.close(account);
            self.0.push((account.clone(), bytes));
        }
        fits
    }

    pub(crate) fn close(&mut self, account: &Arc<Account>) {
        self.0.retain(|(other, _)| !Arc::ptr_eq(other, account));
    }

    /// Recalls the largest cache, or else the largest job, among those that must give way to a claim for `bytes`.
    pub(crate) fn recall_for(&self, account: &Arc<Account>, bytes: usize) -> Option<Arc<Account>> {
        let gives_way = |(other, held): &&(Arc<Account>, usize)| match (other.kind, account.kind) {
            (Kind::Cache, Kind::Cache) | (Kind::Growing, Kind::Growing | Kind::Lasting) => *held > bytes,
            (kind, _) => kind == Kind::Cache,
        };
        let order = |(other, held): &&(Arc<Account>, usize)| (other.kind == Kind::Cache, *held);
        let (recalled, _) = self.others(account).filter(gives_way).max_by_key(order)?;
        recalled.is_recalled.store(true, Relaxed);
        Some(recalled.clone())
    }

    /// Whether some memory will be free when a task ends.
    pub(crate) fn has_tasks(&self) -> bool {
        self.0.iter().any(|(account, _)| account.kind != Kind::Lasting)
    }
}
