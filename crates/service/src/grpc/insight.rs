use std::sync::Arc;

use jiff::Timestamp;
use precedent_core::evaluate::insight;
use precedent_core::{Asset, Reading, Snapshot};
use precedent_formats::protobuf;
use precedent_proto::insight_service_server::InsightService;
use precedent_proto::{self as pb};
use precedent_store::Issued;
use tonic::{Request, Response};

use super::search::Needle;
use super::{Api, Reply, page_size};
use crate::access::Caller;
use crate::error::Error;
use crate::node::{Doubt, Node, Noted};
use crate::work::blocking;

const MOST_LISTED: usize = 20;
const MOST_PASSES: usize = 100;
const MOST_READINGS: usize = 200;
const MOST_DIAGNOSES: usize = 500;
const MOST_SPOTS: usize = 2_000;

#[tonic::async_trait]
impl InsightService for Api {
    async fn describe(&self, request: Request<pb::DescribeRequest>) -> Reply<pb::DescribeResponse> {
        let (caller, snapshot) = (Caller::of(&request)?, &self.node.view().snapshot);
        let schema = snapshot.schema();
        let attributes = schema.attributes().iter().map(|attribute| pb::Column {
            name: attribute.name.to_string(),
            unit: attribute.unit.clone().unwrap_or_default(),
            ..pb::Column::default()
        });
        let fields = schema.fields().iter().map(|field| pb::Column {
            name: field.name.to_string(),
            r#type: field.kind.to_string(),
            ..pb::Column::default()
        });
        Ok(Response::new(pb::DescribeResponse {
            name: self.node.config.name.clone(),
            version: env!("CARGO_PKG_VERSION").into(),
            attributes: attributes.collect(),
            solution: fields.collect(),
            diagnosis: schema.diagnosis().name.to_string(),
            active_cases: snapshot.active_count() as u64,
            archived_cases: snapshot.archived_count() as u64,
            quarantined_cases: snapshot.quarantined_count() as u64,
            model: snapshot.model().describe(),
            caller: caller.name(),
            role: caller.role().to_string(),
            proven: caller.is_proven(),
        }))
    }

    async fn list_proposals(
        &self,
        request: Request<pb::ListProposalsRequest>,
    ) -> Reply<pb::ListProposalsResponse> {
        let pb::ListProposalsRequest {
            asset,
            statuses,
            limit,
        } = request.into_inner();
        let asset = Needle::new("asset", &asset)?;
        self.survey(move |node, _| {
            let wanted = |noted: &&Arc<Noted>| {
                let status = protobuf::status(noted.proposal.answer.status).into();
                is_of(noted, &asset) && (statuses.is_empty() || statuses.contains(&status))
            };
            let latest = node.recent.latest();
            let listed = latest.iter().filter(wanted).take(page_size(limit));
            pb::ListProposalsResponse {
                proposals: listed.map(|noted| recent(noted)).collect(),
                skipped: node.recent.skipped(),
            }
        })
        .await
    }

    async fn list_reviews(
        &self,
        request: Request<pb::ListReviewsRequest>,
    ) -> Reply<pb::ListReviewsResponse> {
        let pb::ListReviewsRequest { asset, limit } = request.into_inner();
        let asset = Needle::new("asset", &asset)?;
        self.survey(move |node, snapshot| {
            let mut queue = node.recent.queue(snapshot);
            queue.retain(|review| is_of(&review.latest, &asset));
            let reviews = queue
                .iter()
                .take(page_size(limit))
                .map(|review| pb::Review {
                    doubt: doubt(review.doubt).into(),
                    latest: Some(recent(&review.latest)),
                    proposals: review.proposals,
                    since: Some(protobuf::timestamp(review.since)),
                });
            pb::ListReviewsResponse {
                reviews: reviews.collect(),
                doubtful: queue.partition_point(|review| review.doubt < Doubt::Routine) as u64,
            }
        })
        .await
    }

