use std::sync::Arc;

use futures::{StreamExt, stream};
use precedent_core::maintain::Removal;
use precedent_core::{Act, Case, CaseId, Fate, Model, Position, Row, Snapshot};
use precedent_formats::protobuf::{self, BadField};
use precedent_proto::case_service_server::CaseService;
use precedent_proto::{self as pb};
use prost::Message;
use tonic::{Request, Response, Streaming};

use super::search::Search;
use super::{Api, Replies, Reply, page_size};
use crate::access::Caller;
use crate::error::Error;
use crate::node::{Maintained, View};
use crate::work::Urgency;

/// Keeps a page within the 4 MiB that gRPC clients accept by default.
const PAGE_BYTES: usize = 2 << 20;
const MOST_MOVES: u32 = 10_000;

#[tonic::async_trait]
impl CaseService for Api {
    async fn get_case(&self, request: Request<pb::GetCaseRequest>) -> Reply<pb::GetCaseResponse> {
        let snapshot = &self.node.view().snapshot;
        let case = snapshot.case(case_id("id", &request.get_ref().id)?);
        let case = case.ok_or(Error::NotFound("no case has that id"))?;
        Ok(Response::new(pb::GetCaseResponse {
            case: Some(protobuf::case(snapshot, case)),
        }))
    }

    async fn list_cases(
        &self,
        request: Request<pb::ListCasesRequest>,
    ) -> Reply<pb::ListCasesResponse> {
        let listed = self
            .survey(move |_, snapshot| list(snapshot, request.get_ref()))
            .await?;
        Ok(Response::new(listed.into_inner()?))
    }

    type ExportCasesStream = Replies<pb::ExportCasesResponse>;

    async fn export_cases(
        &self,
        _: Request<pb::ExportCasesRequest>,
    ) -> Reply<Self::ExportCasesStream> {
        let snapshot = self.node.view().snapshot.clone();
        let count = snapshot.cases().len() as u64;
        let cases = (0..count).filter_map(move |id| {
            let case = snapshot.case(CaseId(id)).filter(|case| case.is_active())?;
            let case = Some(protobuf::case(&snapshot, case));
            Some(Ok(pb::ExportCasesResponse { case }))
        });
        self.streams.open(stream::iter(cases).boxed())
    }

    async fn import_cases(
        &self,
        request: Request<Streaming<pb::ImportCasesRequest>>,
    ) -> Reply<pb::ImportCasesResponse> {
        let (caller, _permit) = (Caller::of(&request)?, self.jobs.take()?);
        let (mut requests, view) = (request.into_inner(), self.node.view());
        let (mut source, mut rows) = (None, Vec::new());
        while let Some(request) = requests.message().await? {
            source.get_or_insert(request.source);
            self.node
                .check_import_size(rows.len() + request.rows.len())?;
            for given in &request.rows {
                let within =
                    |bad: BadField| Error::from(bad.within(&format!("rows[{}]", rows.len())));
                rows.push(row(&view, given).map_err(within)?);
            }
        }
        // tonic shows a cancelled stream as one that ended. hyper drops such a call at its next pause.
        tokio::task::yield_now().await;
        let report = self
            .node
            .import(&caller, source.unwrap_or_default(), rows)
            .await?;
        if report.added > 0 {
            self.node.learn(Urgency::Requested).await?;
        }
        Ok(Response::new(pb::ImportCasesResponse {
            added: report.added as u64,
            known: report.known as u64,
            unsolved: report.unsolved as u64,
            active_cases: self.node.view().snapshot.active_count() as u64,
        }))
    }

    async fn maintain(&self, request: Request<pb::MaintainRequest>) -> Reply<pb::MaintainResponse> {
        let pb::MaintainRequest { dry_run, listed } = request.into_inner();
        // Someone is waiting, so the CPU budget does not apply.
        let done = self.node.maintain(dry_run, 1.0).await?;
        Ok(Response::new(maintained(done, listed)))
    }

    async fn curate_case(
        &self,
        request: Request<pb::CurateCaseRequest>,
    ) -> Reply<pb::CurateCaseResponse> {
        let (caller, request) = (Caller::of(&request)?, request.into_inner());
        let id = case_id("id", &request.id)?;
        let act = match request.act() {
            pb::Act::Pin => Act::Pin,
            pb::Act::Unpin => Act::Unpin,
            pb::Act::Restore => Act::Restore,
            pb::Act::Unspecified => return Err(Error::field("act", "is needed").into()),
        };
        self.node.curate(&caller, id, act).await?;
        let snapshot = &self.node.view().snapshot;
        let case = snapshot.case(id).map(|case| protobuf::case(snapshot, case));
        Ok(Response::new(pb::CurateCaseResponse { case }))
    }

