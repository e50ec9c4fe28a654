//! Redundancy: choosing a compact set of cases that covers the rest.

use precedent_index::Index;

use super::competence::Survey;
use crate::{Case, Fate, Stretch};

/// How many of the nearest kept cases are searched for a cover and for a rival.
const CANDIDATES: usize = 4;
/// A case that is kept late may become a rival to a cover chosen earlier, so all are gone over
/// again. Few change after the second time.
const SWEEPS: usize = 4;

/// How readily one case is taken to cover another.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) struct Level {
    /// A cover is at most this many times as far away as the nearest case with another solution.
    margin: f32,
    /// A cover is at most this many reaches away.
    radius: f32,
    /// How far past an archived case its cover knows problems. At 1, about as far as it did itself.
    overhang: f32,
}

impl Level {
    /// What is tried without a cap, gentlest first.
    pub const LADDER: [Self; 8] = [
        Self::new(0.02, 2.0),
        Self::new(0.05, 4.0),
        Self::new(0.1, 6.0),
        Self::new(0.2, 8.0),
        Self::new(0.35, 8.0),
        Self::new(0.5, 8.0),
        Self::new(0.7, 8.0),
        Self::new(1.0, 8.0),
    ];
    /// An archived case stays so while the nearest active case solves it.
    pub const RECHECK: Self = Self::new(1.0, 8.0);

    const fn new(margin: f32, radius: f32) -> Self {
        Self {
            margin,
            radius,
            overhang: 1.0,
        }
    }

    /// The same covers, knowing fewer problems. The tightest comes first.
    pub fn tightened(self) -> [Self; 3] {
        [0.1, 0.2, 0.4].map(|overhang| Self { overhang, ..self })
    }

    /// The next bolder level, past the ladder if need be.
    pub fn after(level: Option<Self>) -> Option<Self> {
        let Self { margin, radius, .. } = level.unwrap_or(Self::new(0.0, 0.0));
        let rung = Self::LADDER.into_iter().find(|rung| rung.margin > margin);
        rung.or((margin < 50.0).then(|| Self::new(1.5 * margin, 4.0 * radius)))
    }
}

impl Survey<'_> {
    /// Each member's fate. Without a level, none is archived.
    ///
    /// The most competent cases come first, and each is kept unless one already kept covers it.
    pub fn condense(&self, level: Option<Level>, stays: impl Fn(&Case) -> bool) -> Vec<Fate> {
        let members = &self.members;
        let unpruned = |place: usize| members[place].stale.map_or(Fate::Active, Fate::Quarantined);
        let mut fates: Vec<Fate> = (0..members.len()).map(unpruned).collect();
        let Some(level) = level else { return fates };

        let (kept, mut open): (Vec<usize>, Vec<usize>) = (0..members.len())
            .filter(|&place| members[place].stale.is_none())
            .partition(|&place| stays(members[place].case));
        let merit = |place: usize| members[place].coverage - members[place].liability as f32;
        open.sort_by(|&a, &b| merit(b).total_cmp(&merit(a)));
        let mut kept = self.index(kept.into_iter().map(|place| (place, place as u64)));
        for _ in 0..SWEEPS {
            let before = open.len();
            open.retain(|&place| {
                fates[place] = self.cover(&kept, place, level).unwrap_or(Fate::Active);
                if fates[place] == Fate::Active {
                    let at = &members[place].at;
                    kept.insert(place as u64, at.partition, &at.placed.point);
                    kept.settle();
                }
                fates[place] != Fate::Active
            });
            if open.len() == before {
                break;
            }
        }
        fates
    }

    fn cover(&self, kept: &Index, place: usize, level: Level) -> Option<Fate> {
        let near = self.nearest(kept, place, CANDIDATES);
        let solves = |id: u64| self.solves(id as usize, place, level.margin.max(1.0).into());
        let cover = near.iter().find(|other| solves(other.id))?;
        let rivals = near.iter().filter(|other| !solves(other.id));
        let rival = rivals.fold(self.members[place].rival, |least, rival| {
            least.min(rival.distance)
        });
        if cover.distance >= level.margin * rival {
            return None;
        }
        let (model, member) = (self.retriever.model(), &self.members[cover.id as usize]);
        let apart = (model.space).head_distance(&self.members[place].at.placed, || {
            Some(&member.at.placed.point)
        });
        let strangeness = (cover.distance - apart).max(0.0) / self.reach(place);
        let beyond = strangeness.min(1.0) + strangeness.sqrt();
        let widening = (strangeness - 1.0).max(0.0) + level.overhang * beyond;
        (strangeness <= level.radius).then(|| Fate::Archived {
            cover: member.case.id,
            stretch: Stretch {
                distance: (cover.distance / model.judge.usual / Stretch::UNIT) as u32,
                strangeness: (widening / Stretch::UNIT).ceil() as u32,
            },
        })
    }
}
