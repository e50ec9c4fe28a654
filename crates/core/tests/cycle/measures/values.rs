//! Values from CBRkit 1.7.1, and from the literature's definitions where it departs from them.

use precedent_core::measure::*;
use precedent_core::{Label, Value};
use serde_json::Value as Json;

use super::{branch, numbers, parts, sequence, set};

fn similarity(measure: &Measure, query: impl Into<Value>, case: impl Into<Value>) -> f64 {
    Comparer::fit(measure, Some(1.0), &[]).similarity(&query.into(), &case.into())
}

#[track_caller]
fn near(found: f64, expected: f64) {
    assert!((found - expected).abs() < 1e-6, "{found} is not {expected}");
}

fn curve(curve: Curve) -> Measure {
    Measure::Number(Slopes::even(Axis::Plain, curve))
}

fn branches(node: &Json, into: &mut Vec<Branch>) -> Label {
    let name = Label::new(node.as_str().or(node["name"].as_str()).unwrap());
    let children = node["children"].as_array().into_iter().flatten();
    let children = children.map(|child| branches(child, into)).collect();
    into.push(Branch {
        name: name.clone(),
        children,
        similarity: node["weight"].as_f64(),
    });
    name
}

fn as_in_cbrkit(name: &str, params: &Json) -> Measure {
    let number = |key: &str| params[key].as_f64().unwrap_or(0.0);
    let case_sensitive = params["case_sensitive"].as_bool().unwrap_or(true);
    let kin = |kinship| {
        let mut all = Vec::new();
        branches(&params["taxonomy"], &mut all);
        Measure::Taxonomy(Taxonomy::new(&all).unwrap().into(), kinship)
    };
    let items = Box::new(Measure::Equality);
    match name {
        "numbers.linear" => curve(Curve::Linear {
            min: number("min"),
            max: Some(number("max")),
        }),
        "numbers.threshold" => curve(Curve::Threshold {
            within: number("value"),
        }),
        "numbers.exponential" => curve(Curve::Exponential {
            alpha: number("alpha"),
        }),
        "strings.jaro" | "strings.jaro_winkler" => Measure::Spelling {
            method: Spelling::JaroWinkler {
                prefix_weight: number("prefix_weight"),
            },
            case_sensitive,
        },
        "strings.ngram" => Measure::Ngrams {
            n: number("n") as usize,
            case_sensitive,
        },
        "taxonomy.wu_palmer" => kin(Kinship::WuPalmer),
        "taxonomy.paths" => kin(Kinship::Paths {
            up: number("weight_up"),
            down: number("weight_down"),
        }),
        "collections.dtw" => Measure::Warping(Warping { band: 1.0 }),
        "collections.smith_waterman" => Measure::Alignment {
            items,
            scoring: Alignment {
                deletion: -number("deletion_penalty"),
                insertion: -number("insertion_penalty"),
                ..Alignment::default()
            },
        },
        "collections.mapping" => Measure::Mapping {
            items,
            exclusive: true,
        },
        "collections.isolated_mapping" => Measure::Mapping {
            items,
            exclusive: false,
        },
        other => panic!("no measure stands for {other}"),
    }
}

#[test]
fn every_value_of_cbrkit_is_reproduced() {
    let lines = include_str!("cbrkit-values.jsonl").lines();
    assert_eq!(lines.clone().count(), 179);
    for line in lines {
        let row: Json = serde_json::from_str(line).unwrap();
        let (name, params) = (row["measure"].as_str().unwrap(), &row["params"]);
        let value = |json: &Json| match json {
            Json::String(text) => Value::from(&**text),
            Json::Number(number) => number.as_f64().unwrap().into(),
            _ if name == "collections.dtw" => {
                Value::Numbers(serde_json::from_value(json.clone()).unwrap())
            }
            _ => Value::Labels(serde_json::from_value(json.clone()).unwrap()),
        };
        let found = match row["case"].as_object() {
            Some(locals) => {
                let weight = |key: &str| params["pooling_weights"][key].as_f64().unwrap_or(1.0);
                let members = locals
                    .iter()
                    .map(|(key, s)| (weight(key), s.as_f64().unwrap()));
                Aggregate::Mean.of(&members.collect::<Vec<_>>()).unwrap()
            }
            None => similarity(
                &as_in_cbrkit(name, params),
                value(&row["query"]),
                value(&row["case"]),
            ),
        };
        let expected = row["similarity"].as_f64().unwrap();
        assert!(
            (found - expected).abs() <= 1e-12 * expected,
            "{found} for {line}"
        );
    }
}