    async fn get_proposal(
        &self,
        request: Request<pb::GetProposalRequest>,
    ) -> Reply<pb::GetProposalResponse> {
        let Issued { event, proposed } = self.node.issued(&request.get_ref().r#ref).await?;
        self.survey(move |node, snapshot| {
            let (schema, top) = (snapshot.schema(), proposed.solution.as_ref());
            let about_it = snapshot.learned_after(0).filter(|learned| {
                let subject = learned.feedback.proposed.as_ref();
                learned.retraction.is_none() && subject.is_some_and(|it| it.id == proposed.id)
            });
            let reports: Vec<_> = about_it.collect();
            let reports = reports[reports.len().saturating_sub(MOST_LISTED)..].iter();
            let failures = top.iter().flat_map(|top| insight::failures(snapshot, top));
            let latest = latest_of(node, event.asset.as_ref());
            let place = latest
                .iter()
                .position(|noted| noted.proposal.id == proposed.id);
            pb::GetProposalResponse {
                event: Some(protobuf::event(schema, &event)),
                status: protobuf::status(proposed.status).into(),
                proposed: top.map(|top| protobuf::solution_values(schema, top)),
                reports: reports
                    .map(|learned| protobuf::learned(schema, learned))
                    .collect(),
                failures: failures.take(MOST_LISTED).map(protobuf::failure).collect(),
                recent: latest.iter().map(|noted| reading(noted)).collect(),
                place: place.map(|place| place as u32),
            }
        })
        .await
    }

    async fn list_diagnoses(
        &self,
        _: Request<pb::ListDiagnosesRequest>,
    ) -> Reply<pb::ListDiagnosesResponse> {
        self.survey(|_, snapshot| {
            let all = insight::diagnoses(snapshot)
                .into_iter()
                .take(MOST_DIAGNOSES);
            let diagnoses = all.map(|found| protobuf::diagnosis(snapshot.schema(), &found));
            pb::ListDiagnosesResponse {
                diagnoses: diagnoses.collect(),
            }
        })
        .await
    }

    async fn map_cases(&self, _: Request<pb::MapCasesRequest>) -> Reply<pb::MapCasesResponse> {
        self.survey(|_, snapshot| {
            let spots = insight::map(snapshot, MOST_SPOTS).into_iter();
            pb::MapCasesResponse {
                spots: spots
                    .map(|(case, at)| protobuf::spot(snapshot.schema(), case, at))
                    .collect(),
                cases: snapshot.active_count() as u64,
            }
        })
        .await
    }

    async fn get_agreement(
        &self,
        request: Request<pb::GetAgreementRequest>,
    ) -> Reply<pb::GetAgreementResponse> {
        let since = request.into_inner().since.unwrap_or_default();
        let since = Timestamp::new(since.seconds, since.nanos);
        let since = since.map_err(|cause| Error::field("since", cause))?;
        self.survey(move |_, snapshot| protobuf::agreement(&insight::agreement(snapshot, since)))
            .await
    }

    async fn get_reliance(
        &self,
        _: Request<pb::GetRelianceRequest>,
    ) -> Reply<pb::GetRelianceResponse> {
        self.survey(|_, snapshot| {
            let shares = insight::reliance(snapshot).into_iter();
            let shares = shares.map(|(name, share)| pb::Reliance {
                attribute: name.to_string(),
                share,
            });
            pb::GetRelianceResponse {
                attributes: shares.collect(),
            }
        })
        .await
    }

    async fn list_passes(
        &self,
        _: Request<pb::ListPassesRequest>,
    ) -> Reply<pb::ListPassesResponse> {
        let passes = self
            .node
            .view()
            .snapshot
            .passes()
            .rev()
            .take(MOST_PASSES)
            .map(protobuf::pass)
            .collect();
        Ok(Response::new(pb::ListPassesResponse { passes }))
    }
}

impl Api {
    /// Looks through a snapshot off the async threads. Surveys take turns, so that a room full of
    /// consoles cannot take the cores from the stream.
    pub(super) async fn survey<T: Send + 'static>(
        &self,
        look: impl FnOnce(&Node, &Snapshot) -> T + Send + 'static,
    ) -> Reply<T> {
        let (turn, node) = (
            self.surveys.clone().acquire_owned().await,
            self.node.clone(),
        );
        let found = blocking(move || {
            let _turn = turn;
            look(&node, &node.view().snapshot)
        });
        Ok(Response::new(found.await))
    }
}

fn is_of(noted: &Noted, asset: &Needle) -> bool {
    asset.is_in(noted.proposal.event.asset.as_deref().unwrap_or_default())
}

fn recent(noted: &Noted) -> pb::RecentProposal {
    pb::RecentProposal {
        proposal: Some(protobuf::proposal(&noted.proposal)),
        issued: Some(protobuf::timestamp(noted.issued)),
    }
}

/// Oldest first.
fn latest_of(node: &Node, asset: Option<&Asset>) -> Vec<Arc<Noted>> {
    let mut latest = node.recent.latest();
    latest.retain(|noted| asset.is_some() && noted.proposal.event.asset.as_ref() == asset);
    latest.truncate(MOST_READINGS);
    latest.reverse();
    latest
}

fn reading(noted: &Noted) -> pb::Reading {
    let mut reading = Reading::of(&noted.proposal.event, 0);
    reading.time.get_or_insert(noted.issued);
    protobuf::reading(&noted.proposal.schema, &reading)
}

fn doubt(doubt: Doubt) -> pb::Doubt {
    match doubt {
        Doubt::Unknown => pb::Doubt::Unknown,
        Doubt::Ambiguous => pb::Doubt::Ambiguous,
        Doubt::Disputed => pb::Doubt::Disputed,
        Doubt::Routine => pb::Doubt::Routine,
    }
}
