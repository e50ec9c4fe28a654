use precedent_formats::{Literal, Sensor};

use super::*;

fn sensors(table: &str) -> Input {
    let temperature = Sensor {
        valid: Some(-40.0..=200.0),
        sentinels: vec![Literal::Number(-9999.0)],
        quality: None,
    };
    let vibration = Sensor {
        quality: Some("q".into()),
        ..Sensor::default()
    };
    Input {
        sensors: vec![
            ("temperature".into(), temperature),
            ("vibration".into(), vibration),
        ],
        ..input(table)
    }
}

/// One reading as flat JSON, as a mapped message and as a row, all of which must agree.
#[track_caller]
fn read(input: &Input, temperature: Value, flag: Value) -> String {
    let event = json!({"q": flag, "temperature": temperature, "vibration": 7.2});
    let flat = value(input, &event).remove(0);
    let mapped = Input {
        feed: format("connect").feed,
        ..input.clone()
    };
    assert_eq!(value(&mapped, &event), [&*flat]);
    let table = format!("temperature,vibration,q\n{temperature},7.2,{flag}\n");
    assert_eq!(read_with(input, table, Want::Problems).unwrap(), [&*flat]);
    flat
}

#[test]
fn sentinels_and_ranges_make_gaps_with_their_reasons() {
    let input = sensors(r#"{"sentinels": ["I/O Timeout"]}"#);
    for (temperature, expected) in [
        (json!(200), "temperature=200 vibration=7.2"),
        (json!(200.5), "vibration=7.2 temperature!OutOfRange"),
        (json!(-9999), "vibration=7.2 temperature!Sentinel"),
        (json!("-9999.0"), "vibration=7.2 temperature!Sentinel"),
        (json!("i/o timeout"), "vibration=7.2 temperature!Sentinel"),
    ] {
        assert_eq!(read(&input, temperature, Value::Null), expected);
    }
}

#[test]
fn a_quality_flag_is_a_word_or_a_listed_value() {
    let (usual, listed) = (sensors("{}"), sensors(r#"{"good_quality": [192]}"#));
    for (input, flag, is_good) in [
        (&usual, json!("GoodLocalOverride"), true),
        (&usual, json!("OK (0x0)"), true),
        (&usual, json!(true), true),
        (&usual, Value::Null, true),
        (&usual, json!("Uncertain"), false),
        // Good in OPC UA, but bad in OPC DA.
        (&usual, json!(0), false),
        (&listed, json!(192), true),
        (&listed, json!(0), false),
    ] {
        let vibration = if is_good {
            "vibration=7.2"
        } else {
            "vibration!BadQuality"
        };
        assert_eq!(
            read(input, json!(1), flag),
            format!("temperature=1 {vibration}")
        );
    }
}

#[test]
fn a_sensor_that_is_mostly_down_spoils_no_import() {
    let file = format!(
        "temperature,vibration,q,fault\n{}",
        "-9999,1,Bad,wear\n".repeat(5)
    );
    let decoder = decoder_with(&sensors("{}"));
    let mut rows = read_rows(&decoder, file.as_bytes(), None, Want::Cases).unwrap();
    assert_eq!(rows.by_ref().map(Result::unwrap).count(), 5);
    assert_mentions(
        &rows.notes().join("\n"),
        &[
            "5 values of `temperature` could not be used",
            "`-9999` is a sentinel",
            "`Bad` flags a reading as bad",
        ],
    );
}