#[test]
fn curves_follow_their_definitions() {
    let sigmoid = curve(Curve::Sigmoid {
        midpoint: 10.0,
        width: 0.5,
    });
    near(similarity(&sigmoid, 0.0, 10.0), 0.5);
    near(similarity(&sigmoid, 11.0, 0.0), 1.0 / (1.0 + 2f64.exp()));
    let polynomial = curve(Curve::Polynomial {
        degree: 2.0,
        max: Some(10.0),
    });
    near(similarity(&polynomial, 1.0, 4.0), 0.49);
    let piecewise = curve(Curve::Piecewise(vec![[2.0, 0.8], [6.0, 0.2]]));
    for (difference, expected) in [(1.0, 0.9), (2.0, 0.8), (4.0, 0.5), (60.0, 0.2)] {
        near(similarity(&piecewise, 0.0, difference), expected);
    }
}

#[test]
fn a_slope_depends_on_the_side_of_the_query_also_round_a_cycle() {
    let hours = Measure::Number(Slopes {
        axis: Axis::Cyclic { period: 24.0 },
        below: Curve::Linear {
            min: 0.0,
            max: Some(4.0),
        },
        above: Curve::default(),
    });
    near(similarity(&hours, 23.0, 2.0), 0.75);
    near(similarity(&hours, 2.0, 23.0), 0.25);
    near(similarity(&hours, -1.0, 47.0), 1.0);
}

#[test]
fn quantiles_count_the_cases_between_two_values() {
    let sample = [1.0, 10.0, 100.0, 1e3, 1e9].map(Value::from);
    let quantile = Measure::Number(Slopes::even(Axis::Quantile, Curve::default()));
    let comparer = Comparer::fit(&quantile, None, &sample);
    near(comparer.similarity(&sample[0], &sample[1]), 0.75);
    near(comparer.similarity(&sample[3], &sample[4]), 0.75);
    near(comparer.similarity(&55.0.into(), &sample[4]), 0.375);
}

#[test]
fn a_table_may_be_asymmetric() {
    let pairs = [("steel".into(), "iron".into(), 0.8)];
    let [both_ways, one_way] =
        [true, false].map(|symmetric| Measure::Table(Table::new(&pairs, symmetric, 0.1)));
    near(similarity(&both_ways, "Iron", "steel"), 0.8);
    near(similarity(&one_way, "steel", "iron"), 0.8);
    near(similarity(&one_way, "iron", "steel"), 0.1);
    near(similarity(&one_way, "brass", "BRASS"), 1.0);
}

#[test]
fn a_taxonomy_gives_the_value_of_the_nearest_common_ancestor() {
    let values = Measure::Taxonomy(parts(), Kinship::Values);
    for (case, expected) in [
        ("roller", 0.7),
        ("shaft", 0.3),
        ("valve", 0.0),
        ("unlisted", 0.0),
    ] {
        near(similarity(&values, "ball", case), expected);
    }
    let relatives = parts()
        .relatives(&"ball".into())
        .into_iter()
        .cloned()
        .collect::<Vec<_>>();
    assert_eq!(relatives, super::labels("roller shaft frame valve seal"));
}

