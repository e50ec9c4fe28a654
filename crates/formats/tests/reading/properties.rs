use std::io::{self, Read};

use precedent_formats::{InferOptions, infer};
use proptest::collection::vec;
use proptest::prelude::*;
use proptest::sample::{Index, select};
use proptest::test_runner::RngSeed;

use super::*;

const EVENT: &str = r#"{"asset":"p","temperature":-8.15e1,"vibration":NaN,"mode":"é\n","x":[{}]}"#;

const STARTS: &[&str] = &[
    "",
    "time,vibration,mode,fault\n",
    "fault;time;temperature;load\n",
    "\"fault\"\tvibration\n",
    r#"{"time":""#,
    r#"{"fault":"a","vibration":"#,
    r#"[{"problem":{"vibration":1},"solution":{"fault":"a"},"#,
];

/// Pieces of both grammars, which get further into the readers than noise does.
const PIECES: &[&str] = &[
    ",",
    ",",
    ";",
    "\t",
    "\n",
    "\n",
    "\r",
    "\"",
    " ",
    "{",
    "}",
    "[",
    "]",
    ":",
    "\\",
    "-",
    "+",
    ".",
    "/",
    "(",
    ")",
    "0",
    "1",
    "13",
    "234",
    "2026",
    "e",
    "T",
    "PM",
    "GMT",
    "Mar",
    "NaN",
    "é",
    "−",
    "\0",
    "\u{feff}",
    "#",
    "Total",
    "sep=",
    "03/04/26",
    "12:30",
    "\"count\":",
    "\"window\":[",
    "null",
];

fn bytes() -> impl Strategy<Value = Vec<u8>> {
    let piece = prop_oneof![
        50 => select(PIECES).prop_map(|piece| piece.as_bytes().to_vec()),
        1 => vec(any::<u8>(), 1..4),
    ];
    let shaped = (select(STARTS), vec(piece, 0..60));
    prop_oneof![
        9 => shaped.prop_map(|(start, rest)| [start.as_bytes(), &rest.concat()].concat()),
        1 => vec(any::<u8>(), 0..200),
    ]
}

/// A pipe that gives one byte at a time.
struct Trickle<'a>(&'a [u8]);

impl Read for Trickle<'_> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        (&mut self.0).take(1).read(buffer)
    }
}

fn everything(source: impl Read) -> Vec<String> {
    let decoder = decoder();
    match read_rows(&decoder, source, None, Want::Cases) {
        Ok(rows) => rows
            .take(200)
            .map(|row| {
                row.map_or_else(
                    |e| e.to_string(),
                    |(line, row)| format!("{line} {}", show(&row)),
                )
            })
            .collect(),
        Err(error) => vec![error.to_string()],
    }
}

proptest! {
    #![proptest_config(ProptestConfig {
        rng_seed: RngSeed::Fixed(1),
        failure_persistence: None,
        ..ProptestConfig::default()
    })]

    #[test]
    fn any_bytes_read_the_same_whole_or_a_byte_at_a_time(bytes in bytes()) {
        prop_assert_eq!(everything(&bytes[..]), everything(Trickle(&bytes)));
    }

    #[test]
    fn any_bytes_give_a_usable_schema_or_a_message(bytes in bytes()) {
        let options = InferOptions { solution: vec!["fault".to_owned()], ..InferOptions::default() };
        match infer(&bytes[..], None, &options) {
            Ok(inferred) => prop_assert!(inferred.fields.len() == 1 && !inferred.attributes.is_empty()),
            Err(error) => prop_assert!(!error.to_string().contains('\n')),
        }
    }

    #[test]
    fn any_text_is_a_finite_value_or_a_gap(pieces in vec(select(PIECES), 0..10)) {
        let text = serde_json::to_string(&pieces.concat()).unwrap();
        let json = format!(r#"{{"time":{text},"vibration":{text},"mode":{text},"load":{text}}}"#);
        let decoder = decoder();
        let event = decoder.json(json.as_bytes()).unwrap();
        for attribute in decoder.schema().attributes() {
            let is_gap = event.gaps.iter().any(|gap| gap.attribute == attribute.name);
            prop_assert!(!(is_gap && event.problem.has(attribute)));
            prop_assert!(event.problem.number(attribute).is_none_or(f64::is_finite));
        }
    }

    #[test]
    fn an_event_is_accepted_only_if_it_is_a_whole_object(bytes in bytes(), cut: Index) {
        prop_assert!(decoder().json(&EVENT.as_bytes()[..cut.index(EVENT.len())]).is_err());
        let is_closed = bytes.trim_ascii_end().ends_with(b"}");
prop_assert!(decoder().json(&bytes).is_err() || is_closed);
    }

    #[test]
    fn a_file_cut_short_keeps_its_whole_rows(json: bool, cut: Index) {
        let file = match json {
            true => "{\"vibration\":1.5,\"fault\":\"é\"}\n".repeat(5),
            false => format!("vibration,fault\n{}", "1.5,\"é\"\n".repeat(5)),
        };
        let kept = &file.as_bytes()[..cut.index(file.len())];
        let whole = kept.iter().filter(|&&byte| byte == b'\n').count().saturating_sub(usize::from(!json));
        let read = everything(kept);
        let good = read.iter().filter(|row| row.ends_with("vibration=1.5 fault=é")).count();
        prop_assert!(good >= whole || read.iter().any(|error| error.contains("not closed")));
    }

    #[test]
    fn a_number_is_the_same_in_json_and_in_a_table(
        numeral in "-?(0|[1-9][0-9]{0,24})(\\.[0-9]{1,24})?(e-?[0-9]{1,3})?",
    ) {
        let table = read_with(&Input::default(), format!("vibration,x\n{numeral},"), Want::Problems);
        prop_assert_eq!(table.unwrap(), [event(&format!(r#"{{"vibration":{numeral}}}"#))]);
    }
}