    async fn learn(&self, _: Request<pb::LearnRequest>) -> Reply<pb::LearnResponse> {
        let model = self
            .node
            .learn(Urgency::Requested)
            .await?
            .as_ref()
            .map(model);
        Ok(Response::new(pb::LearnResponse { model }))
    }

    async fn list_models(
        &self,
        _: Request<pb::ListModelsRequest>,
    ) -> Reply<pb::ListModelsResponse> {
        let models = self.node.view().snapshot.models().map(model).collect();
        Ok(Response::new(pb::ListModelsResponse { models }))
    }

    async fn roll_back_model(
        &self,
        request: Request<pb::RollBackModelRequest>,
    ) -> Reply<pb::RollBackModelResponse> {
        let model = Some(model(
            &self.node.roll_back(request.get_ref().version).await?,
        ));
        Ok(Response::new(pb::RollBackModelResponse { model }))
    }
}

fn maintained(done: Maintained, listed: u32) -> pb::MaintainResponse {
    let (plan, tally) = (&done.plan, done.plan.tally);
    let of_kind = |kind: fn(Fate) -> bool| plan.moves.iter().filter(move |step| kind(step.to));
    let moves = of_kind(|to| matches!(to, Fate::Quarantined(_)))
        .chain(of_kind(|to| to == Fate::Active))
        .chain(of_kind(|to| matches!(to, Fate::Archived { .. })))
        .take(listed.min(MOST_MOVES) as usize);
    pb::MaintainResponse {
        active_before: done.active_before as u64,
        active_after: done.active_after as u64,
        archived: tally.removed(Removal::Redundant) as u64,
        noise: tally.removed(Removal::Noise) as u64,
        stale: tally.removed(Removal::Stale) as u64,
        misleading: tally.removed(Removal::Misleading) as u64,
        restored: tally.restored as u64,
        competence: plan.competence,
        effect: plan.effect.map(protobuf::effect),
        moves: moves.map(protobuf::movement).collect(),
    }
}

fn case_id(field: &str, text: &str) -> Result<CaseId, Error> {
    text.parse()
        .map(CaseId)
        .map_err(|_| Error::field(field, "is not one that this service gave out"))
}

fn list(
    snapshot: &Snapshot,
    request: &pb::ListCasesRequest,
) -> Result<pb::ListCasesResponse, Error> {
    let schema = snapshot.schema();
    let size = page_size(request.page_size);
    let first = match request.page_token.as_str() {
        "" => None,
        token => Some(case_id("page_token", token)?.0),
    };
    let count = snapshot.cases().len() as u64;
    let ids: Box<dyn Iterator<Item = u64>> = match request.newest_first {
        true => Box::new((0..=first.unwrap_or(count).min(count)).rev()),
        false => Box::new(first.unwrap_or(0)..count),
    };
    let search = Search::new(&request.search)?;
    let named = request.search.trim().parse().map(CaseId).ok();
    let state = match request.state() {
        pb::CaseState::Unspecified => pb::CaseState::Active,
        state => state,
    };
    let solution = protobuf::solution(schema, request.solution.as_ref())?;
    let wanted = |case: &&Arc<Case>| {
        let mut fields = solution.entries(schema).map(|(field, _)| field);
        protobuf::state(case.state) == state
            && fields.all(|field| case.solution.agrees_on(&solution, field))
            && (named == Some(case.id) || search.finds(schema, case))
    };
    let (mut page, mut bytes) = (pb::ListCasesResponse::default(), 0);
    for case in ids
        .filter_map(|id| snapshot.case(CaseId(id)))
        .filter(wanted)
    {
        if page.cases.len() == size || bytes >= PAGE_BYTES {
            page.next_page_token = case.id.to_string();
            break;
        }
        let case = protobuf::case(snapshot, case);
        bytes += case.encoded_len();
        page.cases.push(case);
    }
    Ok(page)
}

fn row(view: &View, given: &pb::ImportRow) -> Result<Row, BadField> {
    let schema = view.snapshot.schema();
    let event = given
        .event
        .as_ref()
        .ok_or_else(|| BadField::new("event", "is needed"))?;
    let event = protobuf::whole_event(&view.decoder, event)?;
    let mut row = Row::new(event, protobuf::solution(schema, given.solution.as_ref())?);
    row.outcome = protobuf::outcome(given.outcome)?;
    Ok(row)
}

fn model((version, model): &(Position, Arc<Model>)) -> pb::Model {
    pb::Model {
        version: *version,
        description: model.describe(),
    }
}
