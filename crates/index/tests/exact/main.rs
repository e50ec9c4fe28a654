//! Searches give exactly what a plain scan gives, ties included, whatever has been done to the index.

mod merges;
mod metric;
mod world;

use precedent_index::{Column, Index, Merge, Metric, Norm};
use proptest::prelude::*;
use proptest::test_runner::RngSeed;
use rand::RngExt;
use world::World;

#[derive(Clone, Debug)]
enum Step {
    /// Adds random ids, among them ones that were removed.
    Insert(usize),
    /// Removes random ids, among them ones that are absent.
    Remove(usize),
    Plan,
    /// Finishes one of the planned merges, in any order.
    Finish(prop::sample::Index),
    Settle,
    Snapshot,
    /// Carries on from a snapshot, with merges from the abandoned index still to finish.
    Rewind,
}

fn step() -> impl Strategy<Value = Step> {
    prop_oneof![
        4 => (1..400usize).prop_map(Step::Insert),
        4 => (1..400usize).prop_map(Step::Remove),
        4 => Just(Step::Plan),
        4 => any::<prop::sample::Index>().prop_map(Step::Finish),
        1 => Just(Step::Settle),
        1 => Just(Step::Snapshot),
        1 => Just(Step::Rewind),
    ]
}

proptest! {
    #![proptest_config(ProptestConfig {
        rng_seed: RngSeed::Fixed(1),
        failure_persistence: None,
        ..ProptestConfig::default()
    })]

    #[test]
    fn a_built_index_is_exact(seed: u64, count in prop_oneof![0..200u64, 200..3000u64]) {
        let mut world = World::new(seed);
        let index = world.build(count);
        world.check(&index, 25);
    }

    #[test]
    fn changes_merges_and_snapshots_keep_it_exact(
        seed: u64,
        count in 0..600u64,
        steps in prop::collection::vec(step(), 1..20),
    ) {
        let mut world = World::new(seed);
        let mut index = world.build(count);
        let mut planned: Vec<Merge> = Vec::new();
        let mut snapshots = Vec::new();
        for step in steps {
            match step {
                Step::Insert(count) => for _ in 0..count {
                    let id = world.rng.random_range(..1000);
                    if !world.cases.contains_key(&id) {
                        let (partition, point) = world.add(id);
                        index.insert(id, partition, &point);
                    }
                },
                Step::Remove(count) => for _ in 0..count {
                    let id = world.rng.random_range(..1000);
                    prop_assert_eq!(index.remove(id), world.cases.remove(&id).is_some());
                },
                Step::Plan => planned.extend(index.plan_merge()),
                Step::Finish(which) => if !planned.is_empty() {
                    index.finish_merge(planned.swap_remove(which.index(planned.len())).run());
                },
                Step::Settle => {
                    index.settle();
                    prop_assert!(index.plan_merge().is_none());
                }
                Step::Snapshot => snapshots.push((index.clone(), world.cases.clone())),
                Step::Rewind => if let Some(snapshot) = snapshots.pop() {
                    (index, world.cases) = snapshot;
                },
            }
            world.check(&index, 1);
        }
        for (snapshot, cases) in snapshots {
            world.cases = cases;
            world.check(&snapshot, 2);
        }
    }
}

#[test]
fn nine_in_ten_removed_and_one_restored() {
    for seed in 0..8 {
        let mut world = World::new(seed);
        let mut index = world.build(10_000);
        let (partition, point) = world.cases[&7].clone();
        for id in (0..10_000).filter(|id| id % 10 != 0) {
            assert!(index.remove(id));
            world.cases.remove(&id);
        }
        let merge = index.plan_merge().expect("most of the shard is removed");
        index.insert(7, partition, &point);
        world.cases.insert(7, (partition, point));
        world.check(&index, 10);
        index.finish_merge(merge.run());
        assert!(index.plan_merge().is_none());
        world.check(&index, 10);
    }
}

/// Rotating a point rounds it by more than the spacing here, so the slack alone keeps this exact.
#[test]
fn a_fine_lattice_far_from_the_centre_of_rotation() {
    let ids: Vec<u64> = (0..4000).collect();
    let point = |&id: &u64| {
        let far = if id < 1000 { 1e6 } else { 0.0 };
        [id % 10, id / 10 % 10, id / 100].map(|step| far + step as f32 / 16.0)
    };
    let points: Vec<f32> = ids.iter().flat_map(point).collect();
    let metric = Metric::new(Norm::Euclidean, vec![Column::PLAIN; 3]);
    let index = Index::build(metric, &ids, &[0; 4000], &points);
    for query in points.chunks(3).take(1000).step_by(7) {
        assert_eq!(index.search(0, query, 5), index.scan(0, query, 5));
    }
}

#[test]
fn a_filter_may_search_too() {
    let mut world = World::new(1);
    let index = world.build(500);
    let (partition, point) = &world.cases[&0];
    let nearest = index.search(*partition, point, 5);
    let among_them = |id| {
        index
            .search(*partition, point, 5)
            .iter()
            .any(|found| found.id == id)
    };
    assert_eq!(
        index.search_where(*partition, point, 50, among_them),
        nearest
    );
}

#[test]
fn indexes_and_merges_cross_threads() {
    let mut world = World::new(0);
    let mut index = Index::new(world.metric.clone());
    for id in 0..2000 {
        let (partition, point) = world.add(id);
        index.insert(id, partition, &point);
    }
    let merge = index.plan_merge().expect("many cases are unmerged");
    let merged = std::thread::scope(|scope| {
        scope.spawn(|| world.check(&index, 10));
        scope.spawn(|| merge.run()).join().unwrap()
    });
    index.finish_merge(merged);
    world.check(&index, 10);
}
