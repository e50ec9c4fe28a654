//! The flags of `solve` that steer retrieval.

use precedent_proto as pb;

#[derive(clap::Args)]
pub struct Focus {
    /// Compare by declared similarity, with this weight in place of the configured one
    #[arg(long, value_name = "ATTRIBUTE=WEIGHT", value_parser = weight)]
    weight: Vec<(String, f64)>,
    /// Retrieve only such cases: NAME=A|B, NAME!=A|B, NAME>=NUMBER or NAME<=NUMBER
    #[arg(long = "where", value_name = "CONDITION", value_parser = filter)]
    filters: Vec<pb::CaseFilter>,
    /// Cite cases that differ from each other, rather than the nearest
    #[arg(long)]
    diverse: bool,
}

impl From<Focus> for pb::Focus {
    fn from(flags: Focus) -> Self {
        Self {
            weights: flags.weight.into_iter().collect(),
            filters: flags.filters,
            diverse: flags.diverse,
        }
    }
}

fn weight(text: &str) -> Result<(String, f64), &'static str> {
    let (name, weight) = text.rsplit_once('=').ok_or("write it as vibration=3")?;
    Ok((name.into(), number(weight)?))
}

fn filter(text: &str) -> Result<pb::CaseFilter, &'static str> {
    let (before, after) = (text.split_once('=')).ok_or("needs one of =, !=, >= and <=")?;
    let name = before.strip_suffix(['!', '>', '<']).unwrap_or(before);
    let mut filter = pb::CaseFilter {
        name: name.into(),
        ..pb::CaseFilter::default()
    };
    let values = after.split('|').map(Into::into).collect();
    match &before[name.len()..] {
        "!" => filter.none_of = values,
        ">" => filter.min = Some(number(after)?),
        "<" => filter.max = Some(number(after)?),
        _ => filter.any_of = values,
    }
    Ok(filter)
}

fn number(text: &str) -> Result<f64, &'static str> {
    text.trim().parse().map_err(|_| "must end with a number")
}
