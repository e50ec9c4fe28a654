use strum::{EnumCount, EnumIter, IntoStaticStr};

use crate::{State, Suspicion};

/// Why a case leaves the index.
#[derive(Clone, Copy, Debug, PartialEq, Eq, EnumCount, EnumIter, IntoStaticStr)]
#[strum(serialize_all = "snake_case")]
pub enum Removal {
    Redundant,
    Noise,
    Stale,
    Misleading,
}

impl Removal {
    /// `None` unless maintenance has set the case aside.
    pub fn of(state: State) -> Option<Self> {
        match state {
            State::Archived { .. } => Some(Self::Redundant),
            State::Quarantined(Suspicion::Noise { .. }) => Some(Self::Noise),
            State::Quarantined(Suspicion::Stale { .. }) => Some(Self::Stale),
            State::Quarantined(Suspicion::Misleading) => Some(Self::Misleading),
            State::Active | State::Superseded { .. } | State::Retracted => None,
        }
    }
}

/// How many cases a plan moves. A case that only changes its cover is not counted.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Tally {
    removed: [usize; Removal::COUNT],
    /// Cases that return to the index.
    pub restored: usize,
    /// Cases that leave it. Others may go from the archive to quarantine, or back.
    pub deactivated: usize,
}

impl Tally {
    /// From each case's state before and after.
    pub(crate) fn of(changes: impl Iterator<Item = (State, State)>) -> Self {
        let mut tally = Self::default();
        for (before, after) in changes {
            match (Removal::of(before), Removal::of(after)) {
                (before, after) if before == after => {}
                (_, None) => tally.restored += 1,
                (before, Some(why)) => {
                    tally.removed[why as usize] += 1;
                    tally.deactivated += usize::from(before.is_none());
                }
            }
        }
        tally
    }

    /// The sum of two plans that were applied in turn.
    #[must_use]
    pub fn after(self, earlier: Self) -> Self {
        Self {
            removed: std::array::from_fn(|why| self.removed[why] + earlier.removed[why]),
            restored: self.restored + earlier.restored,
            deactivated: self.deactivated + earlier.deactivated,
        }
    }

    pub fn removed(&self, why: Removal) -> usize {
        self.removed[why as usize]
    }
}
