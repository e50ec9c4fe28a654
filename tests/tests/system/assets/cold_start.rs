use std::fmt::Write;

use precedent_tests::*;
use serde_json::{Value, json};

use super::{at, example, sample};

/// Hourly through March, newest first. The bearing is worn on the 10th until 14:00, and the seal
/// leaks on the 30th.
fn historian() -> String {
    let mut text = "asset,time,temperature,vibration,mode\n".to_owned();
    for (day, hour) in (1..=31)
        .flat_map(|day| (0..24).map(move |hour| (day, hour)))
        .rev()
    {
        let (temperature, vibration) = match (day, hour) {
            (10, ..14) => (82, 7),
            (30, _) => (52, 12),
            _ => (52, 2),
        };
        let time = format!("2026-03-{day:02}T{hour:02}:00:00Z");
        writeln!(
            text,
            "pump-7,{time},{temperature}.{day:02},{vibration}.{hour:02},auto"
        )
        .unwrap();
    }
    text
}

const ORDERS: &str = "\
Work order;Asset;Reported;Repair start;Failure code;Action
1;PUMP-7 ;10.03.2026 09:00;10.03.2026 15:00;BRG;Replace bearing
2;pump 9;11.03.2026 09:00;;BRG;
3;pump-7;12.03.2026 09:00;;OTHER;
4;pump-7;20.02.2026 09:00;;BRG;
5;Pump - 7;30.03.2026 20:00;;seal;Reseal
";

fn times_of(cases: &[Value], fault: &str) -> Vec<String> {
    let own = cases
        .iter()
        .filter(|case| case["solution"]["fault"] == fault);
    own.map(|case| case["time"].as_str().unwrap()[5..13].to_owned())
        .collect()
}

#[test]
fn orders_label_the_readings_before_each_repair() {
    let project = Project::new(&(example("work-orders") + "[window]\nreadings = 3\n"));
    project.write("historian.csv", historian());
    project.write("orders.csv", ORDERS);
    let command = ["import", "historian.csv", "--work-orders", "orders.csv"];
    let ran = project.run(&command);
    assert_has(&ran.out, "2 of 5 work orders matched 10 readings");
    for unmatched in [
        "orders.csv: line 3: there are no readings of `pump 9` at all",
        "orders.csv: line 4: the code `OTHER` names no fault",
        "orders.csv: line 5: there are no readings of `pump-7` from 2026-02-20T00:00:00Z to",
    ] {
        assert_has(&ran.err, unmatched);
    }

    let cases = project.json(&["export"]);
    // The repair began at 14:00 UTC.
    let worn = ["03-10T09", "03-10T10", "03-10T11", "03-10T12", "03-10T13"];
    assert_eq!(times_of(&cases, "bearing_wear"), worn);
    assert_eq!(times_of(&cases, "seal_leak").last().unwrap(), "03-30T18");
    let last = cases.last().unwrap();
    assert_eq!(last["solution"]["remedy"], "Reseal");
    assert_eq!(last["window"].as_array().unwrap().len(), 2);
    let normal = times_of(&cases, "normal");
    let is_far = |time: &String| {
        ("02-27".."03-03T08").contains(&&**time) || ("03-19T08".."03-23T18").contains(&&**time)
    };
    assert!(normal.len() > 50 && normal.iter().all(is_far), "{normal:?}");
    assert_has(&project.ok(&command), "0 rows added");
}

#[test]
fn a_historian_of_one_tag_a_row_joins_the_sample_export() {
    let project = Project::new(&(example("work-orders") + "[assembly]\n"));
    let rows = [",81.5,,", ",,7.2,", ",,,auto"].map(|tag| format!("pump-7,{}{tag}\n", at(0)));
    let header = "asset,time,temperature,vibration,mode\n";
    project.write("historian.csv", header.to_owned() + &rows.concat());
    let export = sample("edge/cmms-export.csv");
    project.ok(&["import", "historian.csv", "--work-orders", &export]);
    let [case] = &project.json(&["export"])[..] else {
        panic!("there is one case");
    };
    assert_eq!(case["problem"], reading(81.5, 7.2));
    assert_eq!(
        case["solution"],
        json!({"fault": "bearing_wear", "remedy": "Replace bearing"})
    );
}

#[test]
fn init_needs_only_the_historian() {
    let project = Project::empty();
    project.write("historian.csv", historian());
    project.write("orders.csv", ORDERS);
    project.ok(&[
        "init",
        "historian.csv",
        "--unlabelled",
        "--solution",
        "fault,remedy",
    ]);
    project.ok(&["import", "historian.csv", "--work-orders", "orders.csv"]);
    let proposal = project.solve(&reading(82.1, 7.11));
    assert_eq!(proposal["candidates"][0]["solution"]["fault"], "BRG");
}

#[test]
fn a_join_that_fails_imports_nothing() {
    let project = Project::new(PUMPS);
    project.write("historian.csv", historian());
    let command = ["import", "historian.csv", "--work-orders", "orders.csv"];
    let bad_row = ORDERS.replace("pump 9", "");
    for (orders, why) in [
        (
            "Asset,Code\npump-7,BRG\n",
            "set `work_orders.columns.reported`",
        ),
        (
            "Asset,Date,Code\nfan-1,2026-03-10,BRG\n",
            "no work order matches a reading",
        ),
        (
            "Asset,Date,Code\npump-7,03/04/2026,BRG\n",
            "the day or the month first",
        ),
        (&bad_row, "line 3, column `Asset`"),
    ] {
        project.write("orders.csv", orders);
        assert_has(&project.fails(&command), why);
        assert_eq!(project.ok(&["export"]), "");
    }
    assert_has(
        &project.ok(&[&command[..], &["--skip-bad-rows"]].concat()),
        "10 rows added",
    );
}
