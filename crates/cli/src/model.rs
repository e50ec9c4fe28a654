//! Listing, relearning and rolling back the model.

use anyhow::Result;
use precedent_proto::case_service_client::CaseServiceClient;
use precedent_proto::{self as pb};

use crate::args::{Model, Target};
use crate::connection::connect;
use crate::progress::progress_bar;
use crate::table::Table;

pub async fn run(target: &Target, command: Model) -> Result<()> {
    let mut client = CaseServiceClient::new(connect(target).await?);
    let bar = progress_bar("working", 0);
    let models: Vec<pb::Model> = match command {
        Model::List => {
            client
                .list_models(pb::ListModelsRequest {})
                .await?
                .into_inner()
                .models
        }
        Model::Learn => client
            .learn(pb::LearnRequest {})
            .await?
            .into_inner()
            .model
            .into_iter()
            .collect(),
        Model::RollBack { version } => {
            let rolled_back = client
                .roll_back_model(pb::RollBackModelRequest { version })
                .await?;
            rolled_back.into_inner().model.into_iter().collect()
        }
    };
    bar.finish_and_clear();
    if models.is_empty() && matches!(command, Model::Learn) {
        println!("no better model was found, so the live one stays");
    }
    let mut table = Table::new(["Version", "Model"]);
    for model in models {
        table.row([&model.version.to_string(), &model.description])?;
    }
    Ok(table.flush()?)
}