#[test]
fn a_taxonomy_must_be_a_tree() {
    let twice = [branch("a", "b c", None), branch("b", "c", None)];
    assert_eq!(
        Taxonomy::new(&twice),
        Err(TaxonomyError::Repeated("c".into()))
    );
    let cycle = [
        branch("top", "x", None),
        branch("a", "b", None),
        branch("b", "a", None),
    ];
    assert_eq!(Taxonomy::new(&cycle), Err(TaxonomyError::Cycle("a".into())));
    let forest = Taxonomy::new(&[branch("a", "x y", None), branch("b", "z", None)]).unwrap();
    let wu_palmer = Measure::Taxonomy(forest.into(), Kinship::WuPalmer);
    near(similarity(&wu_palmer, "x", "y"), 0.5);
    near(similarity(&wu_palmer, "x", "z"), 0.0);
}

#[test]
fn sets_strings_and_vectors_follow_their_definitions() {
    let (query, case) = (set("a b c"), set("B c d e"));
    near(
        similarity(
            &Measure::Overlap(Tversky::JACCARD),
            query.clone(),
            case.clone(),
        ),
        0.4,
    );
    let tversky = Measure::Overlap(Tversky {
        alpha: 1.0,
        beta: 0.25,
    });
    near(similarity(&tversky, query, case), 2.0 / 3.5);
    let levenshtein = Measure::Spelling {
        method: Spelling::Levenshtein,
        case_sensitive: false,
    };
    near(similarity(&levenshtein, "Kitten", "sitting"), 4.0 / 7.0);
    near(
        similarity(
            &Measure::Cosine,
            numbers(&[3.0, 4.0]),
            numbers(&[4e300, 3e300]),
        ),
        0.96,
    );
    near(
        similarity(
            &Measure::Cosine,
            numbers(&[1.0, 0.0]),
            numbers(&[-1.0, 0.0]),
        ),
        0.0,
    );
}

#[test]
fn an_alignment_that_is_not_anchored_may_end_anywhere() {
    let free = Measure::Alignment {
        items: Box::new(Measure::Equality),
        scoring: Alignment {
            anchored: false,
            ..Alignment::default()
        },
    };
    near(similarity(&free, sequence("a b c d"), sequence("b c")), 0.5);
}

#[test]
fn a_band_limits_how_far_a_step_may_move() {
    let (early, late) = (
        numbers(&[0.0, 1.0, 0.0, 0.0, 0.0]),
        numbers(&[0.0, 0.0, 0.0, 1.0, 0.0]),
    );
    for (band, expected) in [(0.2, 1.0 / 3.0), (0.4, 1.0)] {
        near(
            similarity(
                &Measure::Warping(Warping { band }),
                early.clone(),
                late.clone(),
            ),
            expected,
        );
    }
}

#[test]
fn text_is_scored_by_the_rarity_of_its_words() {
    let texts = ["pump leak", "pump noise", "pump hot", "fan leak"].map(Value::from);
    let score = |weighting| {
        Comparer::fit(&Measure::Text(weighting), None, &texts)
            .similarity(&"Leak, PUMP!".into(), &texts[3])
    };
    let cosine = |[pump, leak, fan]: [f64; 3]| leak / ((pump + leak) * (fan + leak)).sqrt();
    let frequencies = [3.0f64, 2.0, 1.0];
    near(
        score(Weighting::BM25),
        cosine(frequencies.map(|n| (1.0 + (4.5 - n) / (n + 0.5)).ln())),
    );
    near(
        score(Weighting::TfIdf),
        cosine(frequencies.map(|n| (1.0 + (5.0 / (1.0 + n)).ln()).powi(2))),
    );
}

#[test]
fn aggregates_follow_their_definitions() {
    let members = [(4.0, 0.5), (3.0, 0.9), (1.0, 0.1)];
    let of = |aggregate: Aggregate| aggregate.of(&members).unwrap();
    near(of(Aggregate::Mean), 0.6);
    near(of(Aggregate::Euclidean), (3.44f64 / 8.0).sqrt());
    near(of(Aggregate::Minimum), 0.5);
    near(of(Aggregate::Maximum), 0.75);
}
