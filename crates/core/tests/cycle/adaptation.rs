use std::sync::Arc;

use precedent_core::*;

use crate::expert::*;
use crate::fixture::*;

#[test]
fn the_old_equipment_becomes_the_new() {
    let mut expert = Expert::new(
        "rules.rename.reinstantiate = ['asset', 'motor']",
        &[
            "asset = 'P-1', motor = 'P-1-M', procedure = ['stop p-1-m', 'shut P-1-V', 'watch P-11, XP-1 and P-1']",
        ],
    );
    assert_eq!(
        expert.offers("asset = 'P-1-M', motor = 'P-1'", "procedure"),
        "stop P-1 > shut P-1-M-V > watch P-11, XP-1 and P-1-M"
    );
    let reason = expert.withholds("motor = 'M-7'");
    assert_eq!(reason, "rename cannot be applied: `asset` is missing");
}

#[test]
fn a_name_is_found_in_any_script() {
    for (asset, step, wanted) in [
        ("P-1", "检查P-1泵和P-12泵", "检查P-9泵和P-12泵"),
        ("Насос-1", "стоп НАСОС-1 и насос-1б", "стоп P-9 и насос-1б"),
    ] {
        let case = format!("asset = '{asset}', procedure = ['{step}']");
        let mut expert = Expert::new("rules.rename.reinstantiate = ['asset']", &[&case]);
        assert_eq!(expert.offers("asset = 'P-9'", "procedure"), wanted);
    }
}

#[test]
fn one_remedy_on_several_machines_is_voted_for_as_one() {
    let mut expert = Expert::new(
        "rules.rename.reinstantiate = ['asset']",
        &[
            "temperature = 50.9, asset = 'P-1', procedure = ['tighten P-1']",
            "temperature = 51.0, asset = 'P-2', procedure = ['reseal P-2']",
            "temperature = 49.0, asset = 'P-3', procedure = ['reseal P-3']",
        ],
    );
    assert_eq!(expert.offers("asset = 'P-9'", "procedure"), "reseal P-9");
}

#[test]
fn a_formula_adjusts_the_number_of_the_case_that_is_cited() {
    let mut expert = Expert::new(
        "rules.scale = { field = 'speed', set = 'solution.speed * flow / case.flow', when = 'flow > 0' }",
        &[
            "temperature = 53, flow = 10, speed = 900",
            "flow = 100, speed = 2000",
        ],
    );
    let answer = expert.answer("flow = 110");
    let change = answer.trace()[1].change.clone().unwrap();
    assert_eq!(actions(&answer), "copy adjust");
    assert_eq!(
        (change.before, change.after),
        (Some(2000.0.into()), Some(2200.0.into()))
    );
    assert_eq!(
        [answer.trace()[0].case, Some(answer.cases[0].case.id)],
        [Some(CaseId(1)); 2]
    );

    assert!(expert.withholds("").contains("`flow` is missing"));
    assert!(expert.withholds("flow = 1e308").contains("not finite"));
    // The remedy for wear has no speed, so it needs no flow.
    assert_eq!(
        expert.offers("temperature = 91, vibration = 21", "fault"),
        "wear"
    );
}

#[test]
fn a_formula_on_the_cases_number_leaves_alone_a_solution_without_one() {
    let case = "flow = 100, speed = 2000";
    let mut expert = Expert::new(
        "rules.scale = { field = 'speed', set = 'case.solution.speed * flow / case.flow' }",
        &[case],
    );
    assert_eq!(expert.offers("flow = 110", "speed"), "2200");
    let worn = "temperature = 91, vibration = 21, flow = 110";
    assert_eq!(expert.offers(worn, "fault"), "wear");

    // Nor does it bring back a number that has failed.
    expert.fail(expert.row(case), "");
    let answer = expert.answer("flow = 110");
    assert_eq!(expert.0.text(&answer.candidates[0].solution), "leak");
}

