//! Merges that race with other changes.

use precedent_index::{Column, Index, Metric, Neighbour, Norm};

/// Case `id` lies at `id` on a line, and the lower half is removed so that a merge is due.
fn half_removed() -> Index {
    let ids: Vec<u64> = (0..1000).collect();
    let points: Vec<f32> = ids.iter().map(|&id| id as f32).collect();
    let metric = Metric::new(Norm::Manhattan, vec![Column::PLAIN]);
    let mut index = Index::build(metric, &ids, &[0; 1000], &points);
    (0..500).for_each(|id| assert!(index.remove(id)));
    index
}

fn nearest(index: &Index, query: f32) -> (u64, f32) {
    let Neighbour { id, distance } = index.search(0, &[query], 1)[0];
    (id, distance)
}

#[test]
fn a_case_moved_during_a_merge_is_found_only_where_it_went() {
    let mut index = half_removed();
    let merged = index.plan_merge().unwrap().run();
    index.remove(700);
    index.insert(700, 0, &[-5.0]);
    index.finish_merge(merged);

    assert!(index.plan_merge().is_none());
    assert_eq!(index.len(), 500);
    assert_eq!(nearest(&index, 700.0), (699, 1.0));
    assert_eq!(nearest(&index, -5.0), (700, 0.0));
}

#[test]
fn a_merge_from_another_index_is_dropped() {
    let mut index = half_removed();
    index.finish_merge(half_removed().plan_merge().unwrap().run());
    assert!(index.plan_merge().is_some());
}

#[test]
fn a_merge_from_a_clone_does_not_bring_its_removals() {
    let mut index = half_removed();
    let mut clone = index.clone();
    clone.remove(700);
    index.finish_merge(clone.plan_merge().unwrap().run());
    assert_eq!(nearest(&index, 700.0), (700, 0.0));
}

#[test]
fn an_index_emptied_during_a_merge_stays_empty() {
    let mut index = half_removed();
    let merged = index.plan_merge().unwrap().run();
    (500..1000).for_each(|id| assert!(index.remove(id)));
    index.finish_merge(merged);
    assert!(index.is_empty());
    assert_eq!(index.search(0, &[0.0], 5), []);
}
