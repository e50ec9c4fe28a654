use precedent_formats::{InferOptions, Inferred, infer};

use super::*;

fn options(solution: &[&str]) -> InferOptions {
    InferOptions {
        solution: solution.iter().map(ToString::to_string).collect(),
        ..InferOptions::default()
    }
}

fn inferred(file: &str, solution: &[&str]) -> Inferred {
    infer(file.as_bytes(), None, &options(solution)).unwrap()
}

/// A table of 60 rows with a constant attribute, a solution `y`, and the column under test.
fn table(name: &str, cell: impl Fn(usize) -> String) -> String {
    let rows = (0..60).map(|row| format!("5,a,\"{}\"\n", cell(row)));
    format!("x,y,{name}\n{}", rows.collect::<String>())
}

fn cycle(values: &[&str]) -> impl Fn(usize) -> String {
    |row| values[row % values.len()].to_owned()
}

/// The column's kind, or why it was left out.
fn verdict(name: &str, cell: impl Fn(usize) -> String) -> String {
    let inferred = inferred(&table(name, cell), &["y"]);
    match inferred.attributes.get(1) {
        Some(column) => format!("{:?}", column.attribute.kind),
        None => inferred.left_out[0].1.clone(),
    }
}

#[test]
fn attributes_get_the_kind_of_their_values() {
    assert_eq!(verdict("c", cycle(&["0", "1"])), "Number");
    assert_eq!(verdict("c", cycle(&["Yes", "no", ""])), "Boolean");
    assert_eq!(verdict("c", cycle(&["none", "brown"])), "Category");
    assert_eq!(verdict("c", cycle(&["1", "2", "3", "spare"])), "Category");
    assert_eq!(verdict("line_id", cycle(&["1", "2", "3"])), "Category");
    assert_eq!(
        verdict("c", cycle(&["high", "low", "Medium"])),
        r#"Ordered(["low", "Medium", "high"])"#
    );
    assert_eq!(
        verdict("c", cycle(&["1.5", "2.5", "-", "3.5", "offline"])),
        "Number"
    );
    assert_eq!(
        verdict("speed", |row| (1400 + 7 * row).to_string()),
        "Number"
    );
    assert_eq!(verdict("time", |row| (30 + row % 7).to_string()), "Number");
}

#[test]
fn columns_that_describe_no_problem_are_left_out_with_the_reason() {
    assert_mentions(&verdict("n", |row| row.to_string()), &["counts the rows"]);
    assert_mentions(
        &verdict("orderId", |row| (900 - 7 * row).to_string()),
        &["an id"],
    );
    assert_mentions(&verdict("product", |row| format!("M{row}")), &["an id"]);
    assert_mentions(
        &verdict("seen", |row| format!("03/04/2026 10:{row:02}")),
        &["times"],
    );
    assert_mentions(
        &verdict("ts", |row| (1_772_366_400 + 9 * row).to_string()),
        &["times"],
    );
    assert_mentions(&verdict("c", |row| format!("g{row:064x}")), &["an id"]);
    assert_mentions(&verdict("c", |row| format!("{row}.5 °C")), &["units"]);
    assert_mentions(&verdict("c", cycle(&["", "NA"])), &["empty"]);
}

#[test]
fn free_text_and_lists_are_attributes() {
    assert_eq!(
        verdict("c", |row| format!("noise heard at bearing {row}")),
        "Text"
    );
    assert_eq!(
        verdict(
            "c",
            cycle(&["stopped by the operator", "tripped on high current"])
        ),
        "Category"
    );
    assert_eq!(verdict("c", cycle(&["low oil|hot", "hot", ""])), "Set");
    assert_eq!(verdict("c", cycle(&["[1.5, 2]", "[3]"])), "Series");

    let line = r#"{"y": "a", "alarms": [101, 7], "alarm_log": ["hot"], "embedding": [0.1, 0.2], "motor": {"amps": 3, "trace": [1, 2]}, "parts": [{"n": 1}]}"#;
    let inferred = inferred(line, &["y"]);
    let kinds = inferred
        .attributes
        .iter()
        .map(|a| format!("{}:{:?}", a.attribute.name, a.attribute.kind));
    assert_eq!(
        kinds.collect::<Vec<_>>().join(" "),
        "alarms:Set alarm_log:Sequence embedding:Vector motor.amps:Number motor.trace:Series"
    );
    assert_eq!(inferred.left_out[0].0, "parts");
}

