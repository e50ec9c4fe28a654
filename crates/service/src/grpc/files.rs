use std::io;

use futures::future::ready;
use futures::{StreamExt, stream};
use precedent_proto::file_service_server::FileService;
use precedent_proto::run_job_request::Part;
use precedent_proto::{self as pb};
use tokio::sync::mpsc;
use tokio_stream::wrappers::ReceiverStream;
use tokio_util::io::{StreamReader, SyncIoBridge};
use tonic::{Request, Response, Status, Streaming};

use super::{Api, Replies, Reply};
use crate::access::Caller;
use crate::error::Error;
use crate::jobs::{self, Console};

#[tonic::async_trait]
impl FileService for Api {
    type RunJobStream = Replies<pb::RunJobResponse>;

    async fn run_job(
        &self,
        request: Request<Streaming<pb::RunJobRequest>>,
    ) -> Reply<Self::RunJobStream> {
        let (caller, permit) = (Caller::of(&request)?, self.jobs.take()?);
        let mut requests = request.into_inner();
        let Some(Part::Job(job)) = requests.message().await?.and_then(|first| first.part) else {
            return Err(Error::field("job", "must come first").into());
        };
        let broken_off =
            || io::Error::new(io::ErrorKind::ConnectionAborted, "the upload broke off");
        let chunks = self
            .until_stopped(requests)
            .map(|request| request.ok().and_then(|request| request.part))
            .chain(stream::once(ready(None)))
            .take_while(|part| ready(!matches!(part, Some(Part::End(_)))))
            .map(move |part| match part {
                Some(Part::Input(bytes)) => Ok(io::Cursor::new(bytes)),
                _ => Err(broken_off()),
            });
        let input = SyncIoBridge::new(StreamReader::new(chunks.boxed()));

        let (parts, sent) = mpsc::channel(8);
        let node = self.node.clone();
        let running = tokio::task::spawn_blocking(move || {
            let _permit = permit;
            jobs::run(&node, caller, job, input, &mut Console::new(parts))
        });
        let failure = stream::once(running).filter_map(|ended| {
            let ended = ended.unwrap_or(Err(Error::Stopped("the job")));
            ready(ended.err().map(|error| Err(Status::from(error))))
        });
        let replies =
            ReceiverStream::new(sent).map(|part| Ok(pb::RunJobResponse { part: Some(part) }));
        Ok(Response::new(replies.chain(failure).boxed()))
    }
}
