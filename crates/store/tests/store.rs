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

/// sled's background threads may hold its lock for a moment after it is dropped.
fn open(folder: &Path) -> Result<Store, StoreError> {
    let attempts = (0..100_000).map(|_| Store::open(folder, RETENTION));
    attempts
        .into_iter()
        .find(|result| !matches!(result, Err(StoreError::Io(_))))
        .unwrap()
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
    }
}

fn page_of(id: u128) -> Page {
    let mut page = Page::default();
    page.push(&event(&"p".repeat(1000), 1.0), &proposed(id))
        .unwrap();
    page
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
        pages.extend(ids.map(|id| store.proposals.put(&page_of(id), NOW).unwrap()));
        store.proposals.flush().unwrap();
    }
    let store = open(folder.path()).unwrap();
    let kept = |now| -> Vec<u128> {
        let found = pages
            .iter()
            .filter_map(|&page| store.proposals.get(page, 0, now).unwrap());
        found.map(|issued| issued.proposed.id).collect()
    };
    assert_eq!(kept(NOW), (10..20).collect::<Vec<_>>());
    assert!(store.proposals.get(pages[19], 1, NOW).unwrap().is_none());
    assert_eq!(kept(NOW + SignedDuration::from_hours(2)), []);
}

#[test]
fn checkpoints_add_up_for_each_partition() {
    let folder = tempfile::tempdir().unwrap();
    let store = open(folder.path()).unwrap();
    let save = |partition, next, windows: &[(&str, bool)]| {
        let windows = windows
            .iter()
            .map(|&(asset, kept)| (asset.into(), kept.then(Window::default)));
        let checkpoint = Checkpoint {
            mark: Mark { committed: 0, next },
            windows: windows.collect(),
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
        (loaded.mark.next, loaded.windows.into_keys().collect()),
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
    store.proposals.put(&page_of(1), NOW).unwrap();
    drop(store);
    fs::write(folder.path().join("recent/conf"), [0xff; 64]).unwrap();
    let store = open(folder.path()).unwrap();
    let page = (0..100_000)
        .find_map(|_| store.proposals.put(&page_of(2), NOW).ok())
        .unwrap();
    assert_eq!(
        store
            .proposals
            .get(page, 0, NOW)
            .unwrap()
            .unwrap()
            .proposed
            .id,
        2
    );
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
        for (place, event) in events {
            let found = Page::find(page.bytes(), place).unwrap().unwrap().event;
            prop_assert_eq!(format!("{found:?}"), format!("{event:?}"));
        }
    }
}
