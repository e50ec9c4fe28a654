use super::*;

const CONFIG: &str = r#"
[input]
decimal_mark = "comma"

[attributes]
"=level" = { type = "number" }
mode = { type = "category" }
running = { type = "boolean" }

[solution]
fault = { type = "category" }
remedy = { type = "text" }

[window]
readings = 3

[reasoning]
similarity = "euclidean"
"#;

#[test]
fn a_csv_export_imports_whole_and_holds_no_formula() {
    let texts = [
        "=1+1",
        "+SUM(A1)",
        "-2",
        "@cmd",
        "'quoted",
        "a; =2*2",
        "a\n\"=3",
        "a,\"b\"\t-c",
        "plain",
    ];
    let cases = texts.iter().zip(1..).map(|(text, n)| {
        let case = json!({
            "asset": text, "time": format!("2026-03-01T12:00:0{n}.5Z"),
            "problem": {"=level": -1.234 * f64::from(n), "mode": text, "running": n % 2 == 0},
            "solution": {"fault": "wear", "remedy": text},
            "count": 3, "worked": 2, "failed": n % 2, "why": text, "rejected": n == 4,
            "window": [{"time": "2026-03-01T11:00:00Z", "values": {"=level": 1.234}}],
        });
        format!("{case}\n")
    });
    let (original, copy) = (Project::new(CONFIG), Project::new(CONFIG));
    original.write("cases.jsonl", String::from_iter(cases));
    original.ok(&["import", "cases.jsonl"]);

    let csv = original.ok(&["export", "--format", "csv"]);
    for cell in csv
        .split([',', ';', '\t', '\n'])
        .map(|cell| cell.trim_matches([' ', '"']))
    {
        let is_formula = cell.starts_with(['=', '+', '-', '@']) && cell.parse::<f64>().is_err();
        assert!(!is_formula, "{cell:?} in {csv}");
    }
    copy.write("cases.csv", csv);
    let imported = copy.run(&["import", "cases.csv"]);
    assert_eq!((imported.success, &*imported.err), (true, ""));
    let exported = original.json(&["export"]);
    assert!(exported.len() >= texts.len() - 1);
    assert_eq!(exported[0]["why"], texts[0]);
    assert_eq!(copy.json(&["export"]), exported);
    assert_has(
        &original.ok(&["import", copy.path("cases.csv").to_str().unwrap()]),
        "0 rows added",
    );
}
