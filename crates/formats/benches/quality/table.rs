use anyhow::{Result, ensure};

#[derive(Clone, Copy)]
pub enum Target {
    AtLeast(f64),
    AtMost(f64),
    Between(f64, f64),
    /// The figure is only reported.
    Open,
}

/// Prints each figure as it comes, and remembers those that miss.
pub struct Table {
    misses: Vec<String>,
}

impl Table {
    pub fn start() -> Self {
        println!("| Set | Measure | Result | Target |\n|---|---|---|---|");
        Self { misses: Vec::new() }
    }

    pub fn note(&self, set: &str, measure: &str, text: &str) {
        println!("| {set} | {measure} | {text} | |");
    }

    pub fn row(&mut self, set: &str, measure: &str, value: impl Into<Option<f64>>, target: Target) {
        let value = value.into().unwrap_or(f64::NAN);
        let (met, target) = match target {
            Target::AtLeast(least) => (value >= least, format!("≥ {least:.3} ")),
            Target::AtMost(most) => (value <= most, format!("≤ {most:.3} ")),
            Target::Between(least, most) => (
                (least..=most).contains(&value),
                format!("{least} to {most} "),
            ),
            Target::Open => (true, String::new()),
        };
        println!("| {set} | {measure} | {value:.3} | {target}|");
        if !met {
            self.misses.push(format!("{set}: {measure}"));
        }
    }

    pub fn finish(self) -> Result<()> {
        ensure!(self.misses.is_empty(), "missed {}", self.misses.join("; "));
        Ok(())
    }
}

pub fn mean(values: impl IntoIterator<Item = f64>) -> f64 {
    let values: Vec<f64> = values.into_iter().collect();
    values.iter().sum::<f64>() / values.len() as f64
}