#[test]
fn a_part_is_substituted_from_a_table_a_taxonomy_or_another_case() {
    let cases = [
        "fluid = 'water', seal = 'NBR'",
        "temperature = 52, fluid = 'oil', seal = 'EPDM'",
        "temperature = 54, fluid = 'oil', seal = 'graphite'",
    ];
    let with =
        |how: &str| Expert::new(&format!("rules.seal = {{ field = 'seal', {how} }}"), &cases);
    assert_eq!(with("table = { nbr = 'HNBR' }").offers("", "seal"), "HNBR");

    let mut table = with("by = 'fluid', table = { acid = 'FKM' }");
    assert_eq!(table.offers("fluid = 'Acid'", "seal"), "FKM");
    assert_eq!(table.offers("fluid = 'brine'", "seal"), "NBR");

    let mut tree = with(
        "taxonomy = 'seals', suitable = '{\"NBR\": 1, \"EPDM\": 2, \"FKM\": 3, \"graphite\": 4}[part] >= flow'",
    );
    for (flow, seal) in [(1, "NBR"), (3, "FKM"), (4, "graphite")] {
        assert_eq!(tree.offers(&format!("flow = {flow}"), "seal"), seal);
    }
    assert!(tree.withholds("flow = 5").contains("no relative of `NBR`"));

    let mut donors = with("from_case = 'case.fluid == fluid'");
    assert_eq!(donors.offers("fluid = 'oil'", "seal"), "EPDM");
    assert_eq!(
        donors.answer("fluid = 'oil'").trace()[1].case,
        Some(CaseId(1))
    );
    assert_eq!(donors.offers("fluid = 'water'", "seal"), "NBR");
    assert!(
        donors
            .withholds("fluid = 'acid'")
            .contains("no similar case")
    );
}

#[test]
fn steps_are_added_deleted_replaced_and_moved_but_only_once() {
    for (edit, wanted) in [
        (
            "add = 'vent {fluid}'",
            "stop it > drain it > fit it > vent acid",
        ),
        (
            "add = 'vent', after = 'STOP'",
            "stop it > vent > drain it > fit it",
        ),
        (
            "add = 'vent', before = 'fit'",
            "stop it > drain it > vent > fit it",
        ),
        (
            "add = 'vent', before = 'paint'",
            "vent > stop it > drain it > fit it",
        ),
        (
            "add = 'vent', when = 'fluid == \"oil\"'",
            "stop it > drain it > fit it",
        ),
        ("delete = 'drain'", "stop it > fit it"),
        (
            "replace = 'drain', with = 'drain the {fluid}'",
            "stop it > drain the acid > fit it",
        ),
        (
            "move = 'fit', before = 'drain'",
            "stop it > fit it > drain it",
        ),
        (
            "move = 'stop', after = 'fit'",
            "drain it > fit it > stop it",
        ),
        (
            "move = 'stop', after = 'paint'",
            "stop it > drain it > fit it",
        ),
    ] {
        let rule = format!("rules.edit = {{ field = 'procedure', {edit} }}");
        for given in ["stop it > drain it > fit it", wanted] {
            let case = format!("procedure = {:?}", given.split(" > ").collect::<Vec<_>>());
            let offered = Expert::new(&rule, &[&case]).offers("fluid = 'acid'", "procedure");
            assert_eq!(offered, wanted, "{edit}");
        }
    }
}

#[test]
fn steps_are_named_by_whole_words() {
    let mut expert = Expert::new(
        "rules.skip = { field = 'procedure', delete = 'close V-1' }",
        &["procedure = ['close V-1', 'close V-12', 'Close v-1, slowly']"],
    );
    assert_eq!(expert.offers("", "procedure"), "close V-12");
}

