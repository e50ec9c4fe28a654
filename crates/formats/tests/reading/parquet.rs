//! The files were written by pyarrow and DuckDB, with `tests/clients/write_parquet.py`.

use std::collections::BTreeSet;

use precedent_formats::{InferOptions, infer};
use rand::{RngExt, SeedableRng};
use rand_pcg::Pcg64;

use super::*;

const ROWS: [&str; 3] = [
    "asset=pump-7 time=2026-03-01T12:00:00Z temperature=81.5 vibration=7.2 mode=auto running=true fault=wear",
    "asset=pump-7 temperature=-1.234 mode=say \"a\",\nb running=false vibration!NotFinite fault=leak",
    "asset=pump-8 time=2026-03-01T12:00:00Z fault=wear",
];

fn files() -> [Vec<u8>; 2] {
    ["snappy", "delta-local-time"].map(|name| fixture(&format!("tables/{name}.parquet")))
}

#[test]
fn typed_columns_are_read_whatever_the_settings_for_text() {
    let settings = input(r#"{"decimal_mark": "comma", "time_zone": "+01:00"}"#);
    let [utc, local] = files().map(|file| read_with(&settings, file, Want::Cases).unwrap());
    assert_eq!(utc, ROWS);
    assert_eq!(local, ROWS.map(|row| row.replace("T12", "T11")));
}

#[test]
fn a_struct_has_a_column_for_each_field_and_a_list_is_a_value() {
    let attributes = vec![
        Attribute::new("motor.current", Kind::Number),
        Attribute::new("alarms", Kind::Set),
    ];
    let schema = Schema::new(attributes, vec![Field::new("fault", FieldKind::Category)]).unwrap();
    let (decoder, [file, _]) = (Decoder::new(schema.into(), &Input::default()), files());
    let json = br#"{"motor": {"current": 12}, "alarms": ["high", "trip"]}"#;
    let values = |event: &precedent_core::Event| {
        let attributes = decoder.schema().attributes().iter();
        attributes
            .map(|a| event.problem.get(a).unwrap())
            .collect::<Vec<_>>()
    };
    let (_, row) = read_rows(&decoder, &file[..], None, Want::Cases)
        .unwrap()
        .next()
        .unwrap()
        .unwrap();
    assert_eq!(values(&row.event), values(&decoder.json(json).unwrap()));

    let options = InferOptions {
        solution: vec!["fault".into()],
        ..InferOptions::default()
    };
    let inferred = infer(&file[..], None, &options).unwrap();
    assert_eq!(
        (inferred.rows, inferred.input.time.as_deref()),
        (3, Some("time"))
    );
}

#[test]
fn an_interval_column_is_skipped() {
    let file = fixture("tables/interval.parquet");
    assert_eq!(cases(file), ["vibration=7.2 fault=wear"]);
}

#[test]
fn a_table_whose_first_column_is_par1_is_text() {
    assert_eq!(
        cases("PAR1,vibration,fault\n5,1,wear\n"),
        ["vibration=1 fault=wear"]
    );
}

#[test]
fn a_file_that_was_cut_short_is_refused() {
    let [file, _] = files();
    for length in (5..file.len()).step_by(7) {
        assert_mentions(&refusal(&file[..length]), &["Parquet"]);
    }
}

#[test]
fn random_damage_ends_in_rows_or_a_refusal() {
    let cases = std::env::var("PROPTEST_CASES").map_or(300, |cases| cases.parse().unwrap());
    let mut rng = Pcg64::seed_from_u64(7);
    let files = files().into_iter().cycle().take(cases);
    let refused = files.filter_map(|mut file| {
        for _ in 0..rng.random_range(1..4) {
            let at = rng.random_range(5..file.len());
            file[at] = rng.random();
        }
        read_with(&Input::default(), file, Want::Cases).err()
    });
    assert!((1..cases).contains(&refused.count()));
}

#[test]
fn a_huge_length_anywhere_is_not_believed() {
    let mut refusals = BTreeSet::new();
    for file in files() {
        // The first columns' pages, and the start of the footer, which has the schema.
        let footer = file.len()
            - 8
            - u32::from_le_bytes(*file[file.len() - 8..].first_chunk().unwrap()) as usize;
        let damaged = with_huge_lengths(&file).enumerate();
        for (_, bytes) in damaged
            .filter(|(n, _)| n / 4 < 200 || (footer..footer + 40).contains(&(n / 4)) || n % 29 == 0)
        {
            refusals.extend(
                read_with(&Input::default(), bytes, Want::Cases)
                    .err()
                    .map(|e| e.to_string()),
            );
        }
    }
    let refusals = Vec::from_iter(refusals).join("\n");
    assert_mentions(
        &refusals,
        &[
            "a page has more than",
            "too many values",
            "damaged or cut short",
        ],
    );
}
