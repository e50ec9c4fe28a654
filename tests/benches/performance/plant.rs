//! A synthetic plant: 32 noisy sensors driven by six hidden factors in 200 operating states.

use std::array::from_fn;
use std::fs::File;
use std::io::{BufWriter, Write};

use precedent_tests::Project;
use rand::{RngExt, SeedableRng};
use rand_distr::StandardNormal;
use rand_pcg::Pcg64;
use serde_json::Value;

const SENSORS: usize = 32;
const FACTORS: usize = 6;
const STATES: usize = 200;
const FAULTS: usize = 10;

pub struct Plant {
    random: Pcg64,
    states: [[f64; FACTORS]; STATES],
    sensors: [[f64; FACTORS]; SENSORS],
}

impl Plant {
    pub fn new() -> Self {
        let mut random = Pcg64::seed_from_u64(0);
        let mut normal = |_| random.sample::<f64, _>(StandardNormal);
        Self {
            states: from_fn(|_| from_fn(|factor| 2.0 * normal(factor))),
            sensors: from_fn(|_| from_fn(&mut normal)),
            random,
        }
    }

    /// A project with `history.csv` of so many rows, configured and not yet imported.
    pub fn project(&mut self, rows: usize) -> Project {
        let project = Project::empty();
        let mut file = BufWriter::new(File::create(project.path("history.csv")).unwrap());
        (0..SENSORS).for_each(|sensor| write!(file, "s{sensor},").unwrap());
        writeln!(file, "fault").unwrap();
        for _ in 0..rows {
            let (readings, fault) = self.draw();
            (readings.iter()).for_each(|reading| write!(file, "{reading},").unwrap());
            writeln!(file, "{fault}").unwrap();
        }
        file.flush().unwrap();
        project.ok(&["init", "history.csv", "--solution", "fault"]);
        project
    }

    /// A new problem, and its fault.
    pub fn problem(&mut self) -> (Value, String) {
        let (readings, fault) = self.draw();
        let named = (0..)
            .zip(readings)
            .map(|(n, value)| (format!("s{n}"), value));
        (named.collect(), fault)
    }

    fn draw(&mut self) -> ([f64; SENSORS], String) {
        let state = self.random.random_range(..STATES);
        let mut normal = || self.random.sample::<f64, _>(StandardNormal);
        let hidden = self.states[state].map(|centre| centre + normal());
        let read = |weights: [f64; FACTORS]| {
            let signal: f64 = weights.iter().zip(hidden).map(|(w, h)| w * h).sum();
            ((signal + 0.3 * normal()) * 1e3).round() / 1e3
        };
        (self.sensors.map(read), format!("f{}", state % FAULTS))
    }
}
