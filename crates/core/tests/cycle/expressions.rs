use precedent_core::expression::{Condition, Undecided};
use precedent_core::*;

use crate::fixture::*;

fn pumps() -> Pumps {
    let levels = ["low", "medium", "high"].map(Label::new).to_vec();
    let extra = vec![
        Attribute::new("fluid", Kind::Category),
        Attribute::new("duty", Kind::Ordered(levels)),
        Attribute::new("Flow (m³/h)", Kind::Number),
        Attribute::new("wet", Kind::Boolean),
    ];
    Pumps::new(schema(Similarity::Euclidean, extra, &[FAULT]))
}

/// On a pump that has not said whether it is wet.
fn holds(source: &str) -> Result<bool, Undecided> {
    let pumps = pumps();
    let values: [Value; 5] = [
        80.0.into(),
        7.5.into(),
        "Acid".into(),
        "high".into(),
        12.0.into(),
    ];
    let mut event = Event::from(pumps.problem(values));
    event.asset = Some("P-101".into());
    let condition = Condition::compile(source, &pumps.schema);
    condition
        .unwrap_or_else(|error| panic!("{source}: {error}"))
        .holds(&event)
}

#[test]
fn conditions_mean_what_an_engineer_expects() {
    for source in [
        "temperature == 80 && problem.vibration > 7",
        "vibration * 2 == 15 && 1 / 2 * temperature == 40 && -vibration < 0",
        "problem['Flow (m³/h)'] < 12.5",
        "fluid == 'acid' && fluid in ['water', 'ACID'] && fluid.startsWith('ac')",
        "[fluid, asset] == ['ACID', 'p-101'] && ['a', 'b'][size(asset) - 4] == 'b'",
        "duty > 'medium' && 'low' < duty && duty == 'HIGH'",
        "asset.matches('^P-[0-9]+$') && asset + '!' == 'p-101!' && size(asset) == 5",
        "math.pow(2, 3) == 8 && math.greatest(vibration, 9, 1) * 2 == 18 && math.abs(-1) == 1",
        "[70, 90].exists(limit, temperature > limit) && [1, 2].exists_one(n, n * 2 == 4)",
        "{'Acid': 70, 'water': 95.5}[fluid] < temperature",
        "(vibration > 5 ? 1 : 0.5) * temperature == 80 && int(temperature) % 7 == 3",
        &format!("{}1 > 0", "vibration + ".repeat(20)),
        "has(problem.fluid) && !has(problem.wet)",
    ] {
        assert_eq!(holds(source), Ok(true), "{source}");
        assert_eq!(holds(&format!("!({source})")), Ok(false), "{source}");
    }
}

#[test]
fn a_missing_reading_matters_only_where_the_result_depends_on_it() {
    assert_eq!(holds("wet || temperature > 70"), Ok(true));
    assert_eq!(holds("wet && temperature < 70"), Ok(false));
    let missing = Err(Undecided::Missing("wet".into()));
    assert_eq!(holds("wet && temperature > 70"), missing);
    assert_eq!(holds("!wet"), missing);
}

#[test]
fn a_long_loop_is_cut_short() {
    let list = format!("{:?}", (0..150).collect::<Vec<_>>());
    let result = holds(&format!("{list}.all(a, {list}.all(b, a + b >= 0))"));
    assert!(matches!(result, Err(Undecided::Failed(why)) if why.contains("budget")));
}

#[test]
fn mistakes_are_found_when_compiling() {
    let pumps = pumps();
    for (source, message) in [
        ("vibraton > 1", "did you mean `vibration`?"),
        ("has(problem.presure)", "`presure` is not an attribute"),
        ("solution.fault == 'leak'", "has no meaning in this place"),
        ("temperature >", "is not valid CEL"),
        (
            "temperature + 1",
            "gives a number where true or false is needed",
        ),
        (
            "temperature == 'hot'",
            "`==` cannot be applied to a number and a text",
        ),
        ("fluid > 'acid'", "`>` cannot be applied"),
        ("temperature.contains('a')", "`contains` cannot be applied"),
        (
            "[70, 95][fluid] > 1",
            "cannot be applied to a list and a text",
        ),
        ("duty == 'hihg'", "did you mean `high`?"),
        ("cube(temperature) > 1", "`cube` is not a function"),
        ("fluid == null", "has(problem.NAME)"),
        ("asset.matches(fluid)", "in quotes"),
        ("asset.matches('(')", "not a regular expression"),
        ("size([asset].map(a, a + a)) > 1", "no bound on their cost"),
        ("[1].all(a, [1].all(b, [1].all(c, wet)))", "two deep"),
        (&"wet || ".repeat(1_000), "is longer than"),
        (
            &format!("{}wet{}", "(".repeat(500), ")".repeat(500)),
            "is not valid CEL",
        ),
        (&format!("{}1 > 0", "1+".repeat(900)), "is not valid CEL"),
    ] {
        let error = Condition::compile(source, &pumps.schema).unwrap_err();
        assert!(error.to_string().contains(message), "{source}: {error}");
    }
}
