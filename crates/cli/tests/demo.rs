use std::process::Command;

#[test]
fn the_demo_learns_a_new_fault_from_one_report() {
    let output = Command::new(env!("CARGO_BIN_EXE_precedent"))
        .arg("demo")
        .output()
        .unwrap();
    let story = String::from_utf8(output.stdout).unwrap();
    assert!(
        output.status.success(),
        "{story}{}",
        String::from_utf8_lossy(&output.stderr)
    );
    let mut rest = story.as_str();
    for step in [
        "simulated",
        "pump-3  unknown",
        "reports back: blocked_discharge",
        "pump-6  blocked_discharge",
    ] {
        rest = rest
            .split_once(step)
            .unwrap_or_else(|| panic!("no `{step}` in:\n{story}"))
            .1;
    }
}
