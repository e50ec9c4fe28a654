//! The competence model: which cases each case solves, is solved by, and misleads.
//!
//! A case solves a neighbour that has its solution, if no case with another lies nearer to that
//! neighbour. It misleads a neighbour with another solution to which it is the nearest case.

use std::sync::Arc;

use precedent_index::{Index, Neighbour};

use super::Pass;
use crate::model::Score;
use crate::retrieve::Query;
use crate::{Case, CaseId, FieldKind, Model, Retriever, Suspicion, Value};

/// How many of its nearest cases a case is related to.
const NEIGHBOURS: usize = 16;
/// Deep inside a region, a rival is sought among this many cases only: the search passes over
/// every nearer case, and would otherwise make the survey quadratic.
const LANDMARKS: usize = 256;
/// How many later reports must contradict a case, with none to back it, for it to be stale.
const CONTRADICTIONS: usize = 3;

pub(super) struct Member<'a> {
    pub case: &'a Case,
    pub at: Query,
    /// The cases that it solves, each shared out among all that solve it: its relative coverage.
    pub coverage: f32,
    /// How many cases solve it.
    pub reachability: usize,
    /// How many cases it misleads.
    pub liability: usize,
    /// About how far it is to the nearest case that does not solve it.
    pub rival: f32,
    pub stale: Option<Suspicion>,
}

/// The competence of some cases under one model. Its indexes know a member by its place.
pub(super) struct Survey<'a> {
    pub pass: &'a Pass<'a>,
    /// Places problems, and indexes nothing.
    pub retriever: Retriever,
    pub members: Vec<Member<'a>>,
    /// The members' ids, packed closely for searches that look at them all.
    ids: Vec<CaseId>,
    /// How far two numeric diagnoses may differ and still solve each other.
    tolerance: f64,
}

impl<'a> Survey<'a> {
    /// Takes cases in order of id.
    pub fn new(pass: &'a Pass<'a>, model: Arc<Model>, cases: Vec<&'a Case>) -> Self {
        let schema = pass.snapshot.schema();
        // Differences well below the error of an answer are as good as none.
        let tolerance = match (schema.diagnosis().tolerance, model.score) {
            (0.0, Some(Score::MeanAbsoluteError(error))) => error / 2.0,
            (declared, _) => declared,
        };
        let unindexed = cases.iter().map(|&case| (case, false));
        let retriever = Retriever::over(schema.clone(), model, unindexed);
        let member = |case| {
            (pass.pace)();
            let mut at = retriever.locate(case);
            // Far larger than the point, and only explanations need it.
            at.placed.profile.values = Vec::new();
            Member {
                case,
                at,
                coverage: 0.0,
                reachability: 0,
                liability: 0,
                rival: f32::INFINITY,
                stale: None,
            }
        };
        let mut survey = Self {
            ids: cases.iter().map(|case| case.id).collect(),
            members: cases.into_iter().map(member).collect(),
            pass,
            retriever,
            tolerance,
        };
        survey.relate();
        survey
    }

    fn relate(&mut self) {
        let index = self.index((0..self.members.len()).map(|place| (place, place as u64)));
        let stride = self.members.len().div_ceil(LANDMARKS).max(1);
        let landmarks = (0..self.members.len()).step_by(stride);
        let landmarks = self.index(landmarks.map(|place| (place, place as u64)));
        for place in 0..self.members.len() {
            let mut near = self.nearest(&index, place, NEIGHBOURS + 1);
            near.retain(|other| other.id != place as u64);
            let alike = |other: &&Neighbour| self.solves(other.id as usize, place, 1.0);
            let solvers = near.iter().take_while(alike).count();
            let rival = near.get(solvers).copied().or_else(|| {
                let differs = |id| !self.solves(id as usize, place, 1.0);
                self.search(&landmarks, place, 1, differs).pop()
            });
            self.members[place].rival = rival.map_or(f32::INFINITY, |rival| rival.distance);
            self.members[place].reachability = solvers;
            self.members[place].stale = self.staleness(place, &near);
            for solver in &near[..solvers] {
                self.members[solver.id as usize].coverage += 1.0 / solvers as f32;
            }
            if let (0, Some(misleader)) = (solvers, near.first()) {
                self.members[misleader.id as usize].liability += 1;
            }
        }
    }