#[test]
fn a_derivation_is_replayed_as_far_as_it_still_applies() {
    let rules = "
        rules.again = { field = 'method', replay = true }
        rules.size = { on_call = true, field = 'speed', set = 'flow * 20' }
        rules.derate = { on_call = true, when = 'fluid == \"oil\"', field = 'speed', set = 'solution.speed - 100' }
        rules.unused = { on_call = true, field = 'speed', set = '0' }";
    let mut expert = Expert::new(rules, &["speed = 1900, method = ['size', 'derate']"]);
    assert_eq!(expert.offers("flow = 50, fluid = 'oil'", "speed"), "900");
    assert_eq!(expert.offers("flow = 50, fluid = 'water'", "speed"), "1000");
    assert_eq!(
        expert.offers("flow = 50, fluid = 'water'", "method"),
        "size"
    );

    let mut expert = Expert::new(rules, &["speed = 1900, method = ['again']"]);
    assert!(expert.withholds("").contains("names `again`"));
}

#[test]
fn a_rule_is_learned_from_pairs_and_unlearned_from_a_failure() {
    // No leak has been seen with acid, but two other faults have.
    let far = |fault, n, rest| format!("temperature = {n}, fault = '{fault}', {rest}");
    let cases = [
        "fluid = 'water', seal = 'NBR'".into(),
        far("crack", 10, "fluid = 'water', seal = 'NBR'"),
        far("crack", 11, "fluid = 'acid', seal = 'FKM'"),
        far("crack", 12, "fluid = 'oil', seal = 'EPDM'"),
        far("swell", 20, "fluid = 'water', seal = 'NBR'"),
        far("swell", 21, "fluid = 'acid', seal = 'FKM'"),
    ];
    let rule = "rules.seal = { field = 'seal', learn = ['fluid'] }";
    let mut expert = Expert::new(rule, &cases.each_ref().map(String::as_str));
    assert_eq!(expert.offers("fluid = 'acid'", "seal"), "FKM");
    let note = expert.answer("fluid = 'acid'").trace()[1].note.clone();
    assert_eq!(
        note.unwrap(),
        "fluid from water to acid, in 2 pairs of cases"
    );
    assert_eq!(
        expert.offers("fluid = 'oil'", "seal"),
        "NBR",
        "one pair is no rule"
    );

    expert.fail(
        expert.row(&far("swell", 22, "fluid = 'acid', seal = 'FKM'")),
        "",
    );
    assert_eq!(expert.offers("fluid = 'acid'", "seal"), "NBR");
}

#[test]
fn guided_retrieval_prefers_a_case_that_can_be_adapted() {
    let rule =
        "rules.scale = { field = 'speed', set = 'solution.speed * flow / case.flow', cost = 0.5 }";
    let cases = [
        "speed = 1000",
        "temperature = 50.2, flow = 50, speed = 1100",
        "temperature = 50.4, flow = 100, speed = 2300",
    ];
    let unguided = Expert::new(rule, &cases).withholds("flow = 100");
    assert!(unguided.contains("`case.flow` is missing"));

    let mut guided = Expert::new(&format!("guided = true\n{rule}"), &cases);
    assert_eq!(
        guided.offers("flow = 100", "speed"),
        "2300",
        "it needs no rule"
    );
    assert_eq!(
        guided.offers("flow = 75", "speed"),
        "1650",
        "the nearer, as both need it"
    );
    let answer = guided.answer("flow = 75");
    assert_eq!(
        (actions(&answer).as_str(), answer.cases[0].case.id),
        ("copy fail copy adjust", CaseId(1))
    );
}

