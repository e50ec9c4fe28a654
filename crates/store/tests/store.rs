use std::collections::HashMap;
use std::fs;
use std::path::Path;
use std::time::Duration;

use jiff::{SignedDuration, Timestamp};
use precedent_core::revise::Proposed;
use precedent_core::*;
use precedent_store::*;
use proptest::prelude::*;

const NOW: Timestamp = Timestamp::constant(1_800_000_000, 0);
const RETENTION: Retention = Retention {
    age: Duration::from_secs(3600),
    bytes: 10_000,
};

fn open(folder: &Path) -> Result<Store, StoreError> {
    Store::open(folder, RETENTION)
}

fn event(asset: &str, level: f64) -> Event {
    let attributes = vec![Attribute::new("level", Kind::Number)];
    let schema = Schema::new(attributes, vec![Field::new("fault", FieldKind::Category)]).unwrap();
    let mut event = Event::from(Problem::new(&schema));
    event.problem.set(&schema.attributes()[0], level.into());
    event.asset = Some(asset.into());
    event
}

fn proposed(id: u128) -> Proposed {
    Proposed {
        id,
        status: Status::Unknown,
        solution: None,
        cited: vec![],
        plan: None,
    }
}

/// Stores a page of one large proposal.
fn put(store: &Store, id: u128) -> (u64, Slot) {
    let mut page = Page::default();
    let slot = page.push(&event(&"p".repeat(1000), 1.0), &proposed(id));
    (store.proposals.put(&page, NOW).unwrap(), slot.unwrap())
}

fn id_at(store: &Store, (page, slot): (u64, Slot), now: Timestamp) -> Option<u128> {
    let issued = store.proposals.get(page, slot, now).unwrap();
    issued.map(|issued| issued.proposed.id)
}

fn begin(id: u64, bytes: usize) -> Entry {
    Entry::ImportBegin(Import {
        id,
        source: "x".repeat(bytes),
        by: "engineer".into(),
        at: NOW,
    })
}

#[test]
fn the_journal_reopens_whole_with_entries_of_any_size() {
    let folder = tempfile::tempdir().unwrap();
    let entries: Vec<Entry> = (0..40)
        .map(|id| begin(id, [10, 300_000][id as usize % 2]))
        .collect();
    for group in entries.chunks(15) {
        open(folder.path())
            .unwrap()
            .journal
            .append(group, |_| {})
            .unwrap();
    }
    let store = open(folder.path()).unwrap();
    let read = store.journal.read(1..=store.journal.head().position);
    assert!(
        format!("{:?}", read.collect::<Result<Vec<_>, _>>().unwrap()) == format!("{entries:?}")
    );
}

#[test]
fn a_journal_that_lost_its_end_is_refused() {
    let folder = tempfile::tempdir().unwrap();
    let store = open(folder.path()).unwrap();
    for id in 0..8 {
        store.journal.append(&[begin(id, 1000)], |_| {}).unwrap();
    }
    drop(store);
    let path = folder.path().join("journal/db");
    let mut log = fs::read(&path).unwrap();
    let last = log
        .windows(1000)
        .rposition(|bytes| bytes.iter().all(|&byte| byte == b'x'))
        .unwrap();
    log[last] = b'y';
    fs::write(path, log).unwrap();
    assert!(matches!(open(folder.path()), Err(StoreError::Damaged(_))));
}

#[test]
fn a_store_opens_in_one_place_and_one_format() {
    let folder = tempfile::tempdir().unwrap();
    let store = open(folder.path()).unwrap();
    assert!(matches!(open(folder.path()), Err(StoreError::InUse)));
    drop(store);
    fs::write(folder.path().join("FORMAT"), "precedent store 99\n").unwrap();
    assert!(matches!(open(folder.path()), Err(StoreError::Format(found)) if found.ends_with("99")));
}

#[test]
fn proposals_expire_by_size_and_by_age() {
    let folder = tempfile::tempdir().unwrap();
    let mut pages = Vec::new();
    for ids in [0..15, 15..20] {
        let store = open(folder.path()).unwrap();
        pages.extend(ids.map(|id| put(&store, id)));
        store.proposals.flush().unwrap();
    }
    let store = open(folder.path()).unwrap();
    let kept = |now| -> Vec<u128> {
        pages
            .iter()
            .filter_map(|&at| id_at(&store, at, now))
            .collect()
    };
    assert_eq!(kept(NOW), (10..20).collect::<Vec<_>>());
    assert_eq!(id_at(&store, (pages[19].0, pages[18].1), NOW), None);
    assert_eq!(kept(NOW + SignedDuration::from_hours(2)), []);
}

#[test]
fn single_proposals_share_pages_and_outlast_the_process() {
    let folder = tempfile::tempdir().unwrap();
    let mut kept = Vec::new();
    for ids in [0..40, 40..80] {
        let store = open(folder.path()).unwrap();
        for id in ids {
            let now = NOW + SignedDuration::from_secs(5 * id as i64);
            kept.push(match id % 30 {
                29 => put(&store, id),
                _ => (store.proposals.add(&event("p", 1.0), &proposed(id), now)).unwrap(),
            });
        }
        assert_eq!(
            id_at(&store, *kept.last().unwrap(), NOW),
            Some(kept.len() as u128 - 1)
        );
    }
    assert_eq!(kept[0].0, kept[9].0);

    let store = open(folder.path()).unwrap();
    let found = kept.iter().filter_map(|&at| id_at(&store, at, NOW));
    assert!(found.eq(0..80));
    let mut recent = Vec::new();
    let visit = |_, page: &[u8]| Page::read(page).map(|issued| recent.extend(issued));
    let time = NOW + SignedDuration::from_secs(5 * 50);
    store.proposals.since(time, NOW, visit).unwrap();
    let ids: Vec<u128> = recent.iter().map(|issued| issued.proposed.id).collect();
    assert!(ids.ends_with(&Vec::from_iter(50..80)) && !ids.contains(&0));
}

