use precedent_formats::RECORD_BYTES;

use super::*;

const PLAIN: &str =
    "temperature,vibration,mode,fault\n81.5,7,auto,wear\n-3.25,1200,\"a, b\",none\n";

#[test]
fn a_table_reads_the_same_however_it_was_saved() {
    let expected = [
        "temperature=81.5 vibration=7 mode=auto fault=wear",
        "temperature=-3.25 vibration=1200 mode=a, b fault=none",
    ];
    let (header, rows) = PLAIN.split_once('\n').unwrap();
    let files = [
        PLAIN.to_owned(),
        PLAIN.trim_end().to_owned(),
        format!("\u{feff}{PLAIN}"),
        PLAIN.replace('\n', "\r\n"),
        PLAIN.replace('\n', "\r"),
        PLAIN.replace('\n', ",\n,,,\n  \n"),
        PLAIN.replace(',', " , ").replace("a ,", "a,").replace("  b", " b"),
        format!("sep=,\nPlant export\nMode,all\n\n{PLAIN}"),
        format!("{}\n{rows}", header.to_uppercase()),
        format!("{header}\n°C,mm/s,,\n{rows}"),
        format!("{header}\n[°C],[mm/s],[-],[-]\n{rows}"),
        format!("{header}\n-,-,,\n{rows}"),
format!("{PLAIN}Total,1207,,\n"),
        PLAIN.replace("wear\n", &format!("wear\n# joined\n{header}\n")),
        "temperature;vibration;mode;fault\n81,5;7;auto;wear\n-3,25;1.200;a, b;none".to_owned(),
        "\ttemperature\tvibration\tmode\tfault\n0\t81.5\t7\tauto\twear\n1\t(3.25)\t1,200\ta, b\tnone".to_owned(),
        "fault|mode|vibration|temperature\nwear|auto|7.0|8.15E+01\nnone|a, b|1\u{a0}200|−3.25".to_owned(),
    ];
    for file in files {
        assert_eq!(cases(&file), expected, "{file:?}");
    }
    let utf16 = format!("\u{feff}{PLAIN}");
    assert_eq!(
        cases(
            utf16
                .encode_utf16()
                .flat_map(u16::to_le_bytes)
                .collect::<Vec<_>>()
        ),
        expected
    );
}

