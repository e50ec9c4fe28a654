//! Random metrics and points, chosen to be awkward for bounds.

use std::collections::BTreeMap;

use precedent_index::{Column, Index, Metric, Neighbour, Norm};
use rand::seq::IndexedRandom;
use rand::{RngExt, SeedableRng};
use rand_pcg::Pcg64;

#[derive(Clone, Copy)]
enum Shape {
    Uniform,
    /// Follows factors that other columns share, so that there are axes to rotate onto.
    Correlated(f32, f32),
    /// Few distinct values, and so many ties.
    Levels(u32),
    /// Codes spaced far past any cap.
    Category(u32),
    /// Two clusters, much farther apart than they are wide.
    Clusters,
    HeavyTailed,
    Constant,
}

struct Source {
    shape: Shape,
    offset: f32,
    gaps: f64,
}

pub struct World {
    pub rng: Pcg64,
    pub metric: Metric,
    sources: Vec<Source>,
    scale: f32,
    wild: f64,
    partitions: u64,
    /// What the index should hold: the partition and point of each id.
    pub cases: BTreeMap<u64, (u64, Vec<f32>)>,
}

fn pick<T: Copy>(rng: &mut Pcg64, choices: &[T]) -> T {
    choices[rng.random_range(..choices.len())]
}

impl World {
    pub fn new(seed: u64) -> Self {
        let mut rng = Pcg64::seed_from_u64(seed);
        let rng = &mut rng;
        let norm = pick(rng, &[Norm::Manhattan, Norm::Euclidean, Norm::Euclidean]);
        let width = pick(rng, &[0, 1, 2, 2, 3, 3, 5, 8, 9, 12, 16, 21, 70]);
        let scale: f32 = pick(rng, &[1.0, 1.0, 1.0, 1.0, 1e-42, 1e-22, 1e-16, 1e9, 1e18]);
        let (capped, gappy) = (
            pick(rng, &[0.0, 0.3, 1.0]),
            pick(rng, &[0.0, 0.0, 0.3, 1.0]),
        );
        let only_levels = rng.random_bool(0.2);
        let term = |rng: &mut Pcg64| {
            let length = scale * pick(rng, &[0.0, 0.01, 0.3, 1.0, 1.0, 4.0, 1e4]);
            length.powi(if norm == Norm::Euclidean { 2 } else { 1 })
        };
        let (mut columns, mut sources) = (Vec::new(), Vec::new());
        for _ in 0..width {
            columns.push(Column {
                cap: if rng.random_bool(capped) {
                    term(rng)
                } else {
                    f32::INFINITY
                },
                case_gap: term(rng),
                query_gap: term(rng),
            });
            let correlated = Shape::Correlated(rng.random(), rng.random());
            let levels = Shape::Levels(rng.random_range(2..12));
            let category = Shape::Category(rng.random_range(2..40));
            let (uniform, tailed) = (Shape::Uniform, Shape::HeavyTailed);
            let shapes = [
                uniform,
                correlated,
                correlated,
                levels,
                category,
                Shape::Clusters,
                tailed,
                Shape::Constant,
            ];
            sources.push(Source {
                shape: if only_levels {
                    levels
                } else {
                    pick(rng, &shapes)
                },
                offset: pick(rng, &[0.0, 0.0, -3.0, 1e5]),
                gaps: if rng.random_bool(gappy) {
                    pick(rng, &[0.01, 0.1, 0.5, 1.0])
                } else {
                    0.0
                },
            });
        }
        Self {
            metric: Metric::new(norm, columns),
            sources,
            scale,
            wild: pick(rng, &[0.0, 0.0, 0.002, 0.1]),
            partitions: pick(rng, &[1, 1, 1, 3, 60]),
            cases: BTreeMap::new(),
            rng: rng.clone(),
        }
    }

