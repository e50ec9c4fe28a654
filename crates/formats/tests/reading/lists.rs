//! Sets, sequences, series, text and nested objects, from every kind of source.

use precedent_core::{Event, limits};
use precedent_formats::protobuf;

use super::*;

fn rich() -> Decoder {
    let kinds = [
        ("alarms", Kind::Set),
        ("log", Kind::Sequence),
        ("motor.torque", Kind::Series),
        ("note", Kind::Text),
        ("fx", Kind::Vector),
    ];
    let mut attributes = kinds.map(|(name, kind)| Attribute::new(name, kind));
    attributes[4].length = Some(2);
    let schema = Schema::new(
        attributes.into(),
        vec![Field::new("fault", FieldKind::Category)],
    );
    Decoder::new(Arc::new(schema.unwrap()), &Input::default())
}

fn values(event: &Event) -> String {
    let decoder = rich();
    let values = decoder
        .schema()
        .attributes()
        .iter()
        .filter_map(|a| Some(format!("{}={}", a.name, event.problem.get(a)?)));
    let gaps = event
        .gaps
        .iter()
        .map(|gap| format!("{}!{:?}", gap.attribute, gap.reason));
    values.chain(gaps).collect::<Vec<_>>().join(" ")
}

fn from_json(json: &str) -> String {
    values(&rich().json(json.as_bytes()).unwrap())
}

fn from_file(file: &str) -> Vec<String> {
    let decoder = rich();
    let rows = read_rows(&decoder, file.as_bytes(), None, Want::Problems).unwrap();
    rows.map(|row| values(&row.unwrap().1.event)).collect()
}

#[test]
fn every_source_gives_the_same_values() {
    let expected = r#"alarms=["7", "low oil"] log=["b", "a", "b"] motor.torque=[1.5, -2.0] note=seal, wet fx=[3.0, 4.0]"#;
    let json = r#"{"alarms": ["low oil", 7, "LOW OIL"], "log": ["b", "a", "b"], "motor": {"torque": [1.5, "-2"]}, "note": "seal, wet", "fx": [3, 4]}"#;
    assert_eq!(from_json(json), expected);
    assert_eq!(from_file(json), [expected]);
    let table = "alarms,log,motor.torque,note,fx_1,fx_2
low oil|7,b;a;b,1.5 -2,\"seal, wet\",3,4
\"low oil, 7\",\"[\"\"b\"\",\"\"a\"\",\"\"b\"\"]\",\"1.5, -2\",\"seal, wet\",3,4
";
    assert_eq!(from_file(table), [expected; 2]);

    let list = |items: &[prost_types::Value]| prost_types::Value::from(items.to_vec());
    let motor = std::collections::BTreeMap::from([(
        "torque".to_owned(),
        list(&[1.5.into(), (-2.0).into()]),
    )]);
    let fields = [
        ("alarms", list(&["low oil".into(), 7.0.into()])),
        ("log", list(&["b".into(), "a".into(), "b".into()])),
        ("motor", motor.into()),
        ("note", "seal, wet".into()),
        ("fx", list(&[3.0.into(), 4.0.into()])),
    ];
    let fields = fields.map(|(name, value)| (name.to_owned(), value)).into();
    let message = precedent_proto::Event {
        problem: Some(prost_types::Struct { fields }),
        ..Default::default()
    };
    assert_eq!(
        values(&protobuf::whole_event(&rich(), &message).unwrap()),
        expected
    );
}

#[test]
fn an_empty_set_is_a_value_and_an_empty_cell_or_series_is_none() {
    assert_eq!(
        from_json(r#"{"alarms": [], "log": "", "motor": {"torque": []}, "fx": null}"#),
        "alarms=[]"
    );
}

#[test]
fn a_list_that_cannot_be_used_is_a_gap_and_the_rest_is_kept() {
    let broken = r#"{"alarms": [["a"]], "log": "[a", "motor.torque": [1, null, 3], "fx": [1, 2, 3], "note": "wet"}"#;
    assert_eq!(
        from_json(broken),
        "note=wet alarms!Invalid fx!Invalid log!Invalid motor.torque!Invalid"
    );
    assert_eq!(
        from_json(r#"{"motor.torque": [1, NaN], "fx_1": 3}"#),
        "fx!Invalid motor.torque!NotFinite"
    );
    let (labels, numbers) = (
        "a|".repeat(limits::LIST_LABELS + 1),
        "1 ".repeat(limits::LIST_NUMBERS + 1),
    );
    assert_eq!(
        from_json(&format!(
            r#"{{"log": "{labels}", "motor.torque": "{numbers}"}}"#
        )),
        "log!TooLong motor.torque!TooLong"
    );
}

#[test]
fn decimal_commas_are_not_taken_for_separators() {
    assert_eq!(
        from_json(r#"{"motor.torque": "1,5; 2,25"}"#),
        "motor.torque=[1.5, 2.25]"
    );
}
