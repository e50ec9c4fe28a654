use std::sync::Arc;

use precedent_core::*;

use crate::fixture::*;

fn change(pumps: &mut Pumps, attributes: &[&str]) {
    let attributes = attributes
        .iter()
        .map(|name| Attribute::new(name, Kind::Number));
    let declared = Schema::new(attributes.collect(), pumps.schema.fields().to_vec()).unwrap();
    pumps.schema = Arc::new(pumps.schema.evolve(&declared).unwrap());
    let (based_on, schema) = (pumps.base.position(), pumps.schema.clone());
    pumps.apply(Entry::Schema { based_on, schema }).unwrap();
    pumps.learn();
}

#[test]
fn old_cases_match_on_what_they_share_after_attributes_come_and_go() {
    let mut pumps = Pumps::plain(&[FAULT]);
    let wear = pumps.cluster([0.0, 0.0], 3, &["wear"]);
    pumps.import([wear, pumps.cluster([0.0, 9.0], 3, &["leak"])].concat());

    change(&mut pumps, &["pressure", "vibration"]);
    assert_eq!(
        (pumps.top([4.0, 1.0]), pumps.top([4.0, 10.0])),
        ("wear".into(), "leak".into())
    );

    change(&mut pumps, &["Temperature", "vibration", "pressure"]);
    let nearest = pumps.solve([2.0, 10.0]).cases.remove(0);
    assert_eq!(nearest.similarity, 1.0);
    assert_eq!(
        pumps.report(Verdict::Confirm, [2.0, 10.0], &["leak"]).case,
        nearest.case.id
    );
}

#[test]
fn a_change_of_type_is_refused_by_name() {
    let stored = schema(Similarity::Euclidean, vec![], &[FAULT]);
    let declared = Schema::new(
        vec![Attribute::new("vibration", Kind::Category)],
        stored.fields().to_vec(),
    );
    assert_eq!(
        stored.evolve(&declared.unwrap()),
        Err(SchemaError::Retyped("vibration".into()))
    );
}