#[test]
fn solutions_are_codes_amounts_or_prose() {
    let kind =
        |cell: &dyn Fn(usize) -> String| inferred(&table("s", cell), &["s"]).fields[0].field.kind;
    assert_eq!(kind(&cycle(&["0.0", "1.0"])), FieldKind::Category);
    assert_eq!(kind(&cycle(&["4012", "4107", "ok"])), FieldKind::Category);
    assert_eq!(
        kind(&cycle(&[
            "wear of the outer race",
            "leak at the shaft seal"
        ])),
        FieldKind::Category
    );
    assert_eq!(kind(&cycle(&["0.5", "1"])), FieldKind::Number);
    assert_eq!(kind(&|row| (1400 + row).to_string()), FieldKind::Number);
    assert_eq!(
        kind(&|row| format!("replace the seal of pump {row}")),
        FieldKind::Text
    );
}

#[test]
fn a_table_and_its_json_give_the_same_schema() {
    let table = "Title\nAsset;Time;Torque [Nm];Outcome;Remedy;Fault\np;2026-03-01;1,2;worked;Oil it;wear\np;2026-03-02;;;;wear\np;2026-03-03;76;;;leak";
    let json = r#"{"Asset":"p","Time":"2026-03-01","Torque [Nm]":1.2,"Outcome":"worked","Remedy":"Oil it","Fault":"wear"}
        {"Fault":"wear"}
        {"problem":{"Torque [Nm]":76},"solution":{"Fault":"leak"},"count":1}"#;
    for file in [table, json] {
        let inferred = inferred(file, &["fault", "remedy"]);
        let [torque] = &inferred.attributes[..] else {
            panic!("{inferred:?}")
        };
        assert_eq!(torque.attribute.name.as_str(), "Torque [Nm]");
        assert_eq!(torque.attribute.unit.as_deref(), Some("Nm"));
        assert_eq!(torque.summary, "1.2 to 76, 33% missing");
        let fields: Vec<_> = inferred
            .fields
            .iter()
            .map(|f| (f.field.name.as_str(), f.field.kind))
            .collect();
        assert_eq!(
            fields,
            [("Fault", FieldKind::Category), ("Remedy", FieldKind::Text)]
        );
        let json = |input: &Input| serde_json::to_value(input).unwrap();
        assert_eq!(
            json(&inferred.input),
            json(&input(
                r#"{"asset":"Asset","time":"Time","outcome":"Outcome"}"#
            ))
        );
        assert_eq!(inferred.rows, 3);
    }
}

#[test]
fn an_ignored_column_is_not_read_on_the_strength_of_its_name() {
    let options = InferOptions {
        ignore: vec!["asset".to_owned()],
        ..options(&["fault"])
    };
    let file = "asset,vibration,fault\np,1,a";
    let inferred = infer(file.as_bytes(), None, &options).unwrap();
    assert_eq!(
        read_with(&inferred.input, file, Want::Problems).unwrap(),
        ["vibration=1"]
    );
}

#[test]
fn what_cannot_be_inferred_says_why() {
    let table: [(_, &[&str]); 6] = [
        ("Title\n,,1,1\na,b,c,d\n1,2,3,4", &["`y`", "`a`, `b`"]),
        ("x,y\n", &["no rows"]),
        ("x,y\n1,", &["`y` has no values"]),
        ("x,y\n,a", &["no column is left", "`x`: it is empty"]),
        ("x;y\n1,234;a", &["input.decimal_mark"]),
        ("time,x,y\n03/04/2026,1,a", &["input.date_order"]),
    ];
    for (file, parts) in table {
        let error = infer(file.as_bytes(), None, &options(&["y"])).unwrap_err();
        assert_mentions(&error.to_string(), parts);
    }
}
