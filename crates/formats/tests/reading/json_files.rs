use std::io::{self, Read};
use std::path::Path;

use precedent_formats::{Format, RECORD_BYTES};

use super::*;

#[test]
fn lines_arrays_and_pretty_objects_read_alike() {
    let (a, b) = (
        r#""vibration":1,"fault":"a}\"""#,
        r#""vibration":2,"fault":"b","count":5"#,
    );
    let files = [
        format!("{{{a}}}\n\n{{{b}}}"),
        format!("\u{feff}{{{a}}}\r{{{b}}}\r"),
        format!(" [{{{a}}},{{{b}}}]"),
        format!("[\n {{\n{a}\n }},\n {{\n{b}\n }}\n]\n"),
        format!("{{\r\n{a}\r\n}}\r\n{{\r\n{b}\r\n}}\r\n"),
    ];
    for file in files {
        assert_eq!(
            cases(&file),
            ["vibration=1 fault=a}\"", "vibration=2 fault=b"],
            "{file}"
        );
    }
    assert_mentions(&refusal(format!("[{{{a}}},")), &["array", "line 1"]);
}

#[test]
fn a_bad_line_costs_only_itself() {
    let good = r#"{"vibration":1,"fault":"a"}"#;
    let huge = "x".repeat(2 * RECORD_BYTES);
    let (lines, _) = lines_and_notes(&format!("{{\"a\":\n{good}\n[1]\n{huge}\n{good}"));
    let good_lines: Vec<_> = lines.iter().map(|line| line.clone().ok()).collect();
    assert_eq!(good_lines, [None, Some(2), None, None, Some(5)]);
    assert_mentions(lines[3].as_ref().unwrap_err(), &["line 4", "limit"]);
}

#[test]
fn a_line_is_answered_before_the_next_arrives() {
    struct Silent;
    impl Read for Silent {
        fn read(&mut self, _: &mut [u8]) -> io::Result<usize> {
            panic!("waited for more input")
        }
    }
    let decoder = decoder();
    let pipe = b"{\"vibration\":1}\n".chain(Silent);
    let mut rows = read_rows(&decoder, pipe, None, Want::Problems).unwrap();
    assert_eq!(show(&rows.next().unwrap().unwrap().1), "vibration=1");
}

#[test]
fn an_exported_case_comes_back_with_its_evidence() {
    let case = |rest| {
        format!(
            r#"{{"id":"7",{rest},"problem":{{"vibration":1}},"solution":{{"fault":"a"}},"asset":"p"}}"#
        )
    };
    let rows = |ends: &[&str]| -> Vec<_> {
        ends.iter()
            .map(|end| format!("asset=p vibration=1 fault=a{end}"))
            .collect()
    };
    let full = case(r#""count":3,"worked":1,"failed":1,"rejected":true"#);
    let renamed = input(r#"{"asset":"run"}"#);
    assert_eq!(
        read_with(&renamed, &full, Want::Cases).unwrap(),
        rows(&[" Worked", " Failed", "", " rejected"])
    );
    assert_eq!(
        read_with(&renamed, &full, Want::Problems).unwrap(),
        ["asset=p vibration=1"]
    );
    assert_eq!(
        cases(case(r#""count":0,"rejected":true"#)),
        rows(&[" rejected"])
    );
    assert_eq!(cases(case(r#""time":null,"window":null"#)), rows(&[""]));
    assert_mentions(&refusal(case(r#""count":1e12"#)), &["`count`"]);
    assert_mentions(&refusal(case(r#""count":1,"worked":2"#)), &["`worked`"]);
}

#[test]
fn a_window_ends_with_the_current_reading() {
    let earlier =
        [1, 2, 3].map(|n| format!(r#"{{"time":"2026-03-0{n}","values":{{"vibration":{n}}}}}"#));
    let file = format!(
        r#"{{"window":[{}],"time":"2026-03-04","problem":{{"vibration":4}}}}"#,
        earlier.join(",")
    );
    let decoder = decoder();
    let mut rows = read_rows(&decoder, file.as_bytes(), None, Want::Problems).unwrap();
    let window = rows.next().unwrap().unwrap().1.event.problem.window;
    let slot = decoder.schema().attribute("vibration").unwrap().slot();
    let values: Vec<_> = window
        .newest_first()
        .map(|reading| reading.numbers[slot])
        .collect();
    assert_eq!(values, [4.0, 3.0, 2.0]);
    assert!(window.newest_first().all(|reading| reading.time.is_some()));
}

#[test]
fn a_history_needs_solutions_and_settled_dates() {
    assert_mentions(
        &refusal(r#"{"vibration":1,"cause":"a"}"#),
        &["`fault`", "`cause`"],
    );
    let dated = r#"{"vibration":1,"fault":"a","time":"03/04/2026"}"#;
    assert_mentions(&refusal(dated), &["input.date_order"]);
    assert_eq!(
        read_with(&Input::default(), dated, Want::Problems).unwrap(),
        ["vibration=1 time!Invalid"]
    );
}

#[test]
fn the_extension_tells_the_format() {
    let formats = ["a.CSV", "a.tsv", "a.txt", "a.ndjson", "a.parquet", "-"]
        .map(|p| Format::of_path(Path::new(p)));
    let (csv, json) = (Some(Format::Csv), Some(Format::Json));
    assert_eq!(formats, [csv, csv, csv, json, csv, None]);
}
