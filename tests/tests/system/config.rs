use std::fs;

use precedent_tests::*;

#[test]
fn check_lists_every_fault_by_key() {
    let config = PUMPS
        .replace(
            "vibration = { type = \"number\" }",
            "vibration = { type = \"numbr\" }\nload = { type = \"ordered\" }",
        )
        .replace("similarity", "similarty")
        + "neighbours = 0\n[kafka]\nbrokers = \"localhost:1\"\nproperties = { acks = 1, \"lingr.ms\" = 5 }\n";
    let faults = Project::new(&config).fails(&["check"]);
    assert_has(&faults, "7 faults");
    for fault in [
        "attributes.vibration.type: unknown variant `numbr`, expected one of `number`",
        "attributes.load.levels: must list",
        "reasoning.similarty: unknown field",
        "reasoning.neighbours: must be from 1",
        "kafka.problems: ",
        "kafka.properties.acks: must be all",
        "kafka.properties.lingr.ms: No such configuration property",
    ] {
        assert_has(&faults, fault);
    }
}

#[test]
fn any_key_can_come_from_the_environment() {
    let mut project = Project::pumps(PUMPS);
    project.set("proposals__cases", 1);
    project.set("attributes__temperature__weight", 0);
    project.set("kafka__properties__sasl_password", "1e5");
    // Kubernetes sets this for a service named precedent.
    project
        .environment
        .push(("PRECEDENT_PORT".into(), "tcp://10.0.0.1:80".into()));
    let proposal = project.solve(&reading(52.0, 7.0));
    assert_eq!(proposal["solution"]["fault"], "wear");
    assert_eq!(proposal["cases"].as_array().unwrap().len(), 1);

    project.set("server__grcp", "127.0.0.1:1");
    assert_has(&project.fails(&["check"]), "PRECEDENT__SERVER__GRCP");
}

#[test]
fn a_syntax_error_names_its_line_but_no_secret() {
    let fault = Project::new("[kafka.properties]\nsasl.password = hunter2\n").fails(&["check"]);
    assert_has(&fault, "line 3");
    assert!(!fault.contains("hunter2"));
    assert_has(
        &Project::new("store\u{a0}= \"here\"").fails(&["check"]),
        "no-break spaces",
    );
}

#[test]
fn a_missing_configuration_says_what_to_do() {
    assert_has(&Project::empty().fails(&["export"]), "precedent init");
}

#[test]
fn every_example_is_sound() {
    let examples = fs::read_dir(concat!(env!("CARGO_MANIFEST_DIR"), "/../config")).unwrap();
    let paths = examples
        .map(|entry| entry.unwrap().path())
        .filter(|path| path.extension() == Some("toml".as_ref()));
    let checked = paths.map(|path| Project::empty().ok(&["check", "-c", path.to_str().unwrap()]));
    assert!(checked.count() > 0);
}