#[test]
fn a_numeric_diagnosis_can_be_adjusted_too() {
    let mut schema = schema(
        Similarity::Euclidean,
        vec![],
        &[("setting", FieldKind::Number)],
    );
    let cap = "rules.cap = { field = 'setting', set = 'math.least(solution.setting, 60)' }";
    schema.knowledge = Some(Arc::new(knowledge(cap)));
    let mut pumps = Pumps::new(schema);
    let row = |n: i32| {
        Row::new(
            pumps.problem([f64::from(n), 1.0]).into(),
            pumps.solution([f64::from(n)]),
        )
    };
    pumps.import((0..100).map(row).collect());
    let snapshot = pumps.base.snapshot();
    let top = |at| {
        snapshot
            .answer(&pumps.problem([at, 1.0]).into(), Detail::NONE)
            .candidates
            .remove(0)
    };
    assert_eq!(
        top(30.5),
        snapshot
            .solve(&pumps.problem([30.5, 1.0]), Detail::NONE)
            .candidates[0]
    );
    assert_eq!(
        (pumps.text(&top(80.5).solution), top(80.5).interval),
        ("60".into(), None)
    );
}

#[test]
fn other_rules_keep_the_model_and_rules_that_do_not_compile_withhold_everything() {
    let mut expert = Expert::new("", &["seal = 'NBR'"]);
    let model = expert.0.base.snapshot().model().clone();
    let change = |expert: &mut Expert, declared| {
        let (based_on, schema) = (expert.0.base.position(), Arc::new(schema_with(declared)));
        expert.0.apply(Entry::Schema { based_on, schema }).unwrap();
    };
    change(
        &mut expert,
        "rules.new = { field = 'seal', set = '\"FKM\"' }",
    );
    assert_eq!(expert.offers("", "seal"), "FKM");
    assert!(Arc::ptr_eq(&model, expert.0.base.snapshot().model()));

    change(
        &mut expert,
        "critics.new = { when = 'later(1)', reason = 'no' }",
    );
    let answer = expert.answer("");
    assert_eq!(
        (answer.status, answer.candidates.len()),
        (Status::Withheld, 0)
    );
}

#[test]
fn every_mistake_is_named_by_its_key() {
    let schema = schema_with(
        "
        rules.idle = { field = 'seal' }
        rules.both = { field = 'seal', set = '\"a\"', learn = ['fluid'] }
        rules.stray = { field = 'seal', set = '1', with = 'x', cost = 2 }
        rules.typo = { field = 'sael', set = '\"a\"', when = 'flw > 1' }
        rules.kind = { field = 'seal', add = 'x' }
        rules.blame = { field = 'fault', set = '\"wear\"' }
        rules.meddle = { field = 'plan', move = 'x' }
        rules.tree = { field = 'seal', taxonomy = 'gaskets' }
        rules.pairs = { field = 'seal', learn = ['flow'] }
        effects.speed = { step = 0, min = 2, max = 1 }
        critics.mute = { when = 'part == \"a\"', repair = ['idel'] }
        critics.lost = { when = 'flow > 1', reason = '{flow', lower = 'noise' }
        plan = { field = 'plan', from = 'problem', seek = { by = 'outranking', domain = 'x', nearest = 4 } }
        pieces.a = { content = '{solution.fault}', bonds = ['b'], seek = { by = 'rules' } }
        questions.A = { text = 'Is it?', yes = ['c'] }
        ",
    );
    let mistakes = schema.knowledge.as_ref().unwrap().mistakes(&schema);
    let keys = "effects.speed.max effects.speed.step rules.idle rules.both rules.stray.cost \
        rules.stray.with rules.stray.set rules.typo.when rules.typo.field rules.kind.field \
        rules.blame.field rules.meddle.field rules.meddle.move rules.tree.suitable \
        rules.tree.taxonomy rules.pairs.learn critics.mute.when critics.mute.reason \
        critics.mute.repair critics.lost.reason critics.lost.lower pieces.a.bonds pieces.a.seek.by \
        pieces.a.content questions.A questions.A.yes plan.criteria plan.seek.nearest plan.seek.domain";
    assert_eq!(join(mistakes.iter().map(|mistake| &mistake.key), " "), keys);
    assert!(join(mistakes.iter(), "\n").contains("`idel` is not a rule; did you mean `idle`?"));
}