    /// A number is never stale: a model that sees drift prefers recent cases instead.
    fn staleness(&self, place: usize, near: &[Neighbour]) -> Option<Suspicion> {
        let (case, diagnosis) = (
            self.members[place].case,
            self.pass.snapshot.schema().diagnosis(),
        );
        let age = |case: &Case| {
            (
                case.evidence().ruling.map(|(_, position)| position.get()),
                case.id,
            )
        };
        let reach = self.reach(place);
        let (mut witnesses, mut rank) = (Vec::<CaseId>::new(), None);
        for neighbour in near {
            let other = self.members[neighbour.id as usize].case;
            let Some((its_rank, _)) = other.evidence().ruling else {
                continue;
            };
            if age(other) < age(case) || other.evidence().warns() {
                continue;
            }
            if other.solution.agrees_on(&case.solution, diagnosis) {
                return None;
            }
            if neighbour.distance <= reach {
                witnesses.push(other.id);
                rank = rank.max(Some(its_rank));
            }
        }
        let stale = witnesses.len() >= CONTRADICTIONS
            && rank >= case.evidence().ruling.map(|(rank, _)| rank)
            && diagnosis.kind != FieldKind::Number
            && self.retriever.model().score.is_some()
            && self.pass.safety.may_quarantine(case);
        stale.then(|| Suspicion::Stale {
            witness: witnesses[0],
        })
    }

    /// Whether one member's solution would do for another, with numbers `leeway` tolerances apart.
    pub fn solves(&self, solver: usize, solved: usize, leeway: f64) -> bool {
        let [a, b] = [solver, solved].map(|place| self.members[place].case);
        let schema = self.pass.snapshot.schema();
        let diagnosis = schema.diagnosis();
        let same = match (a.solution.get(diagnosis), b.solution.get(diagnosis)) {
            (Some(Value::Number(a)), Some(Value::Number(b)))
                if diagnosis.kind == FieldKind::Number =>
            {
                (a - b).abs() <= leeway * self.tolerance
            }
            (a, b) => a == b,
        };
        same && !a.evidence().warns()
            && (schema.remedy()).all(|field| a.solution.agrees_on(&b.solution, field))
    }

    /// How strange a problem may be to this member and still be known.
    pub fn reach(&self, place: usize) -> f32 {
        let solution = &self.members[place].case.solution;
        let diagnosis = solution.get(self.pass.snapshot.schema().diagnosis());
        diagnosis.map_or(0.0, |value| self.retriever.model().judge.reach_of(value))
    }

    /// Indexes the members at these places under these ids.
    pub fn index(&self, members: impl Iterator<Item = (usize, u64)>) -> Index {
        let (mut ids, mut partitions, mut points) = (Vec::new(), Vec::new(), Vec::new());
        for (place, id) in members {
            let at = &self.members[place].at;
            ids.push(id);
            partitions.push(at.partition);
            points.extend_from_slice(&at.placed.point);
        }
        let metric = self.retriever.index().metric().clone();
        Index::build(metric, &ids, &partitions, &points)
    }

    pub fn nearest(&self, index: &Index, place: usize, count: usize) -> Vec<Neighbour> {
        (self.pass.pace)();
        self.search(index, place, count, |_| true)
    }

    fn search(
        &self,
        index: &Index,
        place: usize,
        count: usize,
        keep: impl Fn(u64) -> bool,
    ) -> Vec<Neighbour> {
        let case = |place| self.ids[place as usize];
        (self.retriever).search(index, &self.members[place].at, count, case, keep)
    }
}
