//! Workloads and timing that the benchmarks share.

use std::hint::black_box;
use std::path::Path;
use std::{env, fs, io};

use cpu_time::ThreadTime;
use precedent_index::{Column, Index, Metric, Norm};
use rand::{RngExt, SeedableRng};
use rand_pcg::Pcg64;
use serde_json::Value;

pub const K: usize = 10;
pub const NORMS: [(Norm, &str); 2] = [
    (Norm::Euclidean, "Euclidean"),
    (Norm::Manhattan, "Manhattan"),
];
/// The files hold bare numbers, so their widths are listed here.
const FILES: [(&str, usize); 5] = [
    ("shuttle", 9),
    ("gas_turbine", 9),
    ("tep", 52),
    ("flights", 13),
    ("plant_1m", 32),
];

pub struct Workload {
    pub name: &'static str,
    pub width: usize,
    pub cases: Vec<f32>,
    pub queries: Vec<f32>,
}

impl Workload {
    /// The workloads in the folder that `WORKLOADS` names, or else a small synthetic one.
    /// Names on the command line choose among them.
    pub fn all() -> io::Result<Vec<Self>> {
        let Some(folder) = env::var_os("WORKLOADS") else {
            eprintln!(
                "Timing synthetic cases. For others, set WORKLOADS: see docs/performance.md."
            );
            return Ok(vec![Self::synthetic()]);
        };
        let chosen: Vec<String> = env::args().skip(1).filter(|a| a != "--bench").collect();
        let read = |name, kind| read_floats(&Path::new(&folder).join(format!("{name}.{kind}")));
        (FILES.into_iter())
            .filter(|(name, _)| chosen.is_empty() || chosen.iter().any(|wanted| wanted == name))
            .map(|(name, width)| {
                Ok(Self {
                    name,
                    width,
                    cases: read(name, "cases")?,
                    queries: read(name, "queries")?,
                })
            })
            .collect()
    }

    /// Nine noisy sensors that follow four hidden factors.
    fn synthetic() -> Self {
        let mut rng = Pcg64::seed_from_u64(0);
        let mut rows = |count| {
            let mut values = Vec::new();
            for _ in 0..count {
                let hidden: [f32; 4] = rng.random();
                let sensor = |at: usize| hidden[at % 4] + hidden[at / 4];
                values.extend((0..9).map(|at| sensor(at) + 0.05 * rng.random::<f32>()));
            }
            values
        };
        Self {
            name: "synthetic",
            width: 9,
            cases: rows(50_000),
            queries: rows(2_000),
        }
    }

    /// Manhattan has caps, as weighted similarity does, but too wide to bind: the peers have none.
    pub fn metric(&self, norm: Norm) -> Metric {
        let cap = match norm {
            Norm::Manhattan => 1e6,
            Norm::Euclidean => f32::INFINITY,
        };
        Metric::new(
            norm,
            vec![
                Column {
                    cap,
                    ..Column::PLAIN
                };
                self.width
            ],
        )
    }

    /// Indexes the cases, all in partition zero, with their row numbers as ids.
    pub fn index(&self, metric: Metric) -> Index {
        let ids: Vec<u64> = (0..(self.cases.len() / self.width) as u64).collect();
        Index::build(metric, &ids, &vec![0; ids.len()], &self.cases)
    }

    /// A figure that `tests/peers/retrieval.py` left beside the workloads, or else NaN.
    pub fn peer(&self, norm: &str, figure: &str) -> f64 {
        let file = env::var_os("WORKLOADS").map(|folder| Path::new(&folder).join("peers.json"));
        let text = file.and_then(|file| fs::read_to_string(file).ok());
        let peers: Value = serde_json::from_str(&text.unwrap_or_default()).unwrap_or_default();
        peers[self.name][norm][figure].as_f64().unwrap_or(f64::NAN)
    }

    /// Queries a second, one at a time.
    pub fn rate(&self, index: &Index) -> f64 {
        let queries: Vec<&[f32]> = self.queries.chunks(self.width).collect();
        rate(&queries, |query| index.search(0, query, K))
    }
}

fn read_floats(path: &Path) -> io::Result<Vec<f32>> {
    let bytes = fs::read(path)
        .map_err(|error| io::Error::new(error.kind(), format!("{}: {error}", path.display())))?;
    let words = bytes.as_chunks().0.iter();
    Ok(words.map(|&word| f32::from_le_bytes(word)).collect())
}

/// The result of some work, and the CPU seconds that it took.
pub fn timed<T>(work: impl FnOnce() -> T) -> (T, f64) {
    let start = ThreadTime::now();
    let result = work();
    (result, start.elapsed().as_secs_f64())
}

/// Items a CPU second in the best of three passes, or of fewer where they are slow.
pub fn rate<I, T>(items: &[I], mut work: impl FnMut(&I) -> T) -> f64 {
    let mut best = f64::INFINITY;
    for _ in 0..3 {
        let ((), seconds) = timed(|| items.iter().for_each(|item| drop(black_box(work(item)))));
        best = best.min(seconds);
        if best > 1.0 {
            break;
        }
    }
    (items.len() as f64 / best).round()
}