    fn point(&mut self) -> Vec<f32> {
        let rng = &mut self.rng;
        let (first, second): (f32, f32) = rng.random();
        let value = |source: &Source| {
            let noise: f32 = rng.random();
            let value = match source.shape {
                _ if rng.random_bool(source.gaps) => f32::NAN,
                _ if rng.random_bool(self.wild) => {
                    return pick(rng, &[1e30, -1e30, 1e19, 1e7, f32::MAX, f32::MIN, -0.0]);
                }
                Shape::Uniform => noise,
                Shape::Correlated(a, b) => 5.0 * (a * first - b * second) + 0.01 * noise,
                Shape::Levels(count) => 0.1 * rng.random_range(..count) as f32,
                Shape::Category(count) => 50.0 * rng.random_range(..count) as f32,
                Shape::Clusters => noise + if first < 0.3 { 1e6 } else { 0.0 },
                Shape::HeavyTailed => 0.1 / (noise + 1e-4),
                Shape::Constant => 1.0,
            };
            (value + source.offset) * self.scale
        };
        self.sources.iter().map(value).collect()
    }

    fn partition(&mut self) -> u64 {
        u64::MAX - self.rng.random_range(..self.partitions)
    }

    /// The point of some case, if there is one near a random id.
    fn known_point(&mut self) -> Option<Vec<f32>> {
        let id = self.rng.random_range(..=self.cases.len() as u64);
        let (_, (_, point)) = self.cases.range(id..).next()?;
        Some(point.clone())
    }

    /// Records a case under `id`, now and then a duplicate, and returns it.
    pub fn add(&mut self, id: u64) -> (u64, Vec<f32>) {
        let duplicate = self.known_point().filter(|_| self.rng.random_bool(0.2));
        let case = (self.partition(), duplicate.unwrap_or_else(|| self.point()));
        self.cases.insert(id, case.clone());
        case
    }

    pub fn build(&mut self, count: u64) -> Index {
        let ids: Vec<u64> = (0..count).rev().collect();
        let (partitions, points): (Vec<_>, Vec<_>) = ids.iter().map(|&id| self.add(id)).unzip();
        Index::build(self.metric.clone(), &ids, &partitions, &points.concat())
    }

    /// A new point or a known one, perhaps with one value lost, nudged or sent far away.
    fn query(&mut self) -> Vec<f32> {
        let known = self.known_point().filter(|_| self.rng.random_bool(0.4));
        let mut query = known.unwrap_or_else(|| self.point());
        if !query.is_empty() && self.rng.random_bool(0.4) {
            let at = self.rng.random_range(..query.len());
            let changes = [f32::NAN, query[at] * 0.999_999, 300.0 * self.scale, -1e30];
            query[at] = *changes.choose(&mut self.rng).unwrap();
        }
        query
    }

    /// Asserts that random searches and scans give just what sorting the recorded cases gives.
    pub fn check(&mut self, index: &Index, queries: usize) {
        assert_eq!(index.len(), self.cases.len());
        for _ in 0..queries {
            let (partition, query) = (self.partition(), self.query());
            let k = pick(
                &mut self.rng,
                &[0, 1, 1, 3, 10, 10, 10, 100, 200, usize::MAX],
            );
            let mut all: Vec<Neighbour> = (self.cases.iter())
                .filter(|(_, case)| case.0 == partition)
                .map(|(&id, case)| Neighbour {
                    id,
                    distance: self.metric.distance(&query, &case.1),
                })
                .collect();
            all.sort_by(|a, b| a.distance.total_cmp(&b.distance));

            let nearest = &all[..k.min(all.len())];
            assert_eq!(index.scan(partition, &query, k), nearest);
            assert_eq!(index.search(partition, &query, k), nearest, "{query:?}");

            let keep = |id| id % 3 == 1;
            all.retain(|found| keep(found.id));
            all.truncate(k);
            assert_eq!(index.search_where(partition, &query, k, keep), all);
        }
    }
}
