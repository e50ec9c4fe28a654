//! Random operations on the real service, beside a model that is too plain to be wrong.

use std::collections::BTreeMap;

use precedent_proto::audit_service_client::AuditServiceClient;
use precedent_proto::{self as pb};
use precedent_tests::*;
use prost_types::value::Kind;
use rand::seq::IndexedRandom;
use rand::{RngExt, SeedableRng};
use rand_pcg::Pcg64;

const FAULTS: [&str; 3] = ["wear", "leak", "frost"];
const RANKS: [(&str, u32); 3] = [("simulator", 0), ("fitter", 5), ("engineer", 5)];

/// A problem is one temperature.
type Case = (u32, &'static str);

#[derive(Clone, PartialEq)]
enum Source {
    Import(u64),
    Report {
        evaluator: &'static str,
        rank: u32,
        id: String,
        rejects: bool,
    },
}

/// Every lesson that has not been retracted, in order.
#[derive(Clone, Default)]
struct Model(Vec<(Case, Source)>);

impl Model {
    fn import(&mut self, rows: &[Case], position: u64) -> u64 {
        let before = self.0.len();
        for (place, row) in rows.iter().enumerate() {
            let copy = rows[..=place].iter().filter(|other| *other == row).count();
            if self
                .0
                .iter()
                .filter(|(case, source)| case == row && matches!(source, Source::Import(_)))
                .count()
                < copy
            {
                self.0.push((*row, Source::Import(position)));
            }
        }
        (self.0.len() - before) as u64
    }

    /// The count of each case that stands, and whether it is rejected.
    fn standing(&self) -> BTreeMap<Case, (u32, bool)> {
        let mut cases = BTreeMap::<Case, (u32, Option<(u32, usize, bool)>)>::new();
        for (order, (case, source)) in self.0.iter().enumerate() {
            let (count, ruling) = cases.entry(*case).or_default();
            *count += u32::from(!matches!(source, Source::Report { rejects: true, .. }));
            if let Source::Report { rank, rejects, .. } = source {
                *ruling = (*ruling).max(Some((*rank, order, *rejects)));
            }
        }
        let rejected =
            |ruling: Option<(u32, usize, bool)>| ruling.is_some_and(|(.., rejects)| rejects);
        let overruled = |at: u32, ruling| {
            cases
                .iter()
                .any(|(rival, (_, theirs))| rival.0 == at && !rejected(*theirs) && *theirs > ruling)
        };
        let stands = cases
            .iter()
            .filter(|(case, (_, ruling))| rejected(*ruling) || !overruled(case.0, *ruling));
        stands
            .map(|(case, (count, ruling))| (*case, (*count, rejected(*ruling))))
            .collect()
    }
}

/// The same of the service, and how many of those cases are archived.
async fn standing(server: &Server) -> (BTreeMap<Case, (u32, bool)>, usize) {
    let list = async |state: pb::CaseState| {
        let request = pb::ListCasesRequest {
            page_size: 1000,
            state: state.into(),
            ..Default::default()
        };
        server
            .cases()
            .list_cases(request)
            .await
            .unwrap()
            .into_inner()
            .cases
    };
    let (active, archived) = (
        list(pb::CaseState::Active).await,
        list(pb::CaseState::Archived).await,
    );
    let quarantined = list(pb::CaseState::Quarantined).await;
    for cover in &active {
        let covered = archived.iter().filter(|case| case.replaced_by == cover.id);
        assert_eq!(
            cover.inherited,
            covered.map(|case| u64::from(case.count)).sum::<u64>()
        );
    }
    for case in &archived {
        let cover = active
            .iter()
            .find(|cover| cover.id == case.replaced_by)
            .expect("its cover is active");
        assert!(cover.solution == case.solution && !cover.rejected);
    }
    let entry = |case: &pb::Case| {
        let Some(Kind::NumberValue(at)) = case
            .event
            .as_ref()
            .unwrap()
            .problem
            .as_ref()
            .unwrap()
            .fields["temperature"]
            .kind
        else {
            panic!()
        };
        let fault = FAULTS
            .into_iter()
            .find(|fault| *fault == field(&case.solution, "fault"))
            .unwrap();
        ((at as u32, fault), (case.count, case.rejected))
    };
    (
        active
            .iter()
            .chain(&archived)
            .chain(&quarantined)
            .map(entry)
            .collect(),
        archived.len(),
    )
}

async fn run(seed: u64, seen: &mut BTreeMap<&str, usize>) {
    let ranks = RANKS
        .map(|(name, rank)| format!("{name} = {rank}\n"))
        .concat();
    let project = Project::new(&format!(
        "{PUMPS}[maintenance]\nrelearn = false\n[ranks]\n{ranks}"
    ));
    let (mut server, mut random) = (project.serve(&[]), Pcg64::seed_from_u64(seed));
    let (mut model, mut backed_up) = (Model::default(), None);
    for step in 0..70 {
        // Most lessons fit their region, so that there is something to prune.
        let case = |random: &mut Pcg64, odd: f64| {
            let at = random.random_range(0..120u32);
            (
                at,
                if random.random_bool(odd) {
                    *FAULTS.choose(random).unwrap()
                } else {
                    FAULTS[at as usize / 60]
                },
            )
        };
        let mut audit = AuditServiceClient::new(server.channel());
        let operation = *[
            "import", "report", "report", "report", "retract", "prune", "backup", "restore",
            "reopen",
        ]
        .choose(&mut random)
        .unwrap();
        match operation {
            "import" => {
                let rows: Vec<Case> = (0..90).map(|_| case(&mut random, 0.005)).collect();
                let row = |&(at, fault): &Case| {
                    let pb::Feedback {
                        event, solution, ..
                    } = lesson("", reading(at.into(), 1.0), fault);
                    pb::ImportRow {
                        event,
                        solution,
                        outcome: 0,
                    }
                };
                let request = pb::ImportCasesRequest {
                    source: String::new(),
                    rows: rows.iter().map(row).collect(),
                };
                let added = server
                    .cases()
                    .import_cases(tokio_stream::once(request))
                    .await
                    .unwrap()
                    .into_inner()
                    .added;
                let imports = audit
                    .list_imports(pb::ListImportsRequest {})
                    .await
                    .unwrap()
                    .into_inner()
                    .imports;
                assert_eq!(
                    added,
                    model.import(&rows, imports.last().unwrap().journal_position)
                );
            }
            "report" => {
                let (mut about, &(evaluator, rank)) =
                    (case(&mut random, 0.6), RANKS.choose(&mut random).unwrap());
                about.0 -= about.0 % 25;
                let (id, rejects) = (step.to_string(), random.random_bool(0.3));
                let mut report = pb::Feedback {
                    evaluator: evaluator.into(),
                    ..lesson(&id, reading(about.0.into(), 1.0), about.1)
                };
                report.set_verdict(if rejects {
                    pb::Verdict::Reject
                } else {
                    pb::Verdict::Correct
                });
                assert_eq!(
                    server.submit(report.clone()).await.unwrap(),
                    server.submit(report).await.unwrap()
                );
                model.0.push((
                    about,
                    Source::Report {
                        evaluator,
                        rank,
                        id,
                        rejects,
                    },
                ));
            }
            "retract" if !model.0.is_empty() => {
                let reports: Vec<_> = model
                    .0
                    .iter()
                    .filter(|(_, source)| matches!(source, Source::Report { .. }))
                    .collect();
                let chosen = reports
                    .choose(&mut random)
                    .copied()
                    .filter(|_| random.random_bool(0.7));
                let chosen = chosen.or(model.0.choose(&mut random)).unwrap().1.clone();
                let (mut request, before) = (pb::RetractRequest::default(), model.0.len());
                match &chosen {
                    Source::Import(position) => request.import = *position,
                    Source::Report { evaluator, .. } if random.random_bool(0.3) => {
                        request.evaluator = (*evaluator).into();
                        model.0.retain(|(_, source)| !matches!(source, Source::Report { evaluator: by, .. } if by == evaluator));
                    }
                    Source::Report { evaluator, id, .. } => {
                        (request.evaluator, request.feedback_id) = ((*evaluator).into(), id.clone())
                    }
                }
                model.0.retain(|(_, source)| *source != chosen);
                assert_eq!(
                    audit.retract(request).await.unwrap().into_inner().lessons as usize,
                    before - model.0.len()
                );
            }
            "prune" => drop(project.ok(&["maintain"])),
            "backup" => {
                project.ok(&["backup", "backup"]);
                backed_up = Some((model.clone(), project.ok(&["export"])));
            }
            "restore" | "reopen" => {
                let mut exported = project.ok(&["export"]);
                drop(server);
                if let Some(then) = backed_up.clone().filter(|_| operation == "restore") {
                    project.ok(&["restore", "backup", "--replace"]);
                    (model, exported) = then;
                }
                server = project.serve(&[]);
                assert_eq!(project.ok(&["export"]), exported);
            }
            _ => continue,
        }
        let (cases, archived) = standing(&server).await;
        assert_eq!(
            cases,
            model.standing(),
            "seed {seed}, step {step}: {operation}"
        );
        *seen.entry(operation).or_default() += 1;
        *seen.entry("archived").or_default() += archived;
    }
}

#[tokio::test]
async fn the_service_agrees_with_a_plain_model() {
    let mut seen = BTreeMap::new();
    for seed in 0..std::env::var("SEEDS").map_or(3, |seeds| seeds.parse().unwrap()) {
        run(seed, &mut seen).await;
    }
    assert!(
        seen.len() == 8 && seen.values().all(|&times| times > 0),
        "{seen:?}"
    );
}