#[test]
fn an_ambiguous_number_names_the_option_that_settles_it() {
    for number in ["1,234", "1.234"] {
        let file = format!("vibration;fault\n7;wear\n{number};wear");
        assert_mentions(
            &refusal(&file),
            &["line 3", "`vibration`", number, "input.decimal_mark"],
        );
        let comma = read_with(&input(r#"{"decimal_mark":"comma"}"#), &file, Want::Problems);
        let expected = if number == "1,234" {
            "vibration=1.234"
        } else {
            "vibration=1234"
        };
        assert_eq!(comma.unwrap()[1], expected);
    }
    assert_eq!(
        cases("vibration,fault\n1.234,wear"),
        ["vibration=1.234 fault=wear"]
    );
    assert_mentions(
        &refusal("vibration;fault\n1.5;a\n1,5;a\n1.500;a"),
        &["input.decimal_mark"],
    );
}

#[test]
fn a_date_is_settled_by_a_later_one_by_its_heading_or_by_the_option() {
    let same_day = "04/04/2026,1,a\n".repeat(500);
    let file = format!("time,vibration,fault\n{same_day}04/05/2026 1:30 PM,1,a\n");
    assert_mentions(
        &refusal(&file),
        &["line 502", "04/05/2026", "input.date_order"],
    );
    assert_mentions(
        &cases(format!("{file}04/13/2026,1,a"))[500],
        &["2026-04-05T13:30:00Z"],
    );
    assert_mentions(
        &cases(format!("{file}13/05/2026,1,a"))[500],
        &["2026-05-04T13:30:00Z"],
    );

    let time_with = |options, file: &str| {
        read_with(&input(options), file, Want::Problems)
            .unwrap()
            .pop()
            .unwrap()
    };
    let berlin = r#"{"date_order":"day_first","time_zone":"+02:00"}"#;
    assert_mentions(&time_with(berlin, &file), &["2026-05-04T11:30:00Z"]);
    let headed = "Day (MM/DD/YYYY),\"Clock, GMT+01:00\",vibration\n4/5/2026,13:30:00,1";
    assert_mentions(
        &time_with(r#"{"time":"Day (MM/DD/YYYY)"}"#, headed),
        &["2026-04-05T12:30:00Z"],
    );
}

#[test]
fn numeric_dates_are_not_taken_for_seconds() {
    let file = "time,vibration,fault\n46082.5,1,a";
    assert_mentions(&refusal(file), &["46082.5", "input.numeric_time"]);
    let days = read_with(
        &input(r#"{"numeric_time":"spreadsheet"}"#),
        file,
        Want::Problems,
    );
    assert_eq!(days.unwrap(), ["time=2026-03-01T12:00:00Z vibration=1"]);
    assert_mentions(
        &cases("time,vibration,fault\n20260301,1,a")[0],
        &["2026-03-01T00:00:00Z"],
    );
}

#[test]
fn a_bad_row_is_reported_by_line_and_reading_goes_on() {
    for end in ["\n", "\r\n", "\r"] {
        let file = "vibration,fault\n1,\"two\nlines\"\n\n2\n3,a,b\n4,a".replace('\n', end);
        let (lines, _) = lines_and_notes(&file);
        assert_eq!((&lines[0], &lines[3]), (&Ok(2), &Ok(7)));
        assert_mentions(lines[1].as_ref().unwrap_err(), &["line 5 has 1 cell"]);
        assert_mentions(lines[2].as_ref().unwrap_err(), &["line 6 has 3 cells"]);
    }
}

#[test]
fn notes_say_what_was_not_used() {
    let (lines, notes) =
        lines_and_notes("Export\nvibration,colour,fault\n1,red,a\n81.N,red,a\n2,red,a");
    assert_eq!(lines, [Ok(3), Ok(4), Ok(5)]);
    assert_mentions(
        &notes,
        &[
            "1 row above",
            "`colour`",
            "`temperature`",
            "1 value of `vibration`",
            "line 4",
            "81.N",
        ],
    );
}

#[test]
fn one_bad_value_in_the_first_row_does_not_make_it_a_row_of_units() {
    assert_eq!(
        cases("vibration,fault\nbad,wear\n1,leak\n2,leak")[0],
        "vibration!Invalid fault=wear"
    );
}

#[test]
fn outcomes_have_several_spellings() {
    let file = "vibration,fault,Outcome\n1,a,worked\n1,a,No\n1,a,\n1,a,1";
    let outcomes =
        [" Worked", " Failed", "", " Worked"].map(|end| format!("vibration=1 fault=a{end}"));
    assert_eq!(cases(file), outcomes);
    let error = read_with(
        &input(r#"{"outcome":"fixed"}"#),
        "vibration,fault,fixed\n1,a,partly",
        Want::Cases,
    );
    assert!(error.is_err_and(|error| error.is_row() && error.to_string().contains("partly")));
}

#[test]
fn a_file_that_cannot_be_right_is_refused() {
    let huge = format!("vibration,fault\n1,{}", "x".repeat(RECORD_BYTES));
    let table: [(&[u8], &[&str]); 9] = [
        (b" \n", &["no rows"]),
        (b"vibration,cause\n1,a", &["`fault`", "`cause`"]),
        (b"speed,fault\n1,a", &["`speed`", "`vibration`"]),
        (
            b"vibration,Vibration,fault\n1,2,a",
            &["two columns", "vibration"],
        ),
        (b"vibration,fault\n1,\xb0C", &["line 2", "UTF-8"]),
        (b"vibration,fault\n1,\"a\n2,b", &["quote", "line 2"]),
        (
            b"vibration,fault\n1,\"a\n2,\"b\"\n3,c",
            &["quote", "line 2"],
        ),
        (
            b"vibration,fault\n1 mm,a\n2 mm,a\n3 mm,a\n4,a",
            &["3 of 4", "`1 mm`", "line 2"],
        ),
        (huge.as_bytes(), &["line 2", "1048576"]),
    ];
    for (file, parts) in table {
        assert_mentions(&refusal(file), parts);
    }
}
