use precedent_core::{Field, FieldKind, Flaw, Value};
use precedent_formats::{RECORD_BYTES, Raw, Rejection, field_value, parse_time};
use strum::IntoEnumIterator;

use super::*;

#[test]
fn names_match_whatever_their_case_and_others_are_ignored() {
    let json = r#"{" ASSET":"pump-7","Temperature":81.5,"x":{"y":[1]},"m\u006fde":" auto "}"#;
    assert_eq!(event(json), "asset=pump-7 temperature=81.5 mode=auto");
}

#[test]
fn a_bad_value_costs_only_itself() {
    let table = [
        (r#""81.5""#, "temperature=81.5 vibration=7"),
        ("null", "vibration=7"),
        (r#""""#, "vibration=7"),
        (r#""NA""#, "vibration=7"),
        (r#""?""#, "vibration=7"),
        ("NaN", "vibration=7 temperature!NotFinite"),
        ("-Infinity", "vibration=7 temperature!NotFinite"),
        (r#""NaN""#, "vibration=7 temperature!NotFinite"),
        (r#""Infinity""#, "vibration=7 temperature!NotFinite"),
        ("1e999", "vibration=7 temperature!NotFinite"),
        (r#""81.N""#, "vibration=7 temperature!Invalid"),
        (r#""1,234""#, "vibration=7 temperature!Invalid"),
        ("true", "vibration=7 temperature!Invalid"),
        ("[1]", "vibration=7 temperature!Invalid"),
    ];
    for (value, expected) in table {
        assert_eq!(
            event(&format!(r#"{{"temperature":{value},"vibration":7}}"#)),
            expected
        );
    }
}

#[test]
fn categories_are_the_same_however_they_travel() {
    for one in [
        "1",
        "1.0",
        r#""1""#,
        r#""1.0""#,
        r#""1,0""#,
        r#""1.000""#,
        r#""1.0E+00""#,
    ] {
        assert_eq!(event(&format!(r#"{{"mode":{one}}}"#)), "mode=1");
    }
    for kept in ["none", "007", "1.10", "1E5", "-"] {
        assert_eq!(
            event(&format!(r#"{{"mode":"{kept}"}}"#)),
            format!("mode={kept}")
        );
    }
    assert_eq!(event(r#"{"mode":"e\u0301co\u00a0"}"#), "mode=\u{e9}co");
    assert_eq!(
        event(r#"{"asset":12345678901234567891}"#),
        "asset=12345678901234567891"
    );
}

#[test]
fn levels_booleans_and_lengths_are_checked() {
    assert_eq!(
        event(r#"{"load":"HIGH","running":"Yes"}"#),
        "running=true load=high"
    );
    assert_eq!(
        event(r#"{"running":2,"load":"huge"}"#),
        "load!Invalid running!Invalid"
    );
    let long = "x".repeat(1025);
    assert_eq!(
        event(&format!(r#"{{"mode":"{long}","asset":"{long}"}}"#)),
        "asset!TooLong mode!TooLong"
    );

    let remedy = Field::new("remedy", FieldKind::Text);
    assert_eq!(
        field_value(&remedy, Raw::Text(&long)),
        Ok(Some(Value::from(&*long)))
    );
    assert_eq!(
        field_value(&remedy, Raw::Text(&long.repeat(16))),
        Err(Flaw::TooLong)
    );
}

#[test]
fn one_instant_in_every_spelling() {
    let spellings = [
        "1772366400.25",
        "1772366400250",
        "1772366400250000",
        "1772366400250000000",
        r#""1772366400250""#,
        r#""2026-03-01T17:30:00.25+05:30""#,
        r#""2026-03-01 13:00:00.25 +0100""#,
        r#""2026/03/01 12:00:00.250""#,
        r#""01.03.2026 12:00:00,25""#,
        r#""Sun, 1 Mar 2026 12:00:00.25 GMT""#,
        r#""March 1, 2026 12:00:00.25 PM""#,
        r#""01-Mar-26 7:00:00.25 am UTC-5""#,
    ];
    for time in spellings {
        assert_eq!(
            event(&format!(r#"{{"time":{time}}}"#)),
            "time=2026-03-01T12:00:00.25Z",
            "{time}"
        );
    }
    assert_eq!(
        event(r#"{"time":1772366400123456789}"#),
        "time=2026-03-01T12:00:00.123456789Z"
    );
}

#[test]
fn an_unreadable_time_is_a_gap() {
    assert_eq!(
        event(r#"{"time":"soon","vibration":7}"#),
        "vibration=7 time!Invalid"
    );
    for text in [
        "03/04/2026",
        "2026-02-30",
        "12:00",
        "2026-03-01 12:00 CST",
        "1e300",
    ] {
        assert_eq!(parse_time(Raw::Text(text)), Err(Flaw::Invalid), "{text}");
    }
}

#[test]
fn the_configuration_names_the_asset_and_time() {
    let decoder = decoder_with(&input(r#"{"asset":"mode","time":""}"#));
    let mut builder = decoder.event();
    assert!(builder.set("Mode", Raw::Text("auto")));
    for other in ["asset", "time", "fault", ""] {
        assert!(!builder.set(other, Raw::Number(1.0)));
    }
    assert_eq!(
        show(&Row::new(builder.finish(), Default::default())),
        "asset=auto mode=auto"
    );
    assert!(serde_json::from_str::<Input>(r#"{"aset":"x"}"#).is_err());
}

#[test]
fn what_is_no_event_has_a_reason() {
    let deep = format!(r#"{{"x":{}"#, "[".repeat(500_000));
    let large = " ".repeat(RECORD_BYTES + 1);
    let table: [(&[u8], _); 7] = [
        (b"", "malformed"),
        (br#"{"a":"#, "malformed"),
        (b"\x00\xff\xfe", "malformed"),
        (b"{} {}", "malformed"),
        (deep.as_bytes(), "malformed"),
        (b"[1]", "not_an_object"),
        (large.as_bytes(), "too_large"),
    ];
    for (bytes, reason) in table {
        assert_eq!(
            <&str>::from(decoder().json(bytes).unwrap_err().reason()),
            reason
        );
        assert!(Rejection::iter().any(|known| <&str>::from(known) == reason));
    }
}
