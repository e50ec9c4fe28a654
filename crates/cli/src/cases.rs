//! Reviewing cases, and overriding what maintenance made of them.

use std::io::{BufWriter, Write, stdout};

use anyhow::Result;
use precedent_proto::case_service_client::CaseServiceClient;
use precedent_proto::{self as pb};
use prost_types::value::Kind;
use prost_types::{Struct, Value};

use crate::args::{Case, CaseState, Target};
use crate::audit::{time, verb};
use crate::connection::connect;
use crate::table::{Table, plain};

pub async fn run(target: &Target, command: Case) -> Result<()> {
    let mut client = CaseServiceClient::new(connect(target).await?);
    let mut out = BufWriter::new(stdout());
    let (id, act) = match command {
        Case::Show { id } => {
            let found = client.get_case(pb::GetCaseRequest { id }).await?;
            show(&mut out, &found.into_inner().case.unwrap_or_default())?;
            return Ok(out.flush()?);
        }
        Case::List { state } => {
            let mut request = pb::ListCasesRequest {
                page_size: 1_000,
                state: pb::CaseState::from(state).into(),
                ..pb::ListCasesRequest::default()
            };
            let mut table = Table::new(["Case", "Solution", "Standing"]);
            loop {
                let page = client.list_cases(request.clone()).await?.into_inner();
                for case in &page.cases {
                    let solution = values(case.solution.as_ref());
                    table.row([&case.id, &solution, &standing(case)])?;
                }
                if page.next_page_token.is_empty() {
                    return Ok(table.flush()?);
                }
                request.page_token = page.next_page_token;
            }
        }
        Case::Pin { id } => (id, pb::Act::Pin.into()),
        Case::Unpin { id } => (id, pb::Act::Unpin.into()),
        Case::Restore { id } => (id, pb::Act::Restore.into()),
    };
    let done = client
        .curate_case(pb::CurateCaseRequest { id, act })
        .await?;
    let case = done.into_inner().case.unwrap_or_default();
    writeln!(out, "case {} is {}", case.id, standing(&case))?;
    Ok(out.flush()?)
}

/// Why a case is set aside, if it is.
pub fn removal(why: pb::Removal, other: &str) -> Option<String> {
    Some(match why {
        pb::Removal::Unspecified => return None,
        pb::Removal::Redundant => format!("redundant: case {other} covers it"),
        pb::Removal::Noise => format!("noise: case {other} and others around it disagree"),
        pb::Removal::Stale => format!("stale: case {other} and other later reports disagree"),
        pb::Removal::Misleading => "misleading: the proposals that cited it were wrong".into(),
    })
}

fn standing(case: &pb::Case) -> String {
    let why = removal(case.removal(), &case.replaced_by).unwrap_or_default();
    match case.state() {
        pb::CaseState::Archived => format!("archived as {why}"),
        pb::CaseState::Quarantined => format!("quarantined as {why}"),
        pb::CaseState::Superseded => format!("superseded by case {}", case.replaced_by),
        pb::CaseState::Retracted => "retracted".into(),
        _ if case.pinned => "active and pinned".into(),
        _ => "active".into(),
    }
}

fn show(out: &mut impl Write, case: &pb::Case) -> Result<()> {
    let problem = case.event.as_ref().and_then(|event| event.problem.as_ref());
    let rejected = if case.rejected { " (rejected)" } else { "" };
    writeln!(out, "case {} is {}", case.id, standing(case))?;
    writeln!(out, "problem\t{}", values(problem))?;
    writeln!(
        out,
        "solution\t{}{rejected}",
        values(case.solution.as_ref())
    )?;
    writeln!(
        out,
        "weight\t{} of its own, {} inherited",
        case.count, case.inherited
    )?;
    writeln!(
        out,
        "remedy\tworked {}, failed {}",
        case.worked, case.failed
    )?;
    writeln!(
        out,
        "reputation\thelped {}, misled {}",
        case.helped, case.misled
    )?;
    for lesson in &case.lessons {
        let what = match lesson.verdict() {
            pb::Verdict::Unspecified => format!("imported it from {}", lesson.source),
            verdict => format!("{} it in feedback {}", verb(verdict), lesson.feedback_id),
        };
        writeln!(
            out,
            "{}\t{} {}",
            time(lesson.at),
            plain(&lesson.evaluator),
            plain(&what)
        )?;
    }
    if let Some(curation) = &case.curation {
        let what = match curation.act() {
            pb::Act::Pin => "pinned",
            pb::Act::Unpin => "unpinned",
            _ => "restored",
        };
        writeln!(
            out,
            "{}\t{} {what} it",
            time(curation.at),
            plain(&curation.by)
        )?;
    }
    Ok(())
}

fn values(object: Option<&Struct>) -> String {
    let fields = object.into_iter().flat_map(|object| &object.fields);
    let pairs = fields.filter_map(|(name, value)| Some(format!("{name}={}", spell(value)?)));
    plain(&pairs.collect::<Vec<_>>().join(", "))
}

/// As in a table's cell, where bars part the items of a list.
fn spell(value: &Value) -> Option<String> {
    Some(match value.kind.as_ref()? {
        Kind::NumberValue(number) => number.to_string(),
        Kind::StringValue(text) => text.clone(),
        Kind::BoolValue(flag) => flag.to_string(),
        Kind::ListValue(list) => Vec::from_iter(list.values.iter().filter_map(spell)).join("|"),
        Kind::NullValue(_) | Kind::StructValue(_) => return None,
    })
}

impl From<CaseState> for pb::CaseState {
    fn from(state: CaseState) -> Self {
        match state {
            CaseState::Active => Self::Active,
            CaseState::Archived => Self::Archived,
            CaseState::Quarantined => Self::Quarantined,
            CaseState::Superseded => Self::Superseded,
            CaseState::Retracted => Self::Retracted,
        }
    }
}
