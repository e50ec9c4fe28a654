use std::sync::Arc;

use precedent_formats::output::Preview;
use precedent_formats::{Decoder, Format};
use precedent_proto as pb;
use precedent_proto::feed_service_server::FeedService;
use tonic::{Request, Response};

use super::{Api, Reply};
use crate::config::Config;
use crate::error::{Error, Result};
use crate::feeds::{Sample, dead_letters};
use crate::work::blocking;

const MOST_LISTED: u32 = 1_000;

impl Api {
    /// Runs work that holds a thread and a client of its own, and so counts as a job.
    async fn on_feed<T: Send + 'static>(
        &self,
        work: impl FnOnce(&Config, &Decoder) -> Result<T> + Send + 'static,
    ) -> Reply<T> {
        let (permit, node) = (self.jobs.take()?, Arc::clone(&self.node));
        let reply = blocking(move || {
            let _permit = permit;
            work(&node.config.with_kafka_secrets()?, &node.view().decoder)
        });
        Ok(Response::new(reply.await?))
    }
}

fn limit(asked: u32, usual: usize) -> Result<usize> {
    match asked {
        0 => Ok(usual),
        1..=MOST_LISTED => Ok(asked as usize),
        _ => Err(Error::field(
            "limit",
            format!("must be at most {MOST_LISTED}"),
        )),
    }
}

fn preview(
    config: &Config,
    decoder: &Decoder,
    request: &pb::PreviewEventsRequest,
) -> Result<pb::PreviewEventsResponse> {
    let limit = limit(request.limit, 20)?;
    let format = match request.format.as_str() {
        "" => Format::Events(decoder.format()),
        name => name
            .parse()
            .map_err(|error| Error::field("format", error))?,
    };
    let Sample { events, notes } = match request.sample.as_bytes() {
        [] => Sample::of_topic(decoder, config, Some(format), limit)?,
        sample => Sample::of_file(decoder, sample, Some(format), limit)?,
    };
    let events = events.into_iter().map(|(origin, event)| match event {
        Ok(event) => Preview {
            schema: decoder.schema(),
            origin: &origin,
            event: &event,
        }
        .into(),
        Err(error) => pb::EventPreview {
            origin,
            error,
            ..Default::default()
        },
    });
    let events = events.collect();
    Ok(pb::PreviewEventsResponse { events, notes })
}

#[tonic::async_trait]
impl FeedService for Api {
    async fn preview_events(
        &self,
        request: Request<pb::PreviewEventsRequest>,
    ) -> Reply<pb::PreviewEventsResponse> {
        self.on_feed(move |config, decoder| preview(config, decoder, request.get_ref()))
            .await
    }

    async fn list_dead_letters(
        &self,
        request: Request<pb::ListDeadLettersRequest>,
    ) -> Reply<pb::ListDeadLettersResponse> {
        let request = request.into_inner();
        let limit = limit(request.limit, 100)?;
        self.on_feed(move |config, _| dead_letters::list(config, limit, request.all))
            .await
    }

    async fn replay_dead_letters(
        &self,
        request: Request<pb::ReplayDeadLettersRequest>,
    ) -> Reply<pb::ReplayDeadLettersResponse> {
        let dry_run = request.get_ref().dry_run;
        self.on_feed(move |config, decoder| dead_letters::replay(config, decoder, dry_run))
            .await
    }

    async fn discard_dead_letters(
        &self,
        _: Request<pb::DiscardDeadLettersRequest>,
    ) -> Reply<pb::DiscardDeadLettersResponse> {
        let reply = self
            .on_feed(|config, _| dead_letters::discard(config))
            .await?;
        Ok(reply.map(|discarded| pb::DiscardDeadLettersResponse { discarded }))
    }
}