#[test]
fn a_journal_is_whole_across_the_closings_that_free_its_cache() {
    let folder = tempfile::tempdir().unwrap();
    let store = open(folder.path()).unwrap();
    let entry = [begin(7, 4 << 20)];
    for _ in 0..18 {
        store.journal.append(&entry, |_| {}).unwrap();
    }
    let written = Journal::encode(&entry[0]).unwrap();
    assert!((1..=18).all(|position| store.journal.encoded(position).unwrap() == written));
}

#[test]
fn checkpoints_add_up_for_each_partition() {
    let folder = tempfile::tempdir().unwrap();
    let store = open(folder.path()).unwrap();
    let save = |partition, next, windows: &[(&str, bool)]| {
        let windows = windows
            .iter()
            .map(|&(asset, kept)| (asset.into(), kept.then(Log::default)));
        let checkpoint = Checkpoint {
            mark: Mark { committed: 0, next },
            changes: Changes {
                logs: windows.collect(),
                ..Changes::default()
            },
        };
        store
            .checkpoints
            .save("faults", partition, &checkpoint)
            .unwrap();
    };
    save(0, 5, &[("a", true), ("b", true)]);
    save(0, 9, &[("a", false)]);
    save(1, 2, &[("c", true)]);
    let loaded = store.checkpoints.load("faults", 0).unwrap();
    assert_eq!(
        (loaded.mark.next, loaded.changes.logs.into_keys().collect()),
        (9, vec![Asset::from("b")])
    );
}

#[test]
fn a_backup_restores_whole_or_is_refused() {
    let (folder, copy) = (tempfile::tempdir().unwrap(), tempfile::tempdir().unwrap());
    let store = open(folder.path()).unwrap();
    let head = store
        .journal
        .append(&[begin(1, 9), begin(2, 9)], |head| head.base = 7)
        .unwrap();
    let mut bytes = Vec::new();
    backup::write(&store.journal, &mut bytes).unwrap();
    for at in 0..bytes.len() {
        let mut flipped = bytes.clone();
        flipped[at] ^= 0x40;
        assert!(
            backup::verify(&bytes[..at]).is_err() && backup::verify(&flipped[..]).is_err(),
            "byte {at}"
        );
    }
    let restored = open(copy.path()).unwrap();
    assert_eq!(
        backup::restore(&bytes[..], &restored.journal, |_| {}).unwrap(),
        head
    );
    assert_eq!(
        restored.journal.encoded(2).unwrap(),
        store.journal.encoded(2).unwrap()
    );
}

#[test]
fn damaged_recent_proposals_are_discarded_and_the_journal_is_not() {
    let folder = tempfile::tempdir().unwrap();
    let store = open(folder.path()).unwrap();
    store.journal.append(&[begin(1, 9)], |_| {}).unwrap();
    put(&store, 1);
    drop(store);
    fs::write(folder.path().join("recent/conf"), [0xff; 64]).unwrap();
    let store = open(folder.path()).unwrap();
    assert_eq!(id_at(&store, put(&store, 2), NOW), Some(2));
    assert_eq!(store.journal.head().position, 1);
}

proptest! {
    #![proptest_config(ProptestConfig {
        cases: 64,
        rng_seed: proptest::test_runner::RngSeed::Fixed(1),
        failure_persistence: None,
        ..ProptestConfig::default()
    })]

    #[test]
    fn a_page_gives_back_each_window(
        capacity in 1..5usize,
        stream in prop::collection::vec((0..3u8, -2..3i64), 1..40),
    ) {
        let (mut page, mut windows, mut events) = (Page::default(), HashMap::<u8, Window>::new(), vec![]);
        for (sequence, (asset, jitter)) in (0..).zip(stream) {
            let mut event = event(&asset.to_string(), sequence as f64);
            event.time = Timestamp::from_second(sequence as i64 + jitter).ok();
            let window = windows.entry(asset).or_default();
            window.push(Reading::of(&event, sequence), capacity);
            event.problem.window = if jitter < 0 { window.in_order_of_time() } else { window.clone() };
            // The first few belong to an earlier page.
            if sequence > 3 {
                events.push((page.push(&event, &proposed(0)).unwrap(), event));
            }
        }
        let all = Page::read(page.bytes()).unwrap();
        prop_assert_eq!(all.len(), events.len());
        for ((slot, event), read) in events.into_iter().zip(all) {
            let found = Page::find(page.bytes(), slot).unwrap().unwrap();
            prop_assert_eq!(format!("{:?}", found.event), format!("{event:?}"));
            prop_assert_eq!(format!("{:?}", read.event), format!("{event:?}"));
        }
    }
}
