//! Commands that send a file to a job, or take one from it.

use std::fs::{self, File};
use std::io::{self, Read, Write};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use indicatif::ProgressBar;
use precedent_formats::Format;
use precedent_proto::file_service_client::FileServiceClient;
use precedent_proto::job::Kind;
use precedent_proto::{self as pb, run_job_request, run_job_response};
use tokio::sync::{mpsc, oneshot};
use tokio_stream::StreamExt;
use tokio_stream::wrappers::ReceiverStream;

use crate::args::{Evaluate, Import, Solve, Source, Target};
use crate::connection::connect;
use crate::progress::{progress_bar, show};

const CHUNK_BYTES: usize = 64 << 10;

pub async fn import(target: &Target, args: Import) -> Result<()> {
    let mut job = pb::ImportJob {
        skip_bad_rows: args.skip_bad_rows,
        work_orders: None,
    };
    let mut orders = Vec::new();
    if let Some(path) = args.work_orders {
        orders = fs::read(&path).with_context(|| format!("cannot read {}", path.display()))?;
        job.work_orders = Some(pb::Attachment {
            name: name(&path),
            bytes: orders.len() as u64,
        });
    }
    run_with(
        target,
        Kind::Import(job),
        orders,
        Some(args.source),
        &mut io::stdout(),
    )
    .await
}

pub async fn work_orders(target: &Target, file: PathBuf, evaluator: String) -> Result<()> {
    let kind = Kind::WorkOrders(pb::WorkOrdersJob { evaluator });
    run(
        target,
        kind,
        Some(Source { file, format: None }),
        &mut io::stdout(),
    )
    .await
}

pub async fn solve(target: &Target, args: Solve) -> Result<()> {
    let (explain, focus) = (args.explain, Some(args.focus.into()));
    run(
        target,
        Kind::Solve(pb::SolveJob { explain, focus }),
        Some(args.source),
        &mut io::stdout(),
    )
    .await
}

pub async fn evaluate(target: &Target, args: Evaluate) -> Result<()> {
    let online = args.online.then_some(pb::OnlineEvaluation {
        feedback_every: args.feedback_every,
        feedback_delay: args.feedback_delay,
        skip: args.skip,
    });
    let json = args.json;
    run(
        target,
        Kind::Evaluate(pb::EvaluateJob { json, online }),
        Some(args.source),
        &mut io::stdout(),
    )
    .await
}

pub async fn export(target: &Target, archived: bool, csv: bool) -> Result<()> {
    run(
        target,
        Kind::Export(pb::ExportJob { archived, csv }),
        None,
        &mut io::stdout(),
    )
    .await
}

pub async fn run(
    target: &Target,
    kind: Kind,
    source: Option<Source>,
    output: &mut impl Write,
) -> Result<()> {
    run_with(target, kind, Vec::new(), source, output).await
}

fn name(path: &Path) -> String {
    let name = path.file_name().unwrap_or_default();
    name.to_string_lossy().into()
}

/// The attachment is sent ahead of the source.
async fn run_with(
    target: &Target,
    kind: Kind,
    attachment: Vec<u8>,
    source: Option<Source>,
    output: &mut impl Write,
) -> Result<()> {
    let mut job = pb::Job {
        kind: Some(kind),
        ..pb::Job::default()
    };
    let (mut input, mut bytes): (Box<dyn Read + Send>, _) = (Box::new(io::empty()), 0);
    if let Some(Source { file: path, format }) = source {
        job.name = name(&path);
        job.format = format
            .or_else(|| Format::of_path(&path).map(|format| format.to_string()))
            .unwrap_or_default();
        if path == Path::new("-") {
            input = Box::new(io::stdin());
        } else {
            let file =
                File::open(&path).with_context(|| format!("cannot open {}", path.display()))?;
            bytes = file.metadata()?.len();
            input = Box::new(file);
        }
    }
    let mut client = FileServiceClient::new(connect(target).await?);
    let bar = if bytes > 0 {
        progress_bar("reading", bytes)
    } else {
        ProgressBar::hidden()
    };

    let (parts, queued) = mpsc::channel(4);
    let (unreadable, mut read_error) = oneshot::channel();
    let input = io::Cursor::new(attachment).chain(bar.wrap_read(input));
    std::thread::spawn(move || {
        if let Err(error) = upload(input, &parts) {
            let _ = unreadable.send(error);
        }
    });
    let requests =
        tokio_stream::once(run_job_request::Part::Job(job)).chain(ReceiverStream::new(queued));
    let mut replies = client
        .run_job(requests.map(|part| pb::RunJobRequest { part: Some(part) }))
        .await?
        .into_inner();

    while let Some(reply) = replies.next().await {
        if let Ok(error) = read_error.try_recv() {
            return Err(error).context("cannot read the input");
        }
        match reply?.part {
            Some(run_job_response::Part::Output(bytes)) => {
                bar.suspend(|| output.write_all(&bytes))?
            }
            Some(run_job_response::Part::Warning(warning)) => {
                bar.suspend(|| eprintln!("warning: {warning}"))
            }
            Some(run_job_response::Part::Progress(pb::Progress { phase, done, total })) => {
                show(&bar, phase, done, total)
            }
            None => {}
        }
    }
    Ok(output.flush()?)
}

fn upload(mut input: impl Read, parts: &mpsc::Sender<run_job_request::Part>) -> io::Result<()> {
    let mut buffer = vec![0; CHUNK_BYTES];
    loop {
        let read = input.read(&mut buffer)?;
        let part = match read {
            0 => run_job_request::Part::End(pb::EndOfInput {}),
            _ => run_job_request::Part::Input(buffer[..read].to_vec()),
        };
        if parts.blocking_send(part).is_err() || read == 0 {
            return Ok(());
        }
    }
}
