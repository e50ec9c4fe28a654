//! `precedent compose`: answering the questions of a proposal's plan.

use std::io::{Write, stdin, stdout};

use anyhow::{Context, Result, bail};
use precedent_proto::plan_service_client::PlanServiceClient;
use precedent_proto::{self as pb};
use tonic::Code;

use crate::args::Target;
use crate::connection::connect;
use crate::table::plain;

#[derive(clap::Args)]
pub struct Compose {
    /// The `ref` of a proposal, or the one that the last `compose` gave
    #[arg(value_name = "REF", allow_hyphen_values = true)]
    reference: String,
    /// Answer with yes or no, or with pieces between commas; replaces an earlier answer
    #[arg(long, value_name = "QUESTION=CHOICES", value_parser = answer)]
    answer: Vec<pb::PlanAnswer>,
    /// Take an earlier answer back
    #[arg(long, value_name = "QUESTION")]
    withdraw: Vec<String>,
    /// Ask each open question in turn, until the plan is finished or the input ends
    #[arg(short, long)]
    interactive: bool,
}

fn answer(text: &str) -> Result<pb::PlanAnswer> {
    let (question, choices) = text
        .split_once('=')
        .context("write it as QUESTION=CHOICES")?;
    Ok(choose(question, choices))
}

fn choose(question: &str, choices: &str) -> pb::PlanAnswer {
    let choices = choices
        .split(',')
        .map(str::trim)
        .filter(|choice| !choice.is_empty());
    pb::PlanAnswer {
        question: question.into(),
        choices: choices.map(Into::into).collect(),
    }
}

pub async fn run(target: &Target, args: Compose) -> Result<()> {
    let mut client = PlanServiceClient::new(connect(target).await?);
    let request = pb::ComposeRequest {
        r#ref: args.reference,
        answers: args.answer,
        withdraw: args.withdraw,
    };
    let mut composed = client.compose(request).await?.into_inner();
    while args.interactive
        && let Some(question) = composed
            .plan
            .as_ref()
            .and_then(|plan| plan.questions.first())
    {
        eprint!("{}\n> ", describe(question));
        let mut line = String::new();
        if stdin().read_line(&mut line)? == 0 {
            break;
        }
        let request = pb::ComposeRequest {
            r#ref: composed.r#ref.clone(),
            answers: vec![choose(&question.name, &line)],
            withdraw: Vec::new(),
        };
        match client.compose(request).await {
            Ok(next) => composed = next.into_inner(),
            Err(status) if status.code() == Code::InvalidArgument => {
                eprintln!("{}", status.message())
            }
            Err(status) => bail!("{}; go on later from {}", status.message(), composed.r#ref),
        }
    }
    show(&composed)
}

fn show(composed: &pb::ComposeResponse) -> Result<()> {
    let (plan, mut out) = (
        composed.plan.as_ref().context("the service sent no plan")?,
        stdout().lock(),
    );
    for piece in &plan.pieces {
        writeln!(
            out,
            "{}- {}",
            "  ".repeat(piece.depth as usize),
            plain(&piece.content)
        )?;
    }
    for (heading, questions) in [("Answered", &plan.answered), ("Open", &plan.questions)] {
        if !questions.is_empty() {
            writeln!(out, "\n{heading}:")?;
        }
        for question in questions {
            writeln!(out, "  {}", describe(question))?;
        }
    }
    let next = match plan.finished {
        true => "The plan is finished. Report on it with: precedent feedback",
        false => "Go on with --answer or --interactive: precedent compose",
    };
    Ok(writeln!(out, "\n{next} {}", composed.r#ref)?)
}

fn describe(question: &pb::PlanQuestion) -> String {
    let asked = format!("{}: {}", question.name, plain(&question.text));
    if !question.by.is_empty() {
        format!(
            "{asked} [{}], by the {}",
            question.choices.join(", "),
            question.by
        )
    } else if question.multiple {
        let options = question.options.iter();
        options.fold(asked + " Any of:", |all, option| {
            format!("{all}\n    {}: {}", option.name, plain(&option.content))
        })
    } else {
        asked + " yes or no"
    }
}
