use std::fs;
use std::process::Command;

use precedent_tests::*;
use tonic::Code;

#[tokio::test]
#[ignore = "needs strace"]
async fn the_sync_comes_between_the_write_and_the_acknowledgement() {
    let mut project = Project::pumps(PUMPS);
    let strace =
        "strace -D -f -y -s 65536 -o trace -e trace=pwrite64,write,writev,sendto,fsync,fdatasync";
    project.wrapper = strace.split(' ').map(String::from).collect();
    let server = project.serve(&[]);
    server
        .submit(lesson("traced-report", reading(1.0, 1.0), "frost"))
        .await
        .unwrap();

    let is_receipt = |line: &str| line.contains("socket:") && line.contains("traced-report");
    let trace = until("the trace", || {
        Some(fs::read_to_string(project.path("trace")).unwrap())
            .filter(|t| t.lines().any(is_receipt))
    });
    let mut lines = trace.lines().take_while(|line| !is_receipt(line));
    assert!(
        lines.any(|line| line.contains("/journal/db>") && line.contains("traced-report")),
        "no write:\n{trace}"
    );
    let sync = lines
        .find(|line| line.contains("fdatasync(") && line.contains("/journal/db>"))
        .expect("a sync after the write");
    assert!(
        sync.ends_with("= 0")
            || lines.any(|line| line.contains("fdatasync resumed") && line.ends_with("= 0"))
    );
}

struct SmallDisk(std::path::PathBuf);

impl Drop for SmallDisk {
    fn drop(&mut self) {
        let _ = Command::new("umount").arg("-l").arg(&self.0).status();
    }
}

#[tokio::test]
#[ignore = "needs the right to mount"]
async fn a_full_disk_gives_a_retryable_error_and_the_service_recovers() {
    let project = Project::new(PUMPS);
    fs::create_dir(project.store()).unwrap();
    output(
        Command::new("mount")
            .args(["-t", "tmpfs", "-o", "size=64m", "tmpfs"])
            .arg(project.store()),
    );
    let (_disk, ballast) = (SmallDisk(project.store()), project.store().join("ballast"));
    let server = project.serve(&[]);
    server
        .submit(lesson("before", reading(1.0, 1.0), "frost"))
        .await
        .unwrap();

    assert!(fs::write(&ballast, vec![1; 64 << 20]).is_err());
    let report = lesson("during", reading(2.0, 1.0), "frost");
    let refused = server.submit(report.clone()).await.unwrap_err();
    assert_eq!(refused.code(), Code::Unavailable);
    assert_has(refused.message(), "disk is full");
    assert_eq!(server.solve(reading(1.0, 1.0)).await.cases.len(), 1);

    // Enough for a report, but not for the import.
    fs::write(&ballast, vec![1; 55 << 20]).unwrap();
    let rows = (0..600).map(|n| format!("{n},5,auto,wear,{n}{}\n", "x".repeat(10_000)));
    project.write(
        "big.csv",
        format!(
            "temperature,vibration,mode,fault,remedy\n{}",
            rows.collect::<String>()
        ),
    );
    assert_has(&project.fails(&["import", "big.csv"]), "disk is full");
    server.submit(report).await.unwrap();
    assert_eq!(project.json(&["export"]).len(), 2);

    fs::remove_file(ballast).unwrap();
    project.ok(&["import", "big.csv"]);
    drop(server);
    assert_eq!(project.json(&["export"]).len(), 602);
}

#[test]
fn a_damaged_store_is_refused_and_a_backup_brings_it_back() {
    let project = Project::pumps(PUMPS);
    let server = project.serve(&[]);
    project.ok(&["backup", "nightly"]);
    let exported = project.ok(&["export"]);
    drop(server);

    let log = project.store().join("journal/db");
    fs::write(
        &log,
        fs::read(&log)
            .unwrap()
            .iter()
            .map(|&byte| if byte == b'w' { b'v' } else { byte })
            .collect::<Vec<_>>(),
    )
    .unwrap();
    assert_has(&project.refuses_to_serve(), "damaged");
    assert_has(&project.fails(&["export"]), "precedent restore");
    assert_has(&project.fails(&["restore", "nightly"]), "--replace");
    project.ok(&["restore", "nightly", "--replace"]);
    assert_eq!(project.ok(&["export"]), exported);
}

#[test]
fn a_bad_backup_or_a_running_service_leaves_the_store_as_it_is() {
    let project = Project::pumps(PUMPS);
    project.ok(&["backup", "nightly"]);
    project.ok(&["backup", "nightly"]);
    assert_has(
        &project.fails(&["backup", "precedent.toml"]),
        "not a backup",
    );
    let whole = fs::read(project.path("nightly")).unwrap();
    project.write("short", &whole[..whole.len() - 1]);
    assert_has(
        &project.fails(&["restore", "short", "--replace"]),
        "cut short",
    );
    assert_has(
        &project.fails(&["restore", "history.csv", "--replace"]),
        "not a Precedent backup",
    );
    let _server = project.serve(&[]);
    assert_has(
        &project.fails(&["restore", "nightly", "--replace"]),
        "another process",
    );
    assert_eq!(project.json(&["export"]).len(), 300);
}
